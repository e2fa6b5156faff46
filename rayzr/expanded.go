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

// An expandedNode is a node with its component or node type in place. Instances share the nodes
// of their component, so one is never changed: an override copies the nodes on its path.
type expandedNode struct {
	keys     jsondoc.Value // its "children" key, if any, is not used
	from     string
	children []*expandedNode
	measured treeSize // once size has been called
}

// treeSize measures a node with all below it.
type treeSize struct {
	nodes, depth int
	bytes        int64
}

// size stops counting just past the limits, since a few small files can describe billions of nodes.
func (p *expandedNode) size() treeSize {
	if p.measured.nodes == 0 {
		sum := treeSize{1, 1, int64(len(p.keys.Raw()) - len(p.keys.Get("children").Raw()))}
		for _, child := range p.children {
			c := child.size()
			sum.nodes, sum.bytes = min(sum.nodes+c.nodes, maxNodes+1), min(sum.bytes+c.bytes, maxBytes+1)
			sum.depth = max(sum.depth, c.depth+1)
		}
		p.measured = sum
	}
	return p.measured
}

func (e treeSize) check() error {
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

func (p *expandedNode) hasCamera(seen map[*expandedNode]bool) bool {
	if seen[p] {
		return false
	}
	seen[p] = true
	return typeOf(p.keys) == CameraNode ||
		slices.ContainsFunc(p.children, func(c *expandedNode) bool { return c.hasCamera(seen) })
}
