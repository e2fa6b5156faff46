package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// A response is a body that counts its bytes and gives up on a silent host.
type response struct {
	client   *Client
	body     io.ReadCloser
	ctx      context.Context
	cancel   context.CancelCauseFunc
	watchdog *time.Timer

	partial       bool
	start, length int64  // of the body within the file; length is -1 if not stated
	total         int64  // the file's size, or -1
	version       string // changes when the file does, if the host tells
}

// send makes one request. Any answer but 200 and a well-formed 206 is an error.
func (c *Client) send(ctx context.Context, rawURL string, header http.Header) (*response, error) {
	if !IsURL(rawURL) {
		return nil, permanent{errors.New("not an http or https URL")}
	}
	r := &response{client: c, body: http.NoBody}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	r.watchdog = time.AfterFunc(c.timeout(), func() {
		r.cancel(fmt.Errorf("the host was silent for %v: %w", c.timeout(), os.ErrDeadlineExceeded))
	})
	defer r.watchdog.Stop()
	if err := r.request(rawURL, header); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *response) request(rawURL string, header http.Header) error {
	req, err := http.NewRequestWithContext(r.ctx, http.MethodGet, rawURL, nil)
	if err != nil {
		return permanent{r.explain(err)}
	}
	req.Header = header.Clone()
	req.Header.Set("Accept-Encoding", "identity")
	r.client.requests.Add(1)
	resp, err := cmp.Or(r.client.HTTP, http.DefaultClient).Do(req) //nolint:bodyclose // r.Close does
	if err != nil {
		return r.explain(err)
	}
	r.body, r.length, r.total = resp.Body, resp.ContentLength, resp.ContentLength
	r.version = cmp.Or(strings.TrimPrefix(resp.Header.Get("ETag"), "W/"), resp.Header.Get("Last-Modified"))
	if resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusPartialContent {
		return newStatusError(resp)
	}
	if encoding := resp.Header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return permanent{fmt.Errorf("%w: Content-Encoding %q; have the host serve these files as they are", ErrResponse, encoding)}
	}
	if r.partial = resp.StatusCode == http.StatusPartialContent; r.partial {
		return r.parseRange(resp.Header.Get("Content-Range"))
	}
	return nil
}

func (r *response) parseRange(contentRange string) error {
	var last int64
	_, err := fmt.Sscanf(contentRange, "bytes %d-%d/%d", &r.start, &last, &r.total)
	if err != nil || r.start < 0 || last < r.start || last >= r.total || r.length >= 0 && r.length != last-r.start+1 {
		return fmt.Errorf("%w: Content-Range %q (for a page on another origin, expose that header by CORS)", ErrResponse, contentRange)
	}
	r.length = last - r.start + 1
	return nil
}

// explain replaces a transport's error by its cause, without the URL.
func (r *response) explain(err error) error {
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return permanent{err}
	}
	return err
}

func (r *response) Read(p []byte) (int, error) {
	r.watchdog.Reset(r.client.timeout())
	n, err := r.body.Read(p)
	r.watchdog.Stop()
	r.client.bytes.Add(int64(n))
	if err != nil && !errors.Is(err, io.EOF) {
		err = r.explain(err)
	}
	return n, err
}

func (r *response) Close() {
	_ = r.body.Close() // only read
	r.cancel(nil)
}
