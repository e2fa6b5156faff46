package rayzr

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// maxNesting is how many components the engine loads inside each other, and how many node types it inherits through.
const maxNesting = 16

// instanceKeys are the keys that the engine reads from an instance of a component, beside the link and its overrides.
var instanceKeys = strings.Fields(`name uid position scale rotation pivot enabled visible layer z_index y_sort
	y_sort_offset paused tags ` + flagKeys)

// appliesToInstance reports whether a key of an instance replaces that of its component's root.
// An instance that is nested, as a child in a component's file, may set nearly any key.
func appliesToInstance(key string, nested bool) bool {
	if nested {
		return key != "type" && key != "children" && key != "component" && key != "overrides"
	}
	return slices.Contains(instanceKeys, key)
}

// An expander replaces the links of nodes with the components and node types that they name.
type expander struct {
	project    *Project
	report     func(check.Finding) // takes the faults of links and overrides
	components map[componentKey]expandedComponent
	nodeTypes  map[string]jsondoc.Value // the keys that each gives a node; absent if it does not load

	sceneFile string
	open      []string // the components being expanded, outermost first
	deepest   int      // the most that have been open at once, since the innermost one was opened
	copied    treeSize // what the instances of the present scene have cost so far
	err       error
}

// componentKey has a depth only for a component that was cut off at maxNesting, since the result depends on it.
type componentKey struct {
	name  string
	depth int
}

type expandedComponent struct {
	root   *expandedNode // nil if the file is missing
	levels int           // of components, counting itself
}

func newExpander(p *Project, report func(check.Finding)) *expander {
	return &expander{
		project: p, report: report,
		components: map[componentKey]expandedComponent{}, nodeTypes: map[string]jsondoc.Value{},
	}
}

// reset readies e for another scene. Files that it expanded without a failure are kept.
func (e *expander) reset(sceneFile string) {
	if e.err != nil {
		clear(e.components)
		clear(e.nodeTypes)
	}
	e.sceneFile, e.copied, e.err = sceneFile, treeSize{}, nil
}

// scene returns a node whose children are those of a scene's root.
func (e *expander) scene(name string, file jsondoc.Value) (*expandedNode, error) {
	e.reset(name)
	top := &expandedNode{children: e.nodes(file.Get("root", "children"), false)}
	e.fail(top.size().check())
	return top, e.err
}

// place returns where v stands in the file that is being expanded.
func (e *expander) place(v jsondoc.Value) check.Place {
	if n := len(e.open); n > 0 {
		return place(e.open[n-1], v)
	}
	return place(e.sceneFile, v)
}

func (e *expander) nodes(list jsondoc.Value, nested bool) (expanded []*expandedNode) {
	for v := range list.Elements() {
		if isObject(v) {
			expanded = append(expanded, e.node(v, nested, nested))
		}
	}
	return expanded
}

// node expands v. The flags say whether it, and its children, are children in a component's file.
func (e *expander) node(v jsondoc.Value, nested, childrenNested bool) *expandedNode {
	if e.fail(e.copied.check()); e.err != nil {
		return &expandedNode{}
	}
	if link := v.Get("component"); link.Text() != "" {
		return e.instance(v, link, nested)
	}
	n := &expandedNode{keys: v, children: e.nodes(v.Get("children"), childrenNested)}
	if link := v.Get("node_type").Text(); link != "" {
		name := cleanPath(link)
		if defaults := e.nodeType(name, nil); defaults.Exists() {
			n.keys, n.from = e.merge(defaults, e.merge(v, jsondoc.Value{}, "type", "node_type")), name
		}
	}
	return n
}

