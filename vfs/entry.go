package vfs

import (
	"iter"
	"path"
	"slices"
	"strings"
)

// kind is what a layer has at a path.
type kind uint8

const (
	file kind = iota
	folder
	belowFile // the layer has a file where the path needs a folder
)

func kindOf(isDir bool) kind {
	if isDir {
		return folder
	}
	return file
}

// entry is what one layer has at a path. It is also the head of an immutable list of what the lower layers have there.
// When names are folded, one layer can have several entries for a path; they are adjacent in the list.
type entry struct {
	layer   *mount
	name    string // as the layer spells it
	kind    kind
	below   *entry
	topFile *mount // the highest layer from here down whose entry is a file
}

func newEntry(layer *mount, name string, kind kind, below *entry) *entry {
	c := &entry{layer: layer, name: name, kind: kind, below: below}
	if kind == file {
		c.topFile = layer
	} else if below != nil {
		c.topFile = below.topFile
	}
	return c
}

// without returns a copy of the list with the entries of one layer removed.
func (c *entry) without(layer *mount) *entry {
	var above []*entry
	for ; c != nil && c.layer.rank >= layer.rank; c = c.below {
		if c.layer != layer {
			above = append(above, c)
		}
	}
	for _, kept := range slices.Backward(above) {
		c = newEntry(kept.layer, kept.name, kept.kind, c)
	}
	return c
}

// spellings yields the entries of the list's highest layer.
func (c *entry) spellings() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for s := c; s != nil && s.layer == c.layer && yield(s); {
			s = s.below
		}
	}
}

// closest picks, among the entries of the list's highest layer, the one that serves name.
func (c *entry) closest(name string) *entry {
	best := c
	for s := range c.spellings() {
		if s == c {
			continue
		}
		if a, b := similarity(s.name, name), similarity(best.name, name); a > b || a == b && s.name < best.name {
			best = s
		}
	}
	return best
}

// similarity ranks two spellings of a folded name: 2 if they are equal, 1 if their last segments are, or else 0.
func similarity(a, b string) int {
	switch {
	case a == b:
		return 2
	case path.Base(a) == path.Base(b):
		return 1
	}
	return 0
}

// parent is path.Dir for a name that is already clean.
func parent(name string) string {
	if i := strings.LastIndexByte(name, '/'); i >= 0 {
		return name[:i]
	}
	return "."
}
