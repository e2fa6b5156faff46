package fileio

import (
	"cmp"
	"context"
	"io"
	"math"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/parallel"
)

const (
	// Buffer sizes for copying on one goroutine, and on two.
	cachedBufferSize, handedBufferSize = 256 << 10, 1 << 20
	// serialLimit is how much Copy does before it starts a second goroutine.
	serialLimit = 4 << 20
)

// Copy is io.Copy in recycled memory. In a long stream it reads on while
// another goroutine writes, so that decoding overlaps hashing or the disk.
func Copy(w io.Writer, r io.Reader) (int64, error) {
	limit := int64(serialLimit)
	if w == io.Discard { // there is nothing to overlap
		limit = math.MaxInt64
	}
	start := buffer.Get(cachedBufferSize)
	written, err := io.CopyBuffer(struct{ io.Writer }{w}, io.LimitReader(r, limit), start.Bytes)
	start.Release()
	if err != nil || written < limit {
		return written, err
	}
	more, err := copyOverlapped(w, r)
	return written + more, err
}

// copyOverlapped reads on this goroutine, and writes on another.
func copyOverlapped(w io.Writer, r io.Reader) (written int64, err error) {
	var readErr, writeErr error
	read := func(yield func(*buffer.Buffer) bool) {
		for readErr == nil {
			b := buffer.Get(handedBufferSize)
			b.Bytes, readErr = fill(r, b.Bytes)
			if len(b.Bytes) == 0 || !yield(b) {
				return
			}
		}
	}
	write := func(_ context.Context, b *buffer.Buffer) error {
		if writeErr == nil {
			var n int
			n, writeErr = w.Write(b.Bytes)
			written += int64(n)
		}
		return writeErr
	}
	release := func(b *buffer.Buffer) error {
		b.Release()
		return nil
	}
	err = parallel.OrderedPool[*buffer.Buffer]{Workers: 1}.Run(context.Background(), read, write, release)
	return written, cmp.Or(err, ignoreEOF(readErr))
}
