// Package ctxio makes long reads stop when a context ends.
package ctxio

import (
	"context"
	"io"
)

// Reader returns a reader of r that fails once ctx has ended.
func Reader(ctx context.Context, r io.Reader) io.Reader { return reader{ctx, r} }

// Opener returns open with its readers made to fail once ctx has ended.
func Opener(ctx context.Context, open func() (io.ReadCloser, error)) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) {
		r, err := open()
		return struct {
			io.Reader
			io.Closer
		}{Reader(ctx, r), r}, err
	}
}

type reader struct {
	ctx context.Context
	r   io.Reader
}

func (r reader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.r.Read(p)
}
