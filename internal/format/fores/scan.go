package fores

import (
	"bytes"
	"errors"
	"io"
	"iter"

	"github.com/gamepak/gamepak/internal/codec/fnv"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/packerr"
)

const windowSize = 64 << 10

// LastCommit returns the newest valid commit in a patch to base, and its
// entries, or nil if there is none. Damage only disqualifies a commit. A failed
// read or a limit is an error, since an older commit would be a wrong answer.
func LastCommit(
	patch io.ReaderAt, size int64, base format.Header, limits format.Limits,
) (*Commit, []format.Entry, error) {
	wasted := int64(0)
	for c, err := range Commits(patch, size, base.PackHash, limits) {
		if err != nil {
			return nil, nil, err
		}
		entries, err := c.entries(base, limits)
		if err == nil {
			return c, entries, nil
		}
		if errors.Is(err, packerr.ErrLimit) {
			return nil, nil, err
		}
		// Many bad catalogs with valid checksums can only be deliberate, so stop.
		if wasted += c.Index.Size; wasted > limits.IndexSize {
			return nil, nil, packerr.Limit(
				"its invalid catalogs take more than the limit of %d bytes", limits.IndexSize)
		}
	}
	return nil, nil, nil
}

// Commits yields, newest first, the commits for a base whose footers and
// catalogs match their checksums. It does not decode the catalogs.
//
// A true catalog never has another footer inside it, so a candidate that does
// is dropped unread. The catalogs that are hashed then never overlap, which
// keeps the work linear however many false footers there are.
func Commits(patch io.ReaderAt, size int64, base uint64, limits format.Limits) iter.Seq2[*Commit, error] {
	return func(yield func(*Commit, error) bool) {
		s := scanner{patch: patch, size: size, at: size, prefix: le.AppendUint64([]byte(footerMagic+version), base)}
		for c := s.previous(PatchHeaderSize); c != nil && s.err == nil; {
			if inner := s.previous(c.Index.Offset); inner != nil {
				c = inner
				continue
			}
			if s.load(c, limits) && !yield(c, nil) {
				return
			}
			c = s.previous(PatchHeaderSize)
		}
		if s.err != nil {
			yield(nil, s.err)
		}
	}
}

// A scanner walks back through a patch, a window at a time.
type scanner struct {
	patch  io.ReaderAt
	size   int64
	prefix []byte // how every footer for this base starts
	err    error  // once set, nothing more is found

	at     int64 // footers that start here or later have been seen
	window []byte
	start  int64 // of window
}

// previous returns the next footer back that starts at floor or later, or nil.
func (s *scanner) previous(floor int64) *Commit {
	for s.at > floor && s.err == nil {
		if s.window == nil || s.at == s.start {
			s.slide()
		}
		// Search where a whole footer fits, and no further back than asked.
		from := max(floor, s.start)
		last := min(s.at-1-s.start, int64(len(s.window)-footerSize))
		i := -1
		if from-s.start <= last {
			i = bytes.LastIndex(s.window[from-s.start:int(last)+len(s.prefix)], s.prefix)
		}
		if i < 0 {
			s.at = from
			continue
		}
		s.at = from + int64(i)
		if c := parseFooter(s.window[s.at-s.start:], s.at); c != nil {
			return c
		}
	}
	return nil
}

// slide reads the window that ends a footer's length past s.at.
func (s *scanner) slide() {
	end := min(s.at+footerSize, s.size)
	s.start = max(end-windowSize, 0)
	if s.window == nil {
		s.window = make([]byte, min(windowSize, s.size))
	}
	s.window, s.err = readUpTo(s.patch, s.window[:end-s.start], s.start)
}

// load reads c's catalog and reports whether it matches its checksum.
func (s *scanner) load(c *Commit, limits format.Limits) bool {
	if s.err == nil {
		s.err = limits.CheckIndexSize(&c.Index)
	}
	if s.err != nil {
		return false
	}
	c.Catalog, s.err = readUpTo(s.patch, make([]byte, c.Index.Stored), c.Index.Offset)
	return s.err == nil && int64(len(c.Catalog)) == c.Index.Stored && fnv.Sum(c.Catalog) == c.CatalogSum
}
