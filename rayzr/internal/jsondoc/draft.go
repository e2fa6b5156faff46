package jsondoc

import (
	"bytes"
	"encoding/json"
	"strings"
)

// A Draft is a value being edited. It takes its source apart only as far as
// the edits reach; the rest is written back as it was read.
type Draft struct {
	source Value
	kind   Kind
	text   string // of a new scalar
	parts  *parts // of a container that is new or was taken apart
	err    error
}

// Edit starts a draft of v.
func Edit(v Value) *Draft {
	if !v.Exists() {
		return New(nil)
	}
	return &Draft{source: v, kind: v.Kind()}
}

// EditAs starts a draft of v if that is of the given kind, Array or Object, and else of an empty one.
func EditAs(kind Kind, v Value) *Draft {
	if v.Kind() == kind {
		return Edit(v)
	}
	return &Draft{kind: kind, parts: &parts{}}
}

// New returns a draft of a Go value, as encoding/json encodes it.
// If it cannot be encoded, the error comes when the draft is written.
func New(value any) *Draft {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return &Draft{err: err}
	}
	v, err := parse(buf.String())
	if err != nil {
		return &Draft{err: err}
	}
	return Plain(v, Value.Raw)
}

// Plain returns a draft of v that forgets how it was written: it comes out as
// plain JSON, laid out afresh, with each finite number as spell gives it.
func Plain(v Value, spell func(number Value) string) *Draft {
	d := &Draft{kind: v.Kind()}
	switch d.kind {
	case Array, Object:
		d.parts = &parts{}
		for key, member := range v.Members() {
			d.parts.items = append(d.parts.items, item{name: key.Text(), value: Plain(member, spell)})
		}
		for element := range v.Elements() {
			d.parts.items = append(d.parts.items, item{value: Plain(element, spell)})
		}
	case String:
		d.text = quote(v.Text())
	case Bool:
		d.text = v.Raw()
	default:
		d.text = "null"
		if _, ok := v.Float(); ok {
			d.text = spell(v)
		}
	}
	return d
}

func quote(s string) string {
	var buf strings.Builder
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // every string can be encoded
	return strings.TrimSuffix(buf.String(), "\n")
}

// Source returns the value that the draft started from.
func (d *Draft) Source() Value { return d.source }

func (d *Draft) open() *parts {
	if d.parts == nil {
		d.parts = takeApart(d.source)
	}
	return d.parts
}

// Member returns the draft of an object's member, for editing in place.
// Unless the member is of the given kind, Array or Object, it becomes an empty one.
func (d *Draft) Member(name string, kind Kind) *Draft {
	if it := d.open().find(name); it != nil && it.value.kind == kind {
		return it.value
	}
	member := EditAs(kind, Value{})
	d.Set(member, name)
	return member
}

// Set puts value at a path of keys in an object, making objects on the way.
// A new key goes last.
func (d *Draft) Set(value *Draft, path ...string) {
	if len(path) > 1 {
		d.Member(path[0], Object).Set(value, path[1:]...)
	} else if it := d.open().find(path[0]); it != nil {
		it.value = value
	} else {
		d.parts.add(item{name: path[0], value: value})
	}
}

// Delete removes the key at a path, and the objects on the way that this leaves empty.
func (d *Draft) Delete(path ...string) {
	if d.kind != Object {
		return
	}
	it := d.open().find(path[0])
	if it == nil {
		return
	}
	if inner := it.value; len(path) > 1 {
		if inner.kind != Object || inner.open().len() == 0 {
			return
		}
		if inner.Delete(path[1:]...); inner.parts.len() > 0 {
			return
		}
	}
	d.parts.remove(path[0])
}

// MoveFirst makes a member the first of its object.
func (d *Draft) MoveFirst(name string) {
	p := d.open()
	if found := p.named(name); len(found) == 1 {
		it := p.items[found[0]]
		copy(p.items[1:], p.items[:found[0]])
		p.items[0], p.byName = it, nil
	}
}

// SetElements replaces those elements of an array that replaceable accepts.
// The others keep their places. A draft of one of the array's own elements
// takes that element's comments along; a new scalar takes over those of an
// element that has gone from its place.
func (d *Draft) SetElements(elements []*Draft, replaceable func(Value) bool) {
	p := d.open()
	old := make(map[Value]item, len(p.items))
	for _, it := range p.items {
		old[it.value.source] = it
	}
	fresh := make([]item, len(elements))
	for i, element := range elements {
		if element.source.Exists() {
			fresh[i] = old[element.source]
			delete(old, element.source)
		}
		fresh[i].value = element
	}
	items := make([]item, 0, len(fresh))
	for _, it := range p.items {
		if !replaceable(it.value.source) {
			items = append(items, it)
			continue
		}
		if len(fresh) == 0 {
			continue
		}
		next := fresh[0]
		if _, gone := old[it.value.source]; gone && next.value.text != "" {
			it.value = next.value
			next = it
		}
		items, fresh = append(items, next), fresh[1:]
	}
	items = append(items, fresh...)
	p.items = items
}

// Value writes the draft and reads it back.
func (d *Draft) Value() (Value, error) {
	w := newWriter(Value{})
	if w.draft(d, "", false); w.err != nil {
		return Value{}, w.err
	}
	return parse(string(w.buf))
}

// Bytes writes the draft as a whole text. What is new follows the indentation
// and line ends of the source, or else has two spaces and line feeds.
func (d *Draft) Bytes() ([]byte, error) {
	w := newWriter(d.source)
	before, after := "", "\n"
	if v := d.source; v.Exists() && v.i == 0 {
		before, after = v.doc.text[:v.token().start], v.doc.text[v.token().end:]
		w.buf = make([]byte, 0, len(v.doc.text))
	}
	w.write(before)
	w.draft(d, "", false)
	w.write(after)
	return w.buf, w.err
}
