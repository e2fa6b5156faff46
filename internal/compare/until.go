package compare

import (
	"context"
	"io"
)

// Until makes the streams that open returns fail once ctx has ended.
func Until(ctx context.Context, open func() (io.ReadCloser, error)) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) {
		r, err := open()
		return cancellable{r, ctx}, err
	}
}

type cancellable struct {
	io.ReadCloser
	ctx context.Context
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.ReadCloser.Read(p)
}
