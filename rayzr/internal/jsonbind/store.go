package jsonbind

import (
	"reflect"
	"slices"

	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// Store returns a draft of v with the changes between two structs: base, which
// points to what v loads as, and edited. If v is absent, the draft is a new object.
func (l *Layout) Store(v jsondoc.Value, base, edited any) *jsondoc.Draft {
	return l.storeFields(v, reflect.ValueOf(base).Elem(), reflect.ValueOf(edited).Elem())
}

func (l *Layout) store(old jsondoc.Value, base, edited reflect.Value) *jsondoc.Draft {
	if old.Kind() != jsondoc.Object {
		old, base = jsondoc.Value{}, reflect.New(l.typ).Elem()
		l.fill(old, base)
	}
	return l.storeFields(old, base, edited)
}

func (l *Layout) storeFields(old jsondoc.Value, base, edited reflect.Value) *jsondoc.Draft {
	d := jsondoc.EditAs(jsondoc.Object, old)
	for _, f := range l.fields {
		is, err := edited.FieldByIndexErr(f.Index)
		if err != nil {
			continue // a nil part changes nothing
		}
		was := base.FieldByIndex(f.Index)
		switch {
		case equal(was, is) && (old.Exists() || !f.has("always")):
		case f.isRest():
			f.storeRest(d, was.Interface().(map[string]any), is.Interface().(map[string]any))
		default:
			f.store(d, was, is)
		}
	}
	return d
}

// store writes a field in every spelling that the object has, so that none
// is left to contradict it.
func (f *field) store(d *jsondoc.Draft, was, is reflect.Value) {
	present := f.present(d.Source())
	if is.Kind() == reflect.Pointer && is.IsNil() {
		for _, path := range present {
			d.Delete(path...)
		}
		return
	}
	if len(present) == 0 {
		present = append(present, f.placeIn(d.Source()))
	}
	for _, path := range present {
		d.Set(f.codec.store(d.Source().Get(path...), was, is), path...)
	}
}

// present lists the spellings of f in v, less one that only leads to another, as a does to a/b.
func (f *field) present(v jsondoc.Value) [][]string {
	var paths [][]string
	for _, s := range f.spellings {
		if found := v.Get(s.path...); !found.Exists() || s.wins && found.Text() == "" {
			continue
		}
		if n := len(paths) - 1; n >= 0 && slices.Equal(paths[n], s.path[:len(s.path)-1]) {
			paths = paths[:n]
		}
		paths = append(paths, s.path)
	}
	return paths
}

// placeIn picks the spelling of a new key: beside its siblings, if v has them.
func (f *field) placeIn(v jsondoc.Value) []string {
	for _, s := range f.spellings {
		if len(s.path) > 1 && v.Get(s.path[:len(s.path)-1]...).Kind() == jsondoc.Object {
			return s.path
		}
	}
	return f.preferred
}

func (f *field) storeRest(d *jsondoc.Draft, was, is map[string]any) {
	for _, name := range f.preferred {
		d = d.Member(name, jsondoc.Object)
	}
	storeMembers(d, was, is)
}

// Respell moves the fields that d's source has in an old spelling to the
// present one. The source must load as the struct that from points to.
func (l *Layout) Respell(d *jsondoc.Draft, from any) {
	v := d.Source()
	for _, f := range l.fields {
		for _, s := range f.spellings {
			if !s.old || !v.Get(s.path...).Exists() {
				continue
			}
			is := reflect.ValueOf(from).Elem().FieldByIndex(f.Index)
			d.Set(f.codec.store(jsondoc.Value{}, is, is), f.preferred...)
			d.Delete(s.path...)
		}
	}
}

func equal(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Slice, reflect.Map:
		if a.Len() == 0 || b.Len() == 0 {
			return a.Len() == b.Len()
		}
	case reflect.Bool, reflect.Int, reflect.Float64, reflect.String:
		return a.Equal(b)
	}
	return reflect.DeepEqual(a.Interface(), b.Interface())
}
