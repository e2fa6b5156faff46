// Package compare tells whether two streams hold the same bytes.
package compare

import (
	"bytes"
	"errors"
	"io"

	"github.com/gamepak/gamepak/internal/buffer"
)

// Contents reports whether two streams, expected to hold size bytes, are equal.
// Equal streams are read to their ends, so that they can check themselves.
func Contents(size int64, openA, openB func() (io.ReadCloser, error)) (bool, error) {
	a, err := openA()
	if err != nil {
		return false, err
	}
	defer a.Close()
	b, err := openB()
	if err != nil {
		return false, err
	}
	defer b.Close()

	step := int(min(size+1, 256<<10))
	scratch := buffer.Get(2 * step)
	defer scratch.Release()
	for {
		fromA, errA := next(a, scratch.Bytes[:step])
		fromB, errB := next(b, scratch.Bytes[step:])
		if err := errors.Join(errA, errB); err != nil || !bytes.Equal(fromA, fromB) {
			return false, err
		}
		if len(fromA) < step {
			return true, nil
		}
	}
}

// next fills p, unless r ends first.
func next(r io.Reader, p []byte) ([]byte, error) {
	n, err := io.ReadFull(r, p)
	if err == io.EOF || err == io.ErrUnexpectedEOF { // a wrapped one is the reader's own failure
		err = nil
	}
	return p[:n], err
}
