package parallel

import (
	"context"
	"io"
	"math"

	"github.com/gamepak/gamepak/internal/buffer"
)

const (
	// A near piece stays in one core's cache. A far one is worth handing to another core.
	nearPiece, farPiece = 256 << 10, 1 << 20
	// copiedAlone is how much Copy does before it takes a second core.
	copiedAlone = 4 << 20
)

// Copy is io.Copy in recycled memory. In a long stream it reads on while
// another goroutine writes, so that decoding overlaps hashing or the disk.
func Copy(w io.Writer, r io.Reader) (int64, error) {
	alone := int64(copiedAlone)
	if w == io.Discard { // there is nothing to overlap
		alone = math.MaxInt64
	}
	start := buffer.Get(nearPiece)
	written, err := io.CopyBuffer(struct{ io.Writer }{w}, io.LimitReader(r, alone), start.Bytes)
	start.Release()
	if err != nil || written < alone {
		return written, err
	}
	more, err := copyBeside(w, r)
	return written + more, err
}

// copyBeside reads on this goroutine, and writes on another.
func copyBeside(w io.Writer, r io.Reader) (written int64, err error) {
	var readErr, writeErr error
	read := func(yield func(*buffer.Buffer) bool) {
		for readErr == nil {
			piece := buffer.Get(farPiece)
			piece.Bytes, readErr = fill(r, piece.Bytes)
			if len(piece.Bytes) == 0 || !yield(piece) {
				return
			}
		}
	}
	write := func(_ context.Context, piece *buffer.Buffer) error {
		if writeErr == nil {
			var n int
			n, writeErr = w.Write(piece.Bytes)
			written += int64(n)
		}
		return writeErr
	}
	release := func(piece *buffer.Buffer) error {
		piece.Release()
		return nil
	}
	err = Line[*buffer.Buffer]{Workers: 1}.Run(context.Background(), read, write, release)
	if err == nil && readErr != io.EOF { //nolint:errorlint // as in io.Copy, a wrapped one is a failure
		err = readErr
	}
	return written, err
}

// fill is io.ReadFull, but keeps r's own error apart from its end.
func fill(r io.Reader, p []byte) (filled []byte, err error) {
	for filled = p[:0]; len(filled) < len(p) && err == nil; {
		var n int
		n, err = r.Read(p[len(filled):])
		filled = p[:len(filled)+n]
	}
	return filled, err
}
