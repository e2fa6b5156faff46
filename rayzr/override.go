package rayzr

import (
	"slices"
	"strings"

	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// override applies an instance's overrides. Their paths name the component's
// nodes, so all of them are followed before any node is renamed or removed.
func (e *expander) override(instance *plan, overrides jsondoc.Value) *plan {
	root := &patch{plan: instance}
	at := func(path jsondoc.Value) *patch {
		found := root.at(path.Text())
		if found == nil {
			if e.err == nil { // or the component may be cut short
				e.stray(path)
			}
			return &patch{}
		}
		return found
	}
	for path, changes := range overrides.Members() {
		if !strings.HasPrefix(path.Text(), "$") {
			at(path).changes = changes
		}
	}
	for path, nodes := range overrides.Get("$added").Members() {
		at(path).added = e.nodes(nodes)
	}
	for path := range overrides.Get("$removed").Elements() {
		at(path).removed = true
	}
	return e.apply(root)
}

// A patch gathers the overrides of one node, and of those below it.
type patch struct {
	plan    *plan
	changes jsondoc.Value
	added   []*plan
	removed bool
	below   map[int]*patch // by the index of the child
	index   map[string]int // of the children, by UID or else by name
}

func (p *patch) at(path string) *patch {
	for step := range strings.SplitSeq(path, "/") {
		if step == "." || step == "" {
			continue
		}
		if p.index == nil {
			p.index, p.below = indexOf(p.plan.children), map[int]*patch{}
		}
		i, ok := p.index[step]
		if !ok {
			return nil
		}
		if p.below[i] == nil {
			p.below[i] = &patch{plan: p.plan.children[i]}
		}
		p = p.below[i]
	}
	return p
}

func indexOf(children []*plan) map[string]int {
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

func (e *expander) apply(p *patch) *plan {
	result := &plan{keys: p.plan.keys, from: p.plan.from}
	e.copied.nodes += len(p.plan.children)
	if isObject(p.changes) {
		result.keys = e.merge(result.keys, p.changes)
	}
	for i, child := range p.plan.children {
		if below := p.below[i]; below == nil {
			result.children = append(result.children, child)
		} else if !below.removed {
			result.children = append(result.children, e.apply(below))
		}
	}
	if list := p.changes.Get("children"); list.Exists() {
		result.children = e.nodes(list)
	}
	result.children = append(result.children, p.added...)
	return result
}
