package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"sync"
)

// maxWholeDownload is the largest file held in memory for a host that ignores Range.
const maxWholeDownload = 256 << 20

// A File is a URL as an [io.ReaderAt], safe across goroutines. Concurrent reads of the same range share a
// request. If the host's ETag or Last-Modified shows that the file was replaced, reads give [ErrChanged].
type File struct {
	ctx    context.Context
	client *Client
	whole  Range

	mu    sync.Mutex
	spans []*span // most recently used last
}

// Open learns a file's size, usually with one request. ctx governs every later read too.
// From a host that ignores Range it takes the file whole, up to 256 MiB.
func (c *Client) Open(ctx context.Context, url string) (*File, error) {
	f := &File{ctx: ctx, client: c, whole: Range{URL: url}}
	err := c.retry(ctx, url, f.fetchHead)
	if err == nil && f.Size() < 0 {
		err = c.retry(ctx, url, f.fetchSize)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *File) fetchHead() error {
	resp, err := f.client.send(f.ctx, f.whole.URL, rangeHeader(0, minFetch))
	if status, ok := errors.AsType[*statusError](err); ok && status.code == http.StatusRequestedRangeNotSatisfiable {
		return nil // only an empty file lacks a first byte
	} else if err != nil {
		return err
	}
	defer resp.Close()
	f.whole.version = resp.version
	if !resp.partial {
		return f.downloadWhole(resp, ErrNoRanges)
	}
	if resp.start != 0 {
		return fmt.Errorf("%w: another range than the one asked for", ErrResponse)
	}
	head, err := resp.readAll(min(resp.length, minFetch))
	f.whole.FileSize, f.spans = resp.total, []*span{firstSpan(head)}
	return err
}

// fetchSize is for a host whose ranges do not state the file's size. It asks for
// the whole file, and reads it only if that answer has no length either.
func (f *File) fetchSize() error {
	resp, err := f.client.send(f.ctx, f.whole.URL, http.Header{})
	if err != nil {
		return err
	}
	defer resp.Close()
	if f.whole.FileSize = resp.total; resp.total < 0 {
		return f.downloadWhole(resp, errors.New("the host does not state sizes"))
	}
	return nil
}

// downloadWhole reads all of the file into memory. reason is why that is needed.
func (f *File) downloadWhole(resp *response, reason error) error {
	data, err := resp.readAll(maxWholeDownload)
	if errors.Is(err, errTooLong) {
		return permanent{fmt.Errorf("%w, and the file is over %d MiB; download it first", reason, maxWholeDownload>>20)}
	}
	f.whole.FileSize, f.spans = int64(len(data)), []*span{firstSpan(data)}
	return err
}

// Size is the file's length in bytes.
func (f *File) Size() int64 { return f.whole.FileSize }

// ReadAt implements [io.ReaderAt].
func (f *File) ReadAt(p []byte, off int64) (n int, err error) {
	if off < 0 {
		return 0, fs.ErrInvalid
	}
	for n < len(p) {
		at := off + int64(n)
		if at >= f.Size() {
			return n, io.EOF
		}
		s, err := f.acquire(f.ctx, at, int64(len(p)-n), false)
		if err != nil {
			return n, err
		}
		n += copy(p[n:], s.data[at-s.offset:])
		f.release(s)
	}
	return n, nil
}

// Prefetch fetches the n bytes at off in one request, and serves reads of them from
// memory until release is called. [gamepak.Load] uses it.
func (f *File) Prefetch(ctx context.Context, off, n int64) (release func(), err error) {
	if off < 0 || n < 0 || n > f.Size()-off {
		return nil, fs.ErrInvalid
	}
	if n == 0 {
		return func() {}, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(f.ctx, cancel)()
	s, err := f.acquire(ctx, off, n, true)
	if err != nil {
		return nil, cmp.Or(f.ctx.Err(), err)
	}
	return sync.OnceFunc(func() { f.release(s) }), nil
}
