package jsonbind

import (
	"reflect"

	"github.com/gamepak/gamepak/internal/jsondoc"
)

// Load fills the zero struct that into points to from v, and with the defaults
// where v is silent. An absent v gives all the defaults.
func (l *Layout) Load(v jsondoc.Value, into any) { l.fill(v, reflect.ValueOf(into).Elem()) }

func (l *Layout) load(v jsondoc.Value, into reflect.Value) bool {
	if v.Kind() != jsondoc.Object {
		return false
	}
	into.SetZero()
	l.fill(v, into)
	return true
}

// loaded holds, for each field, one more than the rank of the spelling that set it.
type loaded [maxFields]uint8

func (l *Layout) fill(v jsondoc.Value, into reflect.Value) {
	for _, index := range l.parts {
		part := into.FieldByIndex(index)
		part.Set(reflect.New(part.Type().Elem()))
	}
	var set loaded
	l.top.load(v, into, &set)
	for _, f := range l.fields {
		if set[f.ordinal] == 0 && f.initial.IsValid() {
			f.reset(into.FieldByIndex(f.Index))
		}
	}
}

// reset gives a field its default, without sharing memory with any other struct.
func (f *field) reset(into reflect.Value) {
	if nested, ok := f.codec.(*Layout); ok {
		nested.fill(jsondoc.Value{}, into)
	} else if n := f.initial; n.Kind() == reflect.Slice {
		into.Grow(n.Len())
		into.SetLen(n.Len())
		reflect.Copy(into, n)
	} else {
		into.Set(n)
	}
}

func (g *group) load(v jsondoc.Value, into reflect.Value, set *loaded) {
	for key, member := range v.Members() {
		switch inner := g.keys[key.Text()]; {
		case inner == nil:
			if g.rest != nil {
				rest := into.FieldByIndex(g.rest.Index).Addr().Interface().(*map[string]any)
				if *rest == nil {
					*rest = map[string]any{}
				}
				(*rest)[key.Text()] = member.Any()
			}
		case inner.holdsKeys(member):
			inner.load(member, into, set)
		case inner.field != nil:
			inner.field.load(member, inner.rank, into, set)
		}
	}
}

func (f *field) load(v jsondoc.Value, rank uint8, into reflect.Value, set *loaded) {
	beaten := set[f.ordinal] != 0 && set[f.ordinal] <= rank
	if beaten || f.spellings[rank].wins && v.Text() == "" {
		return
	}
	if f.codec.load(v, into.FieldByIndex(f.Index)) {
		set[f.ordinal] = rank + 1
	}
}
