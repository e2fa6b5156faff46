package jsonbind

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// tuple is a struct of numbers, written as an array. Fields with a default may be left off its end.
type tuple struct {
	codecs   []codec
	initial  reflect.Value
	required int
}

func tupleOf(t reflect.Type) tuple {
	c := tuple{initial: reflect.New(t).Elem()}
	for sf := range t.Fields() {
		f := field{StructField: sf, codec: codecOf(sf.Type, sf.Tag, "")}
		if f.setDefault(""); f.initial.IsValid() {
			c.initial.FieldByIndex(sf.Index).Set(f.initial)
		} else {
			c.required++
		}
		c.codecs = append(c.codecs, f.codec)
	}
	return c
}

func (c tuple) fits(v jsondoc.Value) bool {
	n := 0
	for element := range v.Elements() {
		if n == len(c.codecs) {
			break
		}
		if element.Kind() != jsondoc.Number {
			return false
		}
		n++
	}
	return n >= c.required
}

func (c tuple) load(v jsondoc.Value, into reflect.Value) bool {
	if !c.fits(v) {
		return false
	}
	if c.required < len(c.codecs) {
		into.Set(c.initial)
	}
	i := 0
	for element := range v.Elements() {
		c.codecs[i].load(element, into.Field(i))
		if i++; i == len(c.codecs) {
			break
		}
	}
	return true
}

func (c tuple) store(old jsondoc.Value, _, edited reflect.Value) *jsondoc.Draft {
	was := reflect.New(edited.Type()).Elem()
	if !c.load(old, was) {
		old = jsondoc.Value{}
	}
	var elements []*jsondoc.Draft
	for element := range old.Elements() {
		elements = append(elements, jsondoc.Edit(element))
	}
	for i, number := range c.codecs {
		if i == len(elements) {
			elements = append(elements, nil)
		} else if was.Field(i).Equal(edited.Field(i)) {
			continue
		}
		elements[i] = number.store(jsondoc.Value{}, was.Field(i), edited.Field(i))
	}
	d := jsondoc.EditAs(jsondoc.Array, old)
	d.SetElements(elements, jsondoc.Value.Exists)
	return d
}

func (c tuple) check(v jsondoc.Value, report func(Problem)) {
	if v.Len() < c.required {
		report(wrongType(v, fmt.Sprintf("an array of %d numbers", len(c.codecs))))
		return
	}
	for i, element := range slices.Collect(v.Elements()) {
		if i < len(c.codecs) {
			c.codecs[i].check(element, report)
		}
	}
}

func (c tuple) schema(describe Describer) Schema {
	return Schema{"type": "array", "minItems": c.required, "items": c.codecs[0].schema(describe)}
}

// roomAtOnce keeps a long array of the wrong type from reserving much memory.
const roomAtOnce = 1 << 17

// list skips the elements of the wrong type, and keeps them when it is stored.
type list struct {
	typ     reflect.Type
	element codec
}

func (c list) load(v jsondoc.Value, into reflect.Value) bool {
	if v.Kind() != jsondoc.Array {
		return false
	}
	into.SetZero()
	into.Grow(min(v.Len(), roomAtOnce))
	n := 0
	for element := range v.Elements() {
		into.Grow(1)
		into.SetLen(n + 1)
		if c.element.load(element, into.Index(n)) {
			n++
		}
	}
	into.SetLen(n)
	return true
}

// store keeps the text of the elements that both ends of the list have in
// common with the base, and edits those in between pair by pair.
func (c list) store(old jsondoc.Value, base, edited reflect.Value) *jsondoc.Draft {
	scratch := reflect.New(c.typ).Elem()
	loads := func(v jsondoc.Value) bool { return c.element.load(v, scratch) }
	sources := slices.DeleteFunc(slices.Collect(old.Elements()), func(v jsondoc.Value) bool { return !loads(v) })
	if len(sources) != base.Len() { // base is a default, or from another spelling
		base = reflect.New(base.Type()).Elem()
		c.load(old, base)
	}
	elements := make([]*jsondoc.Draft, edited.Len())
	have, want := len(sources), edited.Len()
	for ; have > 0 && want > 0 && equal(base.Index(have-1), edited.Index(want-1)); have, want = have-1, want-1 {
		elements[want-1] = jsondoc.Edit(sources[have-1])
	}
	for i := range want {
		switch {
		case i >= have:
			elements[i] = c.element.store(jsondoc.Value{}, reflect.Zero(c.typ), edited.Index(i))
		case equal(base.Index(i), edited.Index(i)):
			elements[i] = jsondoc.Edit(sources[i])
		default:
			elements[i] = c.element.store(sources[i], base.Index(i), edited.Index(i))
		}
	}
	d := jsondoc.EditAs(jsondoc.Array, old)
	d.SetElements(elements, loads)
	return d
}

