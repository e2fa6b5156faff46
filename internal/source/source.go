// Package source reads the bytes of a pack, whether they are mapped, in memory or
// behind an io.ReaderAt. If a mapped file shrinks, reads give an error and do not crash.
package source

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/packerr"
)

// A Source is a range of bytes to read. All its methods, Close included, are safe for concurrent use.
type Source struct {
	*backing
	start, size int64
}

// A backing is the memory or file that a Source and its slices share.
type backing struct {
	memory []byte      // all the bytes, or nil
	reader io.ReaderAt // the same bytes, or nil
	free   func() error
	// readers counts the reads in progress. Once the closed bit is set, no read
	// starts, and the last one to end calls free.
	readers atomic.Int64
}

const closed = math.MinInt64

var errShrunk = packerr.Damaged("the file became shorter or unreadable while it was open")

// Bytes reads from b, which must not change.
func Bytes(b []byte) *Source {
	if b == nil {
		b = []byte{}
	}
	return &Source{backing: &backing{memory: b}, size: int64(len(b))}
}

// Reader reads from r, which stays the caller's to close.
func Reader(r io.ReaderAt, size int64) *Source {
	return &Source{backing: &backing{reader: r}, size: size}
}

// A File is what [FromFile] reads.
type File interface {
	io.ReaderAt
	io.Closer
}

// FromFile reads from f, and closes it on Close. If asked, it maps f where it can.
func FromFile(f File, size int64, mapped bool) *Source {
	s := Reader(f, size)
	s.free = f.Close
	if !mapped {
		return s
	}
	if memory, unmap := mapFile(f, size); memory != nil {
		s.memory, s.free = memory, func() error { return errors.Join(unmap(), f.Close()) }
	}
	return s
}

// Slice returns the size bytes from off on, which must lie within s. Closing
// either closes both.
func (s *Source) Slice(off, size int64) *Source {
	return &Source{backing: s.backing, start: s.start + off, size: size}
}

// Size is the number of bytes.
func (s *Source) Size() int64 { return s.size }

// ReadAt implements io.ReaderAt.
func (s *Source) ReadAt(p []byte, off int64) (int, error) {
	if off < 0 || off > s.size {
		return 0, io.EOF
	}
	n := int(min(int64(len(p)), s.size-off))
	err := s.guard(func() error {
		if s.CopiesFromMemory(int64(n)) {
			copy(p[:n], s.memory[s.start+off:])
			return nil
		}
		return s.read(p[:n], off)
	})
	switch {
	case err != nil:
		return 0, err
	case n < len(p):
		return n, io.EOF
	}
	return n, nil
}

// View calls use with the n bytes at off, and avoids a copy where it can. The bytes must lie within s. use must
// not keep them, and must read them on the calling goroutine only.
func (s *Source) View(off int64, n int, use func([]byte) error) error {
	return s.guard(func() error {
		if s.memory != nil {
			return use(s.memory[s.start+off:][:n:n])
		}
		b := buffer.Get(n)
		defer b.Release()
		if err := s.read(b.Bytes, off); err != nil {
			return err
		}
		return use(b.Bytes)
	})
}

func (s *Source) read(p []byte, off int64) error {
	if len(p) == 0 {
		return nil
	}
	switch n, err := s.reader.ReadAt(p, s.start+off); {
	case n == len(p):
		return nil
	case err == nil || errors.Is(err, io.EOF):
		return errShrunk
	default:
		return err
	}
}

// guard keeps the backing alive during read, and turns a memory fault into an error.
func (b *backing) guard(read func() error) (err error) {
	for {
		readers := b.readers.Load()
		if readers < 0 {
			return fs.ErrClosed
		}
		if b.readers.CompareAndSwap(readers, readers+1) {
			break
		}
	}
	previous := debug.SetPanicOnFault(true)
	defer func() {
		debug.SetPanicOnFault(previous)
		if b.readers.Add(-1) == closed && b.free != nil {
			_ = b.free() // Close has returned, so there is no caller to report to
		}
		if p := recover(); p != nil {
			if _, isFault := p.(interface{ Addr() uintptr }); !isFault {
				panic(p)
			}
			err = errShrunk
		}
	}()
	return read()
}

// Close makes later reads fail with fs.ErrClosed. It does not wait for reads in
// progress, which finish undisturbed. Closing again does nothing.
func (b *backing) Close() error {
	if b.readers.Or(closed) == 0 && b.free != nil {
		return b.free()
	}
	return nil
}

// CopiesFromMemory reports whether ReadAt copies n bytes from memory, instead of reading the file.
// Linux reads a page or more from the file as quickly, and that adds nothing to the resident memory.
func (b *backing) CopiesFromMemory(n int64) bool {
	const page = 4 << 10
	return b.memory != nil && (b.reader == nil || n < page || runtime.GOOS != "linux")
}
