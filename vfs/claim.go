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
	covered // the layer has a file where the path needs a folder
)

func kindOf(isDir bool) kind {
	if isDir {
		return folder
	}
	return file
}

// claim is one layer's hold on a path, and the head of a list of the claims
// beneath it. It never changes. When names are folded, one layer can have several
// claims on a path; they are neighbours in the list.
type claim struct {
	layer   *mount
	name    string // as the layer spells it
	kind    kind
	below   *claim
	topFile *mount // the highest layer from here down whose claim is a file
}

func newClaim(layer *mount, name string, kind kind, below *claim) *claim {
	c := &claim{layer: layer, name: name, kind: kind, below: below}
	if kind == file {
		c.topFile = layer
	} else if below != nil {
		c.topFile = below.topFile
	}
	return c
}

// without returns the list less the claims of one layer.
func (c *claim) without(layer *mount) *claim {
	var above []*claim
	for ; c != nil && c.layer.rank >= layer.rank; c = c.below {
		if c.layer != layer {
			above = append(above, c)
		}
	}
	for _, kept := range slices.Backward(above) {
		c = newClaim(kept.layer, kept.name, kept.kind, c)
	}
	return c
}

// spellings yields the claims of the list's highest layer.
func (c *claim) spellings() iter.Seq[*claim] {
	return func(yield func(*claim) bool) {
		for s := c; s != nil && s.layer == c.layer && yield(s); {
			s = s.below
		}
	}
}

// closest picks, among the claims of the list's highest layer, the one that serves name.
func (c *claim) closest(name string) *claim {
	best := c
	for s := range c.spellings() {
		if s == c {
			continue
		}
		if a, b := likeness(s.name, name), likeness(best.name, name); a > b || a == b && s.name < best.name {
			best = s
		}
	}
	return best
}

func likeness(a, b string) int {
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
