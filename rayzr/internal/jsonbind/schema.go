package jsonbind

import "strings"

// A Schema is a JSON Schema, ready for encoding/json.
type Schema map[string]any

// A Describer returns the documentation of a struct's field.
type Describer func(structName, fieldName string) string

// Schema returns the schema of the objects in which Check finds no wrong type.
// It is stricter in what Check lets pass with a warning or, as with null, in silence.
func (l *Layout) Schema(describe Describer) Schema { return l.schema(describe) }

func (l *Layout) schema(describe Describer) Schema { return l.top.schema(describe) }

func (g *group) schema(describe Describer) Schema {
	properties := Schema{}
	for _, name := range g.known {
		properties[name] = Schema{}
	}
	for name, inner := range g.keys {
		properties[name] = inner.schema(describe)
	}
	object := Schema{"type": "object", "properties": properties}
	switch {
	case g.field == nil:
		return object
	case g.keys != nil:
		return Schema{"anyOf": []Schema{g.field.schema(g.rank, describe), object}}
	}
	return g.field.schema(g.rank, describe)
}

func (f *field) schema(rank uint8, describe Describer) Schema {
	s := f.codec.schema(describe)
	if also := f.Tag.Get("also"); also != "" {
		s["type"] = []any{s["type"], also}
	}
	if f.has("default") {
		s["default"] = f.fallback.Any()
	}
	text := describe(f.owner.Name(), f.Name)
	if f.variants != "" {
		text += " For " + strings.Join(split(f.variants), ", ") + "."
	}
	if f.spellings[rank].old {
		text += " Now written as " + strings.Join(f.preferred, ".") + "."
	}
	if text = strings.TrimSpace(text); text != "" {
		s["description"] = text
	}
	return s
}