// instance returns the component that v links to, with v's overrides and then its own keys applied.
func (e *expander) instance(v, link jsondoc.Value, nested bool) *expandedNode {
	var component *expandedNode
	name := cleanPath(link.Text())
	switch i := slices.Index(e.open, name); {
	case i >= 0:
		chain := strings.Join(e.open[i:], " -> ")
		e.report(e.place(link).Errorf("%q contains itself: %s -> %s", link.Text(), chain, name))
	case len(e.open) == maxNesting:
		e.deepest = maxNesting + 1
		e.report(e.place(link).Errorf("%q is not loaded: the engine stops at %d levels of components, counted from %s",
			link.Text(), maxNesting, e.open[0]))
	default:
		component = e.component(name)
	}
	if component == nil {
		return &expandedNode{keys: e.merge(v, jsondoc.Value{})}
	}
	n := e.override(component, v.Get("overrides"))
	d := jsondoc.Edit(n.keys)
	d.Delete("editor_locked")
	d.Delete("editor_hidden")
	if !nested {
		d.Delete("uid")
	}
	for key, value := range v.Members() {
		if appliesToInstance(key.Text(), nested) && value.Kind() != jsondoc.Null {
			d.Set(jsondoc.Edit(value), key.Text())
		}
	}
	n.keys = e.finish(d)
	return n
}

// component returns the root of a component's file, or nil if it does not load.
func (e *expander) component(name string) *expandedNode {
	depth := len(e.open)
	whole, cutOff := componentKey{name, -1}, componentKey{name, depth}
	c, found := e.components[whole]
	if !found || depth+c.levels > maxNesting {
		c, found = e.components[cutOff]
	}
	if !found {
		if c = e.expandComponent(name); depth+c.levels > maxNesting {
			e.components[cutOff] = c
		} else {
			e.components[whole] = c
		}
	}
	e.deepest = max(e.deepest, depth+c.levels)
	return c.root
}

func (e *expander) expandComponent(name string) expandedComponent {
	v := e.read(name)
	if !v.Exists() {
		return expandedComponent{}
	}
	depth, outerDeepest := len(e.open), e.deepest
	e.open, e.deepest = append(e.open, name), depth+1
	root := *e.node(unwrap(v), false, true)
	levels := e.deepest - depth
	e.open, e.deepest = e.open[:depth], outerDeepest
	root.from, root.keys = name, e.merge(root.keys, jsondoc.Value{}, "format")
	return expandedComponent{&root, levels}
}

// read returns a linked file, or an absent value. A missing file is not a failure.
func (e *expander) read(name string) jsondoc.Value {
	v, err := e.project.readObject(name)
	if !errors.Is(err, fs.ErrNotExist) {
		e.fail(err)
	}
	return v
}

// unwrap returns the node of a component's file, which may be bare or under "node".
func unwrap(file jsondoc.Value) jsondoc.Value {
	if node := file.Get("node"); isObject(node) {
		return node
	}
	return file
}

func (e *expander) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

// merge returns base with changes applied, without "children" and the keys to drop.
func (e *expander) merge(base, changes jsondoc.Value, drop ...string) jsondoc.Value {
	d := jsondoc.EditAs(jsondoc.Object, base)
	overlay(d, changes, "")
	for _, name := range append(drop, "children") {
		d.Delete(name)
	}
	return e.finish(d)
}

// finish returns the edited keys of a node, and counts them against the scene's limit.
func (e *expander) finish(d *jsondoc.Draft) jsondoc.Value {
	merged, err := d.Value()
	e.copied.bytes += int64(len(merged.Raw()))
	e.fail(err)
	return merged
}

// mergedObjects are the objects of a node that an override changes key by key.
var mergedObjects = []string{"/properties", "/script", "/script/properties"}

// overlay sets each key of changes in d, and deletes those that are null. within is the path of d in its node.
func overlay(d *jsondoc.Draft, changes jsondoc.Value, within string) {
	for key, value := range changes.Members() {
		switch name := key.Text(); {
		case value.Kind() == jsondoc.Null:
			d.Delete(name)
		case isObject(value) && slices.Contains(mergedObjects, within+"/"+name):
			overlay(d.Member(name, jsondoc.Object), value, within+"/"+name)
		default:
			d.Set(jsondoc.Edit(value), name)
		}
	}
}
