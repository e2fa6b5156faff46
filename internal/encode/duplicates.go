package encode

import (
	"crypto/sha256"
	"sync"
)

// duplicates finds the sources that have equal content. It goes by SHA-256, since
// the formats' own checksums are easy to make collide, but only content whose
// size occurs twice is hashed at all.
type duplicates struct {
	sizeRepeats map[int64]bool

	mu       sync.Mutex
	byDigest map[contentKey]*content
}

type contentKey struct {
	digest [sha256.Size]byte
	stored bool // a file that must be stored cannot share a compressed payload
}

// A content is what several sources hold. The earliest of them stores it.
type content struct{ first int }

func newDuplicates(sources []Source) *duplicates {
	d := &duplicates{sizeRepeats: map[int64]bool{}, byDigest: map[contentKey]*content{}}
	for i := range sources {
		_, seen := d.sizeRepeats[sources[i].Size]
		d.sizeRepeats[sources[i].Size] = seen
	}
	return d
}

// possible reports whether content of this size can occur twice.
func (d *duplicates) possible(size int64) bool { return size > 0 && d.sizeRepeats[size] }

// claim records that source i has this content.
func (r *run) claim(digest [sha256.Size]byte, i int) *content {
	d, key := r.duplicates, contentKey{digest, r.MustStore(&r.sources[i])}
	d.mu.Lock()
	defer d.mu.Unlock()
	c := d.byDigest[key]
	if c == nil {
		c = &content{first: i}
		d.byDigest[key] = c
	}
	c.first = min(c.first, i)
	return c
}

// earlier returns a source before i with the same content, if one is known. The
// answer is final once all sources before i have claimed theirs.
func (d *duplicates) earlier(c *content, i int) (first int, found bool) {
	if c == nil {
		return 0, false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return c.first, c.first < i
}

// share gives entry i the extent of an earlier entry with its content, if there is one.
func (r *run) share(i int, p plan) bool {
	first, found := r.duplicates.earlier(p.content, i)
	if found {
		r.Entries[i] = r.Entries[first]
		r.Entries[i].Path = r.sources[i].Path
		r.Shared++
	}
	return found
}
