package remote

import (
	"context"
	"io"
	"slices"
)

const (
	// A read fetches minFetch bytes or more, and that doubles up to maxFetch while
	// reads follow one another.
	minFetch = 32 << 10
	maxFetch = 4 << 20
	// cachedSpans is how many spans a file remembers, besides those in use.
	cachedSpans = 8
)

// A span is a range of a [File] that is in memory or being fetched.
type span struct {
	offset, length int64
	prefetched     bool // it is forgotten once nobody uses it
	users          int  // guarded by File.mu

	fetched   chan struct{} // closed once the fields below are set
	data      []byte
	err       error
	cancelled bool // the goroutine that fetched it was cancelled
}

// firstSpan returns a span of the bytes with which a file starts.
func firstSpan(data []byte) *span {
	s := &span{length: int64(len(data)), data: data, fetched: make(chan struct{})}
	close(s.fetched)
	return s
}

func (s *span) end() int64 { return s.offset + s.length }

// acquire returns a span with the first of the n bytes at off or, for a prefetch, with
// all of them. It makes a request only if no other goroutine has. Release the span.
func (f *File) acquire(ctx context.Context, off, n int64, prefetch bool) (*span, error) {
	for {
		s, isNew := f.findOrAdd(off, n, prefetch)
		if isNew {
			f.fetch(ctx, s)
		}
		select {
		case <-s.fetched:
		default: // what is in memory is served even after ctx has ended
			select {
			case <-s.fetched:
			case <-ctx.Done():
				f.release(s)
				return nil, ctx.Err()
			}
		}
		if s.err == nil {
			return s, nil
		}
		if isNew || !s.cancelled {
			return nil, s.err
		}
	}
}

func (f *File) findOrAdd(off, n int64, prefetch bool) (s *span, isNew bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	needed, ahead := off+1, int64(minFetch)
	if prefetch {
		needed = off + n
	}
	for i, s := range slices.Backward(f.spans) {
		if s.offset <= off && needed <= s.end() {
			s.users++
			f.spans = append(slices.Delete(f.spans, i, i+1), s)
			return s, false
		}
		if off == s.end() && !s.prefetched {
			ahead = max(ahead, 2*s.length)
		}
	}
	if !prefetch {
		n = min(max(ahead, n), maxFetch, f.Size()-off)
		for _, next := range f.spans { // stop at the next span, whose bytes need no request
			if next.offset > off {
				n = min(n, next.offset-off)
			}
		}
	}
	s = &span{offset: off, length: n, prefetched: prefetch, users: 1, fetched: make(chan struct{})}
	f.spans = append(f.spans, s)
	return s, true
}

// fetch fills a new span. One that fails is forgotten, so that a later read tries again.
func (f *File) fetch(ctx context.Context, s *span) {
	defer close(s.fetched)
	part := f.whole
	part.Offset, part.Length = s.offset, s.length
	r := f.client.Stream(ctx, part)
	defer r.Close()
	s.data = make([]byte, s.length)
	if _, s.err = io.ReadFull(r, s.data); s.err != nil {
		s.cancelled = ctx.Err() != nil
		f.mu.Lock()
		defer f.mu.Unlock()
		f.spans = slices.DeleteFunc(f.spans, func(other *span) bool { return other == s })
	}
}

// release ends one use of s, and forgets the oldest spans that nobody uses.
func (f *File) release(s *span) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s.users--
	kept := 0
	for i, s := range slices.Backward(f.spans) {
		switch {
		case s.users > 0:
		case s.prefetched || kept == cachedSpans:
			f.spans = slices.Delete(f.spans, i, i+1)
		default:
			kept++
		}
	}
}
