package codec

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/testkit"
)

func section(b []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(b), 0, int64(len(b)))
}

func decodeBothWays(c Codec, payload []byte, size int) (whole, streamed []byte, wholeErr, streamErr error) {
	whole, streamed = make([]byte, size), make([]byte, size)
	stream := c.NewStream(section(payload), int64(size))
	defer stream.Close()
	// The second half first, so that the stream both skips and goes back.
	_, err := stream.ReadAt(streamed[size/2:], int64(size/2))
	_, streamErr = stream.ReadAt(streamed[:size/2], 0)
	return whole, streamed, c.Decode(whole, payload), errors.Join(err, streamErr)
}

func TestAPayloadMustBeExact(t *testing.T) {
	for _, c := range []Codec{Zlib, Zstd} {
		payload := c.Encode(nil, testkit.Text(1, 1000), 3)
		for name, test := range map[string]struct {
			payload []byte
			size    int
		}{
			"longer than declared":  {payload, 999},
			"shorter than declared": {payload, 1001},
			"cut":                   {payload[:len(payload)-1], 1000},
			"followed by a byte":    {append(bytes.Clone(payload), 0), 1000},
			"empty":                 {nil, 1000},
		} {
			_, _, wholeErr, streamErr := decodeBothWays(c, test.payload, test.size)
			if !errors.Is(wholeErr, packerr.ErrDamaged) || !errors.Is(streamErr, packerr.ErrDamaged) {
				t.Errorf("%s, %s: %v, %v", c.Name(), name, wholeErr, streamErr)
			}
		}
	}
}

func TestEncodingStopsReadingOnceCancelled(t *testing.T) {
	for _, c := range []Codec{Zlib, Zstd} {
		ctx, cancel := context.WithCancel(t.Context())
		content := &cancelling{cancel: cancel}
		err := EncodeBlocks(ctx, c, io.Discard, content, 1<<50, BlockOptions{Level: 3, Cores: 2})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", c.Name(), err)
		}
		reads := content.reads.Load()
		time.Sleep(20 * time.Millisecond)
		if more := content.reads.Load() - reads; more > 0 {
			t.Errorf("%s read %d more times", c.Name(), more)
		}
	}
}

// cancelling is an endless reader that cancels a context when it is read.
type cancelling struct {
	cancel func()
	reads  atomic.Int64
}

func (c *cancelling) Read(p []byte) (int, error) {
	c.cancel()
	c.reads.Add(1)
	return len(p), nil
}

func FuzzStreamAgreesWithDecode(f *testing.F) {
	f.Add(Zlib.Encode(nil, testkit.Text(1, 300), 6), uint16(299), true)
	f.Add(Zstd.Encode(nil, testkit.Text(1, 300), 3), uint16(299), false)
	f.Fuzz(func(t *testing.T, payload []byte, size uint16, isZlib bool) {
		c := Zstd
		if isZlib {
			c = Zlib
		}
		whole, streamed, wholeErr, streamErr := decodeBothWays(c, payload, 1+int(size))
		c.Portable(section(payload)) // it must not panic
		if (wholeErr == nil) != (streamErr == nil) || wholeErr == nil && !bytes.Equal(whole, streamed) {
			t.Fatalf("whole: %v; streamed: %v", wholeErr, streamErr)
		}
	})
}
