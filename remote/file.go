package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"sync"
)

const (
	// A fetch takes minFetch bytes or more, and doubles up to maxFetch while
	// reads follow one another.
	minFetch = 32 << 10
	maxFetch = 4 << 20
	// cachedSpans is how many fetches a file remembers.
	cachedSpans = 8
	// maxWhole is the largest file held in memory for a host that ignores Range.
	maxWhole = 256 << 20
)

// A File is a URL as an [io.ReaderAt], safe across goroutines. If the host's
// ETag or Last-Modified shows that it was replaced, reads give [ErrChanged].
type File struct {
	ctx    context.Context
	client *Client
	whole  Range

	mu    sync.Mutex
	spans []span // most recently used last
}

type span struct {
	offset int64
	data   []byte
}

func (s span) end() int64 { return s.offset + int64(len(s.data)) }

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
		return f.keepWhole(resp, ErrNoRanges)
	}
	if resp.start != 0 {
		return fmt.Errorf("%w: another range than the one asked for", ErrResponse)
	}
	head, err := resp.readAll(min(resp.length, minFetch))
	f.whole.FileSize, f.spans = resp.total, []span{{0, head}}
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
		return f.keepWhole(resp, errors.New("the host does not state sizes"))
	}
	return nil
}

// keepWhole reads all of the file into memory. reason is why that is needed.
func (f *File) keepWhole(resp *response, reason error) error {
	data, err := resp.readAll(maxWhole)
	if errors.Is(err, errTooLong) {
		return permanent{fmt.Errorf("%w, and the file is over %d MiB; download it first", reason, maxWhole>>20)}
	}
	f.whole.FileSize, f.spans = int64(len(data)), []span{{0, data}}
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
		s, ahead := f.cached(at)
		if s.data == nil {
			if s, err = f.fetch(at, min(max(ahead, int64(len(p)-n)), maxFetch, f.Size()-at)); err != nil {
				return n, err
			}
		}
		n += copy(p[n:], s.data[at-s.offset:])
	}
	return n, nil
}

// cached returns the span that holds a byte, or else how much to fetch from it on.
func (f *File) cached(at int64) (_ span, ahead int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	ahead = minFetch
	for i, s := range f.spans {
		if s.offset <= at && at < s.end() {
			f.spans = append(slices.Delete(f.spans, i, i+1), s)
			return s, 0
		}
		if at == s.end() {
			ahead = max(ahead, 2*int64(len(s.data)))
		}
	}
	return span{}, ahead
}

func (f *File) fetch(offset, length int64) (span, error) {
	part := f.whole
	part.Offset, part.Length = offset, length
	r := f.client.Stream(f.ctx, part)
	defer r.Close()
	s := span{offset, make([]byte, length)}
	if _, err := io.ReadFull(r, s.data); err != nil {
		return span{}, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.spans) == cachedSpans {
		f.spans = slices.Delete(f.spans, 0, 1)
	}
	f.spans = append(f.spans, s)
	return s, nil
}
