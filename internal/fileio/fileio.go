// Package fileio holds the I/O helpers that the standard library lacks: readers
// that can be cancelled and observed, comparing and copying in recycled memory,
// and what differs between systems in opening files and measuring disks.
package fileio

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/gamepak/gamepak/internal/buffer"
)

// An Opener gives some content from the start. It may be called several times, from any goroutine.
type Opener func() (io.ReadCloser, error)

// ReaderFunc is a function as an [io.Reader].
type ReaderFunc func(p []byte) (int, error)

func (f ReaderFunc) Read(p []byte) (int, error) { return f(p) }

// WriterFunc is a function as an [io.Writer].
type WriterFunc func(p []byte) (int, error)

func (f WriterFunc) Write(p []byte) (int, error) { return f(p) }

// Watch returns a reader of r that fails once ctx has ended, and tells progress
// how much each read gave. progress may be nil.
func Watch(ctx context.Context, r io.Reader, progress func(n int64)) io.Reader {
	return ReaderFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		n, err := r.Read(p)
		if n > 0 && progress != nil {
			progress(int64(n))
		}
		return n, err
	})
}

// Equal reports whether two contents, expected to hold size bytes, are the same.
// Equal ones are read to their ends, so that they can check themselves.
func Equal(ctx context.Context, size int64, openA, openB Opener) (bool, error) {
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

	step := int(min(size+1, cachedBufferSize))
	scratch := buffer.Get(2 * step)
	defer scratch.Release()
	for {
		fromA, errA := fill(a, scratch.Bytes[:step])
		fromB, errB := fill(b, scratch.Bytes[step:])
		if err := errors.Join(ignoreEOF(errA), ignoreEOF(errB), ctx.Err()); err != nil || !bytes.Equal(fromA, fromB) {
			return false, err
		}
		if len(fromA) < step {
			return true, nil
		}
	}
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

func ignoreEOF(err error) error {
	if err == io.EOF { //nolint:errorlint // as in io.Copy, a wrapped one is a failure
		return nil
	}
	return err
}
