package rayzr

import (
	"slices"
	"strings"

	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// override applies an instance's overrides. Their paths name the component's
// nodes, so all of them are followed before any node is renamed or removed.
func (e *expander) override(instance *expandedNode, overrides jsondoc.Value) *expandedNode {
	root := &overrideTree{node: instance}
	at := func(path jsondoc.Value) *overrideTree {
		found := root.at(path.Text())
		if found == nil {
			if e.err == nil { // after a failure the component may be incomplete
				const message = "the component has no node at %q, so this override does nothing"
				e.report(e.place(path).Warnf(message, path.Text()))
			}
			return &overrideTree{}
		}
		return found
	}
	for path, changes := range overrides.Members() {
		if !strings.HasPrefix(path.Text(), "$") {
			at(path).changes = changes
		}
	}
	for path, nodes := range overrides.Get("$added").Members() {
		at(path).added = e.nodes(nodes, false)
	}
	for path := range overrides.Get("$removed").Elements() {
		at(path).removed = true
	}
	for path, order := range overrides.Get("$order").Members() {
		at(path).order = order
	}
	return e.apply(root)
}

// An overrideTree gathers the overrides of one node, and of those below it.
type overrideTree struct {
	node    *expandedNode
	changes jsondoc.Value
	added   []*expandedNode
	removed bool
	order   jsondoc.Value         // the children by UID or name, with a + before the name of an added one
	below   map[int]*overrideTree // by the index of the child
	index   map[string]int        // of the children, by UID or else by name
}

func (p *overrideTree) at(path string) *overrideTree {
	for step := range strings.SplitSeq(path, "/") {
		if step == "." || step == "" {
			continue
		}
		if p.index == nil {
			p.index, p.below = indexOf(p.node.children), map[int]*overrideTree{}
		}
		i, ok := p.index[step]
		if !ok {
			return nil
		}
		if p.below[i] == nil {
			p.below[i] = &overrideTree{node: p.node.children[i]}
		}
		p = p.below[i]
	}
	return p
}

func indexOf(children []*expandedNode) map[string]int {
	index := make(map[string]int, len(children))
	for _, key := range []string{"type", "name", "uid"} { // a node with no name is called as its type is
		for i, child := range slices.Backward(children) {
			if v := child.keys.Get(key); v.Exists() && (key != "type" || !child.keys.Get("name").Exists()) {
				index[v.Text()] = i
			}
		}
	}
	return index
}

func (e *expander) apply(p *overrideTree) *expandedNode {
	result := &expandedNode{keys: p.node.keys, from: p.node.from}
	e.copied.nodes += len(p.node.children)
	if isObject(p.changes) {
		result.keys = e.merge(result.keys, p.changes)
	}
	for i, child := range p.node.children {
		if below := p.below[i]; below == nil {
			result.children = append(result.children, child)
		} else if !below.removed {
			result.children = append(result.children, e.apply(below))
		}
	}
	if list := p.changes.Get("children"); list.Exists() {
		result.children = e.nodes(list, false)
	}
	result.children = ordered(result.children, p.added, p.order)
	return result
}

// ordered returns a node's own and added children: first those that order lists, then the rest.
func ordered(own, added []*expandedNode, order jsondoc.Value) []*expandedNode {
	all := slices.Concat(own, added)
	if !order.Exists() {
		return all
	}
	indexes := map[string][]int{} // by each way to list a child, UIDs first
	for _, key := range []string{"uid", "name"} {
		for i, child := range all {
			if text := child.keys.Get(key).Text(); i < len(own) {
				indexes[text] = append(indexes[text], i)
			} else if key == "name" {
				indexes["+"+text] = append(indexes["+"+text], i)
			}
		}
	}
	delete(indexes, "")
	result := make([]*expandedNode, 0, len(all))
	for entry := range order.Elements() {
		for text, taken := entry.Text(), false; !taken && len(indexes[text]) > 0; indexes[text] = indexes[text][1:] {
			if i := indexes[text][0]; all[i] != nil {
				result, all[i], taken = append(result, all[i]), nil, true
			}
		}
	}
	return append(result, slices.DeleteFunc(all, func(child *expandedNode) bool { return child == nil })...)
}
