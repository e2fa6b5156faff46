package delta

import (
	"cmp"
	"path"
	"slices"

	"github.com/gamepak/gamepak/internal/dist/manifest"
)

func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(p.file, q.file), cmp.Compare(p.entry, q.entry))
}

// kinship finds the old entry that a new name was most likely made from.
type kinship struct {
	// groups has the traits of the new names, and for each the old entries that share it, in order of size.
	groups map[trait][]relative
}

type relative struct {
	place
	size int64
}

// A trait is a base name or an extension, among removed entries or among all.
type trait struct {
	name    string
	removed bool
}

// traits lists what an entry may share with its kin, strongest first.
func traits(name string) [4]trait {
	base, ext := path.Base(name), "/"+path.Ext(name)
	return [...]trait{{base, true}, {base, false}, {ext, true}, {ext, false}}
}

// newKinship leaves out the packs that do not change, so that a player need not open them on a guess.
func newKinship(d *differ) *kinship {
	k := &kinship{map[trait][]relative{}}
	for _, e := range d.edits {
		for _, c := range e.changes {
			if c.replaces == nowhere && d.contents[c.Content] == nowhere {
				for _, t := range traits(c.name) {
					k.groups[t] = nil
				}
			}
		}
	}
	for file, f := range d.old.Files {
		if len(k.groups) == 0 || f.Kind.IsPack() && d.isUnchanged(file) {
			continue
		}
		for i, e := range d.listings[file] {
			_, gone := slices.BinarySearchFunc(d.gone, place{file, i}, place.compare)
			for _, t := range traits(cmp.Or(e.Key, f.Path)) {
				if group, wanted := k.groups[t]; wanted && (gone || !t.removed) {
					k.groups[t] = append(group, relative{place{file, i}, e.Content.Size})
				}
			}
		}
	}
	for _, group := range k.groups {
		slices.SortStableFunc(group, func(a, b relative) int { return cmp.Compare(a.size, b.size) })
	}
	return k
}

// nearest returns the entry of comparable size that shares the strongest trait with c, or nowhere.
func (k *kinship) nearest(c change) place {
	for _, t := range traits(c.name) {
		if p := k.nearestWith(t, c.Content.Size); p != nowhere {
			return p
		}
	}
	return nowhere
}

// wasRenamed reports whether an entry like c was removed. For a pack's many
// entries it takes the same name to say so, and for a plain file the same extension.
func (k *kinship) wasRenamed(c change, kind manifest.Kind) bool {
	all := traits(c.name)
	return k.nearestWith(all[0], c.Content.Size) != nowhere ||
		!kind.IsPack() && k.nearestWith(all[2], c.Content.Size) != nowhere
}

func (k *kinship) nearestWith(t trait, size int64) place {
	group := k.groups[t]
	if len(group) == 0 {
		return nowhere
	}
	at, _ := slices.BinarySearchFunc(group, size, func(r relative, size int64) int { return cmp.Compare(r.size, size) })
	gap := func(r relative) int64 { return max(r.size-size, size-r.size) }
	neighbours := group[max(at-1, 0):min(at+1, len(group))]
	best := slices.MinFunc(neighbours, func(a, b relative) int { return cmp.Compare(gap(a), gap(b)) })
	if best.size > sourceRatio*size || size > sourceRatio*best.size {
		return nowhere
	}
	return best.place
}
