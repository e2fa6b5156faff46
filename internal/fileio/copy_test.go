package fileio

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"testing/iotest"

	"github.com/gamepak/gamepak/internal/testkit"
)

func TestCopyPassesOnAllThatWasReadAndThenTheError(t *testing.T) {
	content := testkit.Noise(1, serialLimit+7*handedBufferSize)
	for _, size := range []int{0, 1, serialLimit, serialLimit + 1, serialLimit + handedBufferSize, len(content) - 1} {
		for end, want := range map[error]error{io.EOF: nil, io.ErrUnexpectedEOF: io.ErrUnexpectedEOF} {
			var out bytes.Buffer
			n, err := Copy(&out,
				iotest.DataErrReader(io.MultiReader(bytes.NewReader(content[:size]), iotest.ErrReader(end))))
			if n != int64(size) || !errors.Is(err, want) || !bytes.Equal(out.Bytes(), content[:size]) {
				t.Errorf("%d bytes and then %v: copied %d, %v", size, end, n, err)
			}
		}
	}
}

// failsOnce refuses the write that would take it past its room.
type failsOnce struct{ room, written int }

func (f *failsOnce) Write(p []byte) (int, error) {
	if f.written+len(p) > f.room {
		f.room = 1 << 30
		return 0, io.ErrShortWrite
	}
	f.written += len(p)
	return len(p), nil
}

func TestCopyWritesNothingAfterAFailure(t *testing.T) {
	const room = serialLimit + 2*handedBufferSize
	w := &failsOnce{room: room}
	if n, err := Copy(w, bytes.NewReader(make([]byte, 3*room))); n != room || w.written != room ||
		!errors.Is(err, io.ErrShortWrite) {
		t.Errorf("copied %d and wrote %d: %v", n, w.written, err)
	}
}
