package delta

import (
	"cmp"
	"path"
	"slices"

	"github.com/gamepak/gamepak/internal/dist/old/manifest"
)

// A Draft is a plan whose data has yet to be written.
type Draft struct {
	Plan
	fresh []freshContent
	// start is where each source begins in the stream of sources.
	start map[manifest.Ref]int64
	end   int64
}

type freshContent struct {
	entry manifest.Entry
	// like is the part of the sources that it probably resembles.
	like extent
}

// Diff compares two listings and picks the sources: whatever was replaced or
// removed, and for each new name an entry that looks akin.
func Diff(old, next manifest.Listing) *Draft {
	d := &Draft{Plan: Plan{old: old}, start: map[manifest.Ref]int64{}}
	contents := make(map[manifest.Ref]int, len(old))
	for i, e := range slices.Backward(old) {
		contents[e.Content] = i
	}
	kept := make(map[manifest.Ref]bool, len(next))
	for _, e := range next {
		kept[e.Content] = true
	}
	for i, e := range old {
		if _, ok := next.Find(e.Key); !ok {
			d.removed = append(d.removed, i)
		}
	}
	kin := newKinship(old, d.removed)
	for _, e := range next {
		i, existed := old.Find(e.Key)
		if existed && old[i].Content == e.Content {
			continue
		}
		if _, known := contents[e.Content]; !known {
			contents[e.Content] = len(old) + len(d.Fresh)
			if !existed {
				i = kin.nearest(e)
			}
			d.Fresh = append(d.Fresh, e.Content.Size)
			d.fresh = append(d.fresh, freshContent{e, d.addSource(i)})
		}
		d.changes = append(d.changes, change{e.Key, contents[e.Content]})
	}
	budget := sourceRatio * d.FreshSize()
	for _, i := range d.removed {
		// A file that was split or merged lives on in pieces, but a player
		// should not unpack a removed episode for the sake of one new line.
		if c := old[i].Content; !kept[c] && d.end+c.Size <= budget {
			d.addSource(i)
		}
	}
	return d
}

// sourceRatio bounds the guessed sources by the size of what they might help.
const sourceRatio = 4

// addSource makes the old entry at i a source, unless i is negative.
func (d *Draft) addSource(i int) extent {
	if i < 0 {
		return extent{}
	}
	content := d.old[i].Content
	if _, ok := d.start[content]; !ok {
		d.Sources = append(d.Sources, i)
		d.start[content] = d.end
		d.end += content.Size
	}
	return extent{d.start[content], content.Size}
}

// kinship finds the old entry that a new name was most likely made from.
type kinship struct {
	old manifest.Listing
	// groups holds positions in old, in order of size.
	groups map[trait][]int
}

// A trait is a base name or an extension, among removed entries or among all.
type trait struct {
	name    string
	removed bool
}

// traits lists what an entry may share with its kin, strongest first.
func traits(key string) [4]trait {
	base, ext := path.Base(key), "/"+path.Ext(key)
	return [...]trait{{base, true}, {base, false}, {ext, true}, {ext, false}}
}

func newKinship(old manifest.Listing, removed []int) kinship {
	k := kinship{old, map[trait][]int{}}
	for i, e := range old {
		_, gone := slices.BinarySearch(removed, i)
		for _, t := range traits(e.Key) {
			if gone || !t.removed {
				k.groups[t] = append(k.groups[t], i)
			}
		}
	}
	for _, group := range k.groups {
		slices.SortStableFunc(group, func(a, b int) int {
			return cmp.Compare(old[a].Content.Size, old[b].Content.Size)
		})
	}
	return k
}

// nearest returns the position of the entry of comparable size that shares
// the strongest trait with e, or -1.
func (k kinship) nearest(e manifest.Entry) int {
	size := e.Content.Size
	gap := func(i int) int64 { return max(k.old[i].Content.Size-size, size-k.old[i].Content.Size) }
	for _, t := range traits(e.Key) {
		group := k.groups[t]
		if len(group) == 0 {
			continue
		}
		at, _ := slices.BinarySearchFunc(group, size, func(i int, size int64) int {
			return cmp.Compare(k.old[i].Content.Size, size)
		})
		neighbours := group[max(at-1, 0):min(at+1, len(group))]
		best := slices.MinFunc(neighbours, func(a, b int) int { return cmp.Compare(gap(a), gap(b)) })
		if other := k.old[best].Content.Size; other <= sourceRatio*size && size <= sourceRatio*other {
			return best
		}
	}
	return -1
}
