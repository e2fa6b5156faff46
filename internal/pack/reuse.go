package pack

import (
	"iter"
	"slices"
	"sync"

	"github.com/gamepak/gamepak/internal/format"
)

// maxCandidates bounds the payloads that one file is compared with, since any
// number of different contents can be given one size and checksum.
const maxCandidates = 4

// A PayloadIndex finds the payloads of earlier packs that may hold some content
// already. Only [Record.Holds] proves that one does. It is safe across goroutines.
type PayloadIndex struct {
	checksum *format.Checksum
	archives []*Archive

	build sync.Once     // the maps are not needed while every file is found at its path
	sizes map[int64]int // how many payloads in bySum have each size
	bySum map[sizeAndSum][]Record
}

type sizeAndSum struct {
	size int64
	sum  uint64
}

// NewPayloadIndex indexes one or more archives for content that is known by the given checksum.
func NewPayloadIndex(checksum *format.Checksum, archives ...*Archive) *PayloadIndex {
	return &PayloadIndex{checksum: checksum, archives: archives}
}

// First returns the first archive.
func (x *PayloadIndex) First() *Archive { return x.archives[0] }

// SamePath returns the first archive's record at path, if it has this size. It is the likeliest candidate.
func (x *PayloadIndex) SamePath(path string, size int64) (Record, bool) {
	r, found := Find(x.archives[0], path)
	return r, found && r.Size == size
}

// HasSize reports whether [PayloadIndex.Candidates] can find content of this size by its checksum.
func (x *PayloadIndex) HasSize(size int64) bool {
	x.build.Do(x.fill)
	return x.sizes[size] > 0
}

// HasOther reports whether [PayloadIndex.Candidates] may find content of this size other than [PayloadIndex.SamePath].
func (x *PayloadIndex) HasOther(path string, size int64) bool {
	x.build.Do(x.fill)
	if same, found := x.SamePath(path, size); found && same.Rules().Checksum == x.checksum {
		return x.sizes[size] > 1
	}
	return x.sizes[size] > 0
}

// Candidates yields the payloads that may hold content of this size and checksum, the one at path first.
func (x *PayloadIndex) Candidates(path string, size int64, sum uint64) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		same, found := x.SamePath(path, size)
		if found && (same.Rules().Checksum != x.checksum || same.Rules().Matches(same.Entry, sum)) && !yield(same) {
			return
		}
		x.build.Do(x.fill)
		for _, r := range x.bySum[sizeAndSum{size, sum}] {
			if (!found || r.ID() != same.ID()) && !yield(r) {
				return
			}
		}
	}
}

func (x *PayloadIndex) fill() {
	x.sizes, x.bySum = map[int64]int{}, map[sizeAndSum][]Record{}
	for _, a := range x.archives {
		if a.rules.Checksum != x.checksum {
			continue
		}
		for r := range Records(a) {
			key := sizeAndSum{r.Size, r.Sum}
			known := x.bySum[key]
			isKnown := slices.ContainsFunc(known, func(other Record) bool { return comparePayloads(r, other) == 0 })
			if len(known) < maxCandidates && !isKnown {
				x.sizes[r.Size]++
				x.bySum[key] = append(known, r)
			}
		}
	}
}
