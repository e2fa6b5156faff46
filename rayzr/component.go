package rayzr

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// An expander follows the links of nodes.
type expander struct {
	project *Project
	files   map[string]*plan // nil for a file that is missing, or is being expanded
	open    []string         // the files being expanded, outermost first
	// cycle and stray are told of a link that leads back to its own file, and of an override that matches no node.
	cycle func(link jsondoc.Value, files []string)
	stray func(path jsondoc.Value)
	// copied is what the instances of the present scene have cost so far.
	copied extent
	err    error
}

func newExpander(p *Project) *expander {
	return &expander{
		project: p,
		files:   map[string]*plan{},
		cycle:   func(jsondoc.Value, []string) {},
		stray:   func(jsondoc.Value) {},
	}
}

// reset readies e for another scene. Files that it expanded without a failure are kept.
func (e *expander) reset() {
	if e.err != nil {
		clear(e.files)
	}
	e.copied, e.err = extent{}, nil
}

// scene returns a plan that holds the nodes of a scene's file.
func (e *expander) scene(file jsondoc.Value) (*plan, error) {
	e.reset()
	top := &plan{children: e.nodes(file.Get("root", "children"))}
	e.fail(top.size().check())
	return top, e.err
}

func (e *expander) node(v jsondoc.Value) *plan {
	if e.fail(e.copied.check()); e.err != nil {
		return &plan{}
	}
	own := &plan{keys: v, children: e.nodes(v.Get("children"))}
	if defaults := e.file(v.Get("node_type")); defaults != nil {
		own.keys, own.from = e.merge(defaults.keys, v, "node_type"), defaults.from
		if !v.Get("children").Exists() {
			own.children = defaults.children
		}
	}
	component := e.file(v.Get("component"))
	if component == nil {
		return own
	}
	if component.keys.Get("type").Exists() {
		own.keys = e.merge(own.keys, jsondoc.Value{}, "type")
	}
	instance := &plan{
		keys:     e.merge(component.keys, own.keys, "component", "overrides"),
		from:     component.from,
		children: slices.Concat(component.children, own.children),
	}
	return e.override(instance, v.Get("overrides"))
}

func (e *expander) nodes(list jsondoc.Value) (plans []*plan) {
	for v := range list.Elements() {
		if isObject(v) {
			plans = append(plans, e.node(v))
		}
	}
	return plans
}

// file returns the plan of the file that a link names, or nil if it leads nowhere.
func (e *expander) file(link jsondoc.Value) *plan {
	if link.Text() == "" {
		return nil
	}
	name := cleanPath(link.Text())
	if i := slices.Index(e.open, name); i >= 0 {
		e.cycle(link, slices.Concat(e.open[i:], []string{name}))
	}
	return e.load(name)
}

func (e *expander) load(name string) *plan {
	if found, seen := e.files[name]; seen {
		return found
	}
	if len(e.open) == maxDepth {
		e.fail(packerr.Limit("%s is reached through more than %d components", name, maxDepth))
		return nil
	}
	e.files[name] = nil
	v, err := e.project.readObject(name)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			e.fail(err)
		}
		return nil
	}
	e.open = append(e.open, name)
	found := *e.node(unwrap(v))
	e.open = e.open[:len(e.open)-1]
	found.from, found.keys = name, e.merge(jsondoc.Value{}, found.keys, "format")
	e.files[name] = &found
	return &found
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

// merge lays a node's changes over base. The result lacks the children, and the keys to drop.
func (e *expander) merge(base, changes jsondoc.Value, drop ...string) jsondoc.Value {
	d := jsondoc.EditAs(jsondoc.Object, base)
	overlay(d, changes, "")
	for _, name := range append(drop, "children") {
		d.Delete(name)
	}
	merged, err := d.Value()
	e.copied.bytes += int64(len(merged.Raw()))
	e.fail(err)
	return merged
}

// overlay replaces keys, and deletes those that are null, but merges the objects that hold properties.
func overlay(d *jsondoc.Draft, changes jsondoc.Value, within string) {
	for key, value := range changes.Members() {
		switch name := key.Text(); {
		case value.Kind() == jsondoc.Null:
			d.Delete(name)
		case isObject(value) && slices.Contains([]string{"/properties", "/script", "/script/properties"}, within+"/"+name):
			overlay(d.Member(name, jsondoc.Object), value, within+"/"+name)
		default:
			d.Set(jsondoc.Edit(value), name)
		}
	}
}
