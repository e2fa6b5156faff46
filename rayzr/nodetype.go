package rayzr

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/rayzr/internal/jsonbind"
	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// nodeTypeFile is the content of a *.node.json, which defines a project's own type of node.
type nodeTypeFile struct {
	Name     string         `key:"name"`
	Base     string         `key:"base"`     // a built-in type; unused if it inherits
	Inherits string         `key:"inherits"` // the file of another node type
	Script   string         `key:"script"`
	Defaults jsondoc.Value  `key:"defaults"` // keys of a node
	Extra    map[string]any `key:"*" known:"format,icon,color,category,description"`
}

var (
	nodeTypeLayout = jsonbind.Lazy[nodeTypeFile]("")
	identifier     = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// nodeType returns the keys that a node type's file gives a node, or an absent value if the engine
// cannot load it. heirs are the files that inherit from it, the nearest last.
func (e *expander) nodeType(name string, heirs []string) jsondoc.Value {
	keys, seen := e.nodeTypes[name]
	if !seen {
		keys = e.loadNodeType(name, append(heirs, name))
		e.nodeTypes[name] = keys
	}
	return keys
}

func (e *expander) loadNodeType(name string, chain []string) (keys jsondoc.Value) {
	v := e.read(name)
	var file nodeTypeFile
	nodeTypeLayout().Load(v, &file)
	refuse := func(key, format string, args ...any) {
		e.report(place(name, cmp.Or(v.Get(key), v)).Errorf("the engine cannot load this node type: "+format, args...))
	}
	_, nameTaken := Type(file.Name).info()
	base, baseKnown := Type(file.Base).info()
	switch parent := cleanPath(file.Inherits); {
	case !v.Exists():
	case !identifier.MatchString(file.Name):
		refuse("name", "its name %q must be letters, digits and _, and not start with a digit", file.Name)
	case nameTaken:
		refuse("name", "its name %q is that of a built-in type", file.Name)
	case file.Inherits == "" && !baseKnown:
		refuse("base", "its base %q is no built-in type%s", file.Base, suggestType(file.Base))
	case file.Inherits == "":
		d := jsondoc.EditAs(jsondoc.Object, jsondoc.Value{})
		d.Set(jsondoc.New(base.name), "type")
		keys = e.finish(d)
	case slices.Contains(chain, parent):
		refuse("inherits", "it inherits from itself: %s -> %s", strings.Join(chain, " -> "), parent)
	case len(chain) > maxNesting:
		refuse("inherits", "%s inherits through more than %d types", chain[0], maxNesting)
	default:
		keys = e.nodeType(parent, chain)
	}
	if !keys.Exists() {
		return keys
	}
	d := jsondoc.Edit(e.merge(keys, e.merge(file.Defaults, jsondoc.Value{}, "type")))
	d.Set(jsondoc.New(file.Name), "name")
	if script := cmp.Or(file.Script, keys.Get("script", "path").Text()); script != "" {
		d.Set(jsondoc.New(script), "script", "path")
	} else {
		d.Delete("script")
	}
	return e.finish(d)
}
