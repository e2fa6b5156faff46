package rayzr

import (
	"slices"

	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// Limits on a scene with its components in place.
const (
	maxNodes = 1_000_000
	maxBytes = 1 << 30
	maxDepth = jsondoc.MaxDepth/2 - 1 // a node and its list of children are a level each
)

// A plan is a node with its links followed. Instances share the plans of their
// component, so a plan never changes: an override copies those on its path.
type plan struct {
	keys     jsondoc.Value // but for "children"
	from     string
	children []*plan
	measured extent // once size has been called
}

type extent struct {
	nodes, depth int
	bytes        int64
}

// size counts no further than past the limits: a few small files can describe billions of nodes.
func (p *plan) size() extent {
	if p.measured.nodes == 0 {
		sum := extent{1, 1, int64(len(p.keys.Raw()) - len(p.keys.Get("children").Raw()))}
		for _, child := range p.children {
			c := child.size()
			sum = extent{min(sum.nodes+c.nodes, maxNodes+1), max(sum.depth, c.depth+1), min(sum.bytes+c.bytes, maxBytes+1)}
		}
		p.measured = sum
	}
	return p.measured
}

func (e extent) check() error {
	switch {
	case e.nodes > maxNodes:
		return packerr.Limit("with its components, it has more than %d nodes", maxNodes)
	case e.depth > maxDepth:
		return packerr.Limit("with its components, it is more than %d nodes deep", maxDepth)
	case e.bytes > maxBytes:
		return packerr.Limit("with its components, it is more than %d MiB of text", maxBytes>>20)
	}
	return nil
}

func (p *plan) hasCamera(seen map[*plan]bool) bool {
	if seen[p] {
		return false
	}
	seen[p] = true
	return typeOf(p.keys) == CameraNode || slices.ContainsFunc(p.children, func(c *plan) bool { return c.hasCamera(seen) })
}
