package jsonbind

import (
	"reflect"

	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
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

// loaded is what an object has given so far.
type loaded struct {
	keys  [maxKeys]bool
	ranks [maxKeys]uint8 // for each field, one more than the rank of the spelling that set it
}

func (l *Layout) fill(v jsondoc.Value, into reflect.Value) {
	for _, index := range l.parts {
		part := into.FieldByIndex(index)
		part.Set(reflect.New(part.Type().Elem()))
	}
	var set loaded
	l.top.load(v, into, &set)
	for _, f := range l.preset {
		if set.ranks[f.ordinal] == 0 {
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

// load goes backward because, of two equal keys, only the later counts.
func (g *group) load(v jsondoc.Value, into reflect.Value, set *loaded) {
	for key, member := range v.Backward() {
		inner := g.keys[key.Text()]
		if inner == nil {
			g.loadRest(key.Text(), member, into)
			continue
		}
		switch {
		case set.keys[inner.ordinal]:
		case inner.holdsKeys(member):
			inner.load(member, into, set)
		case inner.field != nil:
			inner.field.load(member, inner.rank, into, set)
		}
		set.keys[inner.ordinal] = true
	}
}

func (g *group) loadRest(name string, v jsondoc.Value, into reflect.Value) {
	if g.rest == nil {
		return
	}
	rest := into.FieldByIndex(g.rest.Index).Addr().Interface().(*map[string]any)
	if *rest == nil {
		*rest = map[string]any{}
	}
	if _, repeated := (*rest)[name]; !repeated {
		(*rest)[name] = v.Any()
	}
}

func (f *field) load(v jsondoc.Value, rank uint8, into reflect.Value, set *loaded) {
	beaten := set.ranks[f.ordinal] != 0 && set.ranks[f.ordinal] <= rank
	if beaten || f.spellings[rank].wins && v.Text() == "" {
		return
	}
	if f.codec.load(v, into.FieldByIndex(f.Index)) {
		set.ranks[f.ordinal] = rank + 1
	}
}
