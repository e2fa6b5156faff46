package source

import (
	"context"
	"os"
)

// A prefetcher is a reader for which every request is slow, such as a file on a web host.
type prefetcher interface {
	Prefetch(ctx context.Context, off, n int64) (release func(), err error)
}

// IsRemote reports whether reads should be few, large and announced by [Source.Prefetch].
func (b *backing) IsRemote() bool {
	_, ok := b.reader.(prefetcher)
	return ok
}

// Prefetch has a remote source hold the n bytes at off in memory until release.
func (s *Source) Prefetch(ctx context.Context, off, n int64) (release func(), err error) {
	err = s.guard(func() error {
		release, err = s.reader.(prefetcher).Prefetch(ctx, s.start+off, n)
		return err
	})
	return release, err
}

// ReadAhead has the system start reading the n bytes at off of a mapped file from the disk.
func (s *Source) ReadAhead(off, n int64) {
	if s.memory == nil || s.reader == nil || n == 0 {
		return
	}
	start := s.start + off
	_ = s.guard(func() error { // it is only advice
		return willNeed(s.memory[start-start%int64(os.Getpagesize()) : start+n])
	})
}
