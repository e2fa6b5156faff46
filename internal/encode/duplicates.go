package encode

import (
	"crypto/sha256"
	"hash/maphash"
	"sync"
)

// duplicates finds the sources that have equal content. It goes by SHA-256, since
// the formats' own checksums are easy to make collide, but only content whose
// size occurs twice is hashed at all.
type duplicates struct {
	sizeRepeats map[int64]bool
	seed        maphash.Seed

	mu   sync.Mutex
	keys []contentKey // of each source that has been hashed
	// earliest is a hash table with linear probing, at most half full. A slot holds
	// one more than the earliest source with some content, or zero. At a million
	// files, a map from keys would take four times the memory.
	earliest []int32
}

type contentKey struct {
	digest [sha256.Size]byte
	stored bool // a file that must be stored cannot share a compressed payload
}

func newDuplicates(sources []Source) *duplicates {
	d := &duplicates{
		sizeRepeats: map[int64]bool{}, seed: maphash.MakeSeed(),
		keys: make([]contentKey, len(sources)), earliest: make([]int32, 2*len(sources)),
	}
	for i := range sources {
		_, seen := d.sizeRepeats[sources[i].Size]
		d.sizeRepeats[sources[i].Size] = seen
	}
	return d
}

// possible reports whether content of this size can occur twice.
func (d *duplicates) possible(size int64) bool { return size > 0 && d.sizeRepeats[size] }

// registerContent records that source i has this content, and returns the content's slot.
func (r *run) registerContent(digest [sha256.Size]byte, i int) (slot *int32) {
	d, key := r.duplicates, contentKey{digest, r.MustStore(&r.sources[i])}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.keys[i] = key
	for at := maphash.Comparable(d.seed, key); ; at++ {
		slot = &d.earliest[at%uint64(len(d.earliest))]
		if *slot == 0 {
			*slot = int32(i + 1)
		}
		if d.keys[*slot-1] == key {
			*slot = min(*slot, int32(i+1))
			return slot
		}
	}
}

// earlier returns a source before i with the content of slot, if one is known.
// The answer is final once all sources before i have been registered.
func (d *duplicates) earlier(slot *int32, i int) (first int, found bool) {
	if slot == nil {
		return 0, false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	first = int(*slot) - 1
	return first, first < i
}

// share gives entry i the extent of an earlier entry with its content, if there is one.
func (r *run) share(i int, p plan) bool {
	first, found := r.duplicates.earlier(p.slot, i)
	if found {
		r.Entries[i] = r.Entries[first]
		r.Entries[i].Path = r.sources[i].Path
		r.Shared++
	}
	return found
}
