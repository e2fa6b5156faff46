package encode

import (
	"crypto/sha256"
	"sync"
)

// twins finds the sources that have equal content. It goes by SHA-256, since
// the formats' own checksums are easy to make collide, but only content whose
// size occurs twice is hashed at all.
type twins struct {
	sizeRepeats map[int64]bool

	mu       sync.Mutex
	byDigest map[twinKey]*twin
}

type twinKey struct {
	digest [sha256.Size]byte
	stored bool // a file that must be stored cannot share a compressed payload
}

// A twin is one content. The earliest source that has it stores it.
type twin struct{ first int }

func newTwins(sources []Source) *twins {
	t := &twins{sizeRepeats: map[int64]bool{}, byDigest: map[twinKey]*twin{}}
	for i := range sources {
		_, seen := t.sizeRepeats[sources[i].Size]
		t.sizeRepeats[sources[i].Size] = seen
	}
	return t
}

// possible reports whether content of this size can have a twin.
func (t *twins) possible(size int64) bool { return size > 0 && t.sizeRepeats[size] }

// claim records that source i has this content.
func (r *run) claim(digest [sha256.Size]byte, i int) *twin {
	t, key := r.twins, twinKey{digest, r.MustStore(&r.sources[i])}
	t.mu.Lock()
	defer t.mu.Unlock()
	content := t.byDigest[key]
	if content == nil {
		content = &twin{first: i}
		t.byDigest[key] = content
	}
	content.first = min(content.first, i)
	return content
}

// earlier returns a source before i with the same content, if one is known. The
// answer is final once all sources before i have claimed theirs.
func (t *twins) earlier(content *twin, i int) (first int, found bool) {
	if content == nil {
		return 0, false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return content.first, content.first < i
}

// share gives entry i the extent of an earlier entry with its content, if there is one.
func (r *run) share(i int, p plan) bool {
	first, found := r.twins.earlier(p.twin, i)
	if found {
		r.Entries[i] = r.Entries[first]
		r.Entries[i].Path = r.sources[i].Path
		r.Shared++
	}
	return found
}