func (c list) check(v jsondoc.Value, report func(Problem)) {
	expect(v, jsondoc.Array, report)
	for element := range v.Elements() {
		c.element.check(element, report)
	}
}

func (c list) schema(describe Describer) Schema {
	return Schema{"type": "array", "items": c.element.schema(describe)}
}

// pointer is nil when its key is absent.
type pointer struct{ codec }

func (c pointer) load(v jsondoc.Value, into reflect.Value) bool {
	target := reflect.New(into.Type().Elem())
	ok := c.codec.load(v, target.Elem())
	if ok {
		into.Set(target)
	}
	return ok
}

func (c pointer) store(old jsondoc.Value, base, edited reflect.Value) *jsondoc.Draft {
	if base.IsNil() {
		old = jsondoc.Value{}
	}
	return c.codec.store(old, base.Elem(), edited.Elem())
}

// nested hands an object on unread, for a caller that loads, checks and stores it by rules of its own.
type nested struct{ ref string }

func (nested) load(v jsondoc.Value, into reflect.Value) bool {
	if v.Kind() != jsondoc.Object {
		return false
	}
	*into.Addr().Interface().(*jsondoc.Value) = v
	return true
}

func (nested) store(old jsondoc.Value, _, _ reflect.Value) *jsondoc.Draft { return jsondoc.Edit(old) }
func (nested) check(v jsondoc.Value, report func(Problem))                { expect(v, jsondoc.Object, report) }
func (c nested) schema(Describer) Schema                                  { return Schema{"$ref": "#/$defs/" + c.ref} }

// untyped is an any, or with a kind, a map[string]any.
type untyped struct{ kind jsondoc.Kind }

func (c untyped) load(v jsondoc.Value, into reflect.Value) bool {
	if c.kind != jsondoc.Absent && v.Kind() != c.kind {
		return false
	}
	into.SetZero()
	if value := v.Any(); value != nil {
		into.Set(reflect.ValueOf(value))
	}
	return true
}

func (untyped) store(old jsondoc.Value, _, edited reflect.Value) *jsondoc.Draft {
	return storeAny(old, old.Any(), edited.Interface())
}

func (c untyped) check(v jsondoc.Value, report func(Problem)) {
	if c.kind != jsondoc.Absent {
		expect(v, c.kind, report)
	}
}

func (c untyped) schema(Describer) Schema {
	if c.kind != jsondoc.Absent {
		return Schema{"type": c.kind.String()}
	}
	return Schema{}
}

// storeAny rewrites only the parts of old, which loads as base, that differ from edited.
func storeAny(old jsondoc.Value, base, edited any) *jsondoc.Draft {
	switch is := edited.(type) {
	case map[string]any:
		was, _ := base.(map[string]any)
		d := jsondoc.EditAs(jsondoc.Object, old)
		storeMembers(d, was, is)
		return d
	case []any:
		was, _ := base.([]any)
		return list{reflect.TypeFor[any](), untyped{}}.store(old, reflect.ValueOf(was), reflect.ValueOf(is))
	}
	d := jsondoc.New(edited)
	if v, err := d.Value(); err == nil && old.Exists() && reflect.DeepEqual(base, v.Any()) {
		return jsondoc.Edit(old) // 3 for 3.0, say
	}
	return d
}

func storeMembers(d *jsondoc.Draft, base, edited map[string]any) {
	old := make(map[string]jsondoc.Value, len(base))
	for key, member := range d.Source().Members() {
		old[key.Text()] = member
	}
	for name := range base {
		if _, kept := edited[name]; !kept {
			d.Delete(name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(edited)) {
		if was, had := base[name]; !had {
			d.Set(storeAny(jsondoc.Value{}, nil, edited[name]), name)
		} else if !reflect.DeepEqual(was, edited[name]) {
			d.Set(storeAny(old[name], was, edited[name]), name)
		}
	}
}
