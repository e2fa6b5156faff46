// Package jsonbind derives a loader, a saver, a checker and a JSON Schema from
// one description of a file's keys: the tags of the struct that it loads into.
// Begin with [Of].
//
// Loading is forgiving, as game engines are: a value of the wrong type leaves
// the default. Saving writes only the fields that differ from what was loaded.
//
//	key:"a/b"       the field is key b of object a. Further spellings follow
//	                after commas; the first that is present wins.
//	key:"a/*"       a map[string]any that takes the other keys of a. With it,
//	                known:"x,y" lists those that are no mistake, and open:"" says that any may be meant.
//	old:"c/d"       older spellings, used only if none of those under key is present
//	wins:"e"        an older spelling that takes priority over those under key, unless it is ""
//	default:"JSON"  the value of an absent key; a tag named for a variant overrides it
//	for:"A,B"       only those variants have the field
//	listed:""       only the variants that list the field's key have it; see [Of]
//	always:""       a new object spells the field out, even at its default
//	range:"0,7"     an integer is clamped
//	enum:"A,B"      a string is one of these in any case; another is the default
//	path:""         backslashes in a string become slashes
//	also:"boolean"  that kind of value is ignored rather than wrong
//	ref:"name"      a jsondoc.Value holds an object that the schema defines under that name
//
// A struct field without a key tag, embedded or behind a pointer, adds its
// fields to the outer struct. A struct without any tags, such as a vector, is an
// array of its fields.
package jsonbind

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// AnyVariant stands for all variants at once.
const AnyVariant = "*"

// A Layout ties a struct type to the keys of a JSON object. It is safe across goroutines.
type Layout struct {
	typ     reflect.Type
	variant string
	listed  []string // the variant's own keys
	fields  []*field
	parts   [][]int // pointer fields that are always allocated
	top     *group
	groups  int
	preset  []*field // those whose default is not the zero value
}

// maxKeys bounds the keys of a layout, and so its fields.
const maxKeys = 128

type field struct {
	reflect.StructField
	owner     reflect.Type
	variants  string
	ordinal   int
	codec     codec
	spellings []spelling    // in order of priority
	preferred []string      // the path to write when the key is absent
	initial   reflect.Value // the default, if it has one
	fallback  jsondoc.Value // the default as the tag gives it
}

type spelling struct {
	path      []string
	old, wins bool
}

// A group is what one key stands for: a field, further keys, or either.
type group struct {
	ordinal int
	field   *field
	rank    uint8 // the index of this spelling of the field
	keys    map[string]*group
	rest    *field
	known   []string // the keys that are valid but have no field
	choices []string // all valid keys, for suggestions
}

// Of returns the layout of struct T in one variant. It panics on a wrong tag.
// The keys are those that the variant has at the top of its object, beyond what the tags say.
func Of[T any](variant string, keys ...string) *Layout {
	return layoutOf(reflect.TypeFor[T](), variant, keys...)
}

// Lazy returns a function that calls [Of] once, so that a program does not pay
// at its start for a layout that it may never use.
func Lazy[T any](variant string, keys ...string) func() *Layout {
	return sync.OnceValue(func() *Layout { return Of[T](variant, keys...) })
}

func layoutOf(t reflect.Type, variant string, keys ...string) *Layout {
	l := &Layout{typ: t, variant: variant, listed: keys, top: &group{known: slices.Clone(keys)}}
	l.addFields(t, nil, "")
	l.top.listChoices()
	if l.groups > maxKeys {
		panic("jsonbind: too many keys in " + t.Name())
	}
	return l
}

// Claims reports whether a key of the object is a field's, or leads to one.
func (l *Layout) Claims(key string) bool { return l.top.keys[key] != nil }

// Knows reports whether a key of the object is valid, with or without a field.
func (l *Layout) Knows(key string) bool { return slices.Contains(l.top.choices, key) }

func (l *Layout) addFields(t reflect.Type, outer []int, variants string) {
	for sf := range t.Fields() {
		only, limited := sf.Tag.Lookup("for")
		if limited && l.variant != AnyVariant && !slices.Contains(split(only), l.variant) {
			continue
		}
		if _, ok := sf.Tag.Lookup("listed"); ok && !slices.Contains(l.listed, sf.Tag.Get("key")) {
			continue
		}
		if !limited {
			only = variants
		}
		sf.Index = slices.Concat(outer, sf.Index)
		switch {
		case sf.Tag.Get("key") != "":
			l.addField(&field{StructField: sf, owner: t, variants: only, ordinal: len(l.fields)})
		case sf.Anonymous:
			l.addFields(sf.Type, sf.Index, only)
		case limited:
			l.parts = append(l.parts, sf.Index)
			l.addFields(sf.Type.Elem(), sf.Index, only)
		}
	}
}

func (l *Layout) addField(f *field) {
	l.fields = append(l.fields, f)
	f.codec = codecOf(f.Type, f.Tag, l.variant)
	if prefix, isRest := strings.CutSuffix(f.Tag.Get("key"), "*"); isRest {
		f.preferred = strings.FieldsFunc(prefix, func(r rune) bool { return r == '/' })
		l.descend(f.preferred).rest = f
		return
	}
	for _, tag := range []string{"wins", "key", "old"} {
		for _, name := range split(f.Tag.Get(tag)) {
			s := spelling{path: strings.Split(name, "/"), old: tag != "key", wins: tag == "wins"}
			g := l.descend(s.path)
			g.field, g.rank = f, uint8(len(f.spellings))
			f.spellings = append(f.spellings, s)
			if !s.old && f.preferred == nil {
				f.preferred = s.path
			}
		}
	}
	if f.setDefault(l.variant); f.initial.IsValid() && !f.initial.IsZero() {
		l.preset = append(l.preset, f)
	}
}

func (f *field) setDefault(variant string) {
	text, ok := f.Tag.Lookup(variant)
	if !ok {
		text, ok = f.Tag.Lookup("default")
	}
	if _, nested := f.codec.(*Layout); nested {
		text, ok = "{}", true
	} else if ok && f.Type.Kind() == reflect.String {
		text = `"` + text + `"`
	}
	if !ok {
		return
	}
	f.initial = reflect.New(f.Type).Elem()
	v, err := jsondoc.Parse([]byte(text))
	if f.fallback = v; err != nil || !f.codec.load(v, f.initial) {
		panic("jsonbind: wrong default for " + f.Name)
	}
}

func (l *Layout) descend(path []string) *group {
	g := l.top
	for _, name := range path {
		if g.keys == nil {
			g.keys = map[string]*group{}
		}
		if g.keys[name] == nil {
			g.keys[name] = &group{ordinal: l.groups}
			l.groups++
		}
		g = g.keys[name]
	}
	return g
}

// listChoices fills in known and choices, in g and the groups below it.
func (g *group) listChoices() {
	if g.rest != nil {
		g.known = append(g.known, split(g.rest.Tag.Get("known"))...)
	}
	g.known = slices.Compact(slices.Sorted(slices.Values(g.known)))
	g.choices = append(slices.Sorted(maps.Keys(g.keys)), g.known...)
	for _, inner := range g.keys {
		inner.listChoices()
	}
}

// holdsKeys reports whether v is to be read as the group's keys and not as its field.
func (g *group) holdsKeys(v jsondoc.Value) bool {
	return v.Kind() == jsondoc.Object && (g.keys != nil || g.rest != nil)
}

func (f *field) isRest() bool { return f.spellings == nil }

func (f *field) has(tag string) bool {
	_, ok := f.Tag.Lookup(tag)
	return ok
}

func split(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
}
