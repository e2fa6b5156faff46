package rayzr

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Parent returns the node that holds n, or nil.
func (n *Node) Parent() *Node { return n.parent }

// Children returns a copy of the list of n's children.
func (n *Node) Children() []*Node { return slices.Clone(n.children) }

// Add makes nodes the last children of n, as [Node.Insert] does, and returns n.
func (n *Node) Add(nodes ...*Node) *Node {
	for _, child := range nodes {
		n.Insert(len(n.children), child)
	}
	return n
}

// Insert makes child the i-th child of n, or the last if there are fewer, and
// takes it from any parent that it has. It panics if n is child or lies below it.
func (n *Node) Insert(i int, child *Node) {
	for above := n; above != nil; above = above.parent {
		if above == child {
			panic("rayzr: a node cannot hold itself")
		}
	}
	child.Remove()
	child.parent = n
	n.children = slices.Insert(n.children, min(i, len(n.children)), child)
}

// Remove takes n, with all below it, from its parent.
func (n *Node) Remove() {
	if p := n.parent; p != nil {
		i := slices.Index(p.children, n)
		p.children, n.parent = slices.Delete(p.children, i, i+1), nil
	}
}

// Clone returns a copy of n and all below it, without a parent. It fails if n could not be saved.
func (n *Node) Clone() (*Node, error) {
	v, err := n.draft(asWritten).Value()
	if err != nil {
		return nil, err
	}
	clone := loadNode(v)
	clone.copyPivots(n)
	return clone, nil
}

// All yields the nodes below n, each before its children. The loop may add and
// remove nodes; the children of one that it removes are skipped.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	for _, child := range n.Children() {
		if child.parent == n && (!yield(child) || child.parent == n && !child.walk(yield)) {
			return false
		}
	}
	return true
}

// Find returns the node at a path of names or UIDs from n, such as "Hero/Sword"
// or "../Door", or else the first node below n with that name or UID, or else nil.
func (n *Node) Find(nameOrPath string) *Node {
	if found := n.at(nameOrPath); found != nil {
		return found
	}
	for below := range n.All() {
		if below.isCalled(nameOrPath) {
			return below
		}
	}
	return nil
}

func (n *Node) at(path string) *Node {
	for step := range strings.SplitSeq(path, "/") {
		if step == ".." {
			n = n.parent
		} else if i := slices.IndexFunc(n.children, func(c *Node) bool { return c.isCalled(step) }); i >= 0 {
			n = n.children[i]
		} else if step != "." {
			return nil
		}
		if n == nil {
			return nil
		}
	}
	return n
}

func (n *Node) isCalled(name string) bool { return name != "" && (n.Name == name || n.UID == name) }

// Path returns the names that lead to n from the top of its tree, whose own path is ".".
func (n *Node) Path() string {
	var steps []string
	for ; n.parent != nil; n = n.parent {
		steps = append(steps, n.Name)
	}
	if steps == nil {
		return "."
	}
	slices.Reverse(steps)
	return strings.Join(steps, "/")
}

// World returns the place of n in its scene. As in the engine, the root's own
// transform does not count. At or below a ScreenLayerNode the place is one on
// the screen, which has the project's virtual size.
func (n *Node) World() Transform {
	switch {
	case n.parent != nil:
		return n.within(n.parent.World())
	case n.screen != nil:
		return identity
	}
	return n.Transform
}

// screenAnchors are the values of a ScreenLayerNode's anchor, in three rows of three.
var screenAnchors = []string{
	"TopLeft", "Top", "TopRight", "Left", "Center", "Right", "BottomLeft", "Bottom", "BottomRight",
}

func anchorIndex(name string) int {
	return slices.IndexFunc(screenAnchors, func(anchor string) bool { return strings.EqualFold(anchor, name) })
}

// within returns the place of n, given that of its parent.
func (n *Node) within(parent Transform) Transform {
	if n.Type != ScreenLayerNode {
		return parent.compose(n.Transform)
	}
	root := n
	for root.parent != nil {
		root = root.parent
	}
	anchor, _ := n.Properties["anchor"].(string)
	i, t := max(anchorIndex(anchor), 0), n.Transform
	t.Position = t.Position.plus(Vec2{float64(i%3) / 2, float64(i/3) / 2}.times(*cmp.Or(root.screen, &defaultScreen)))
	return t
}
