// Package jsondoc reads and edits JSON5 text without losing any of it.
//
// [Parse] gives a [Value], a read-only view of the text. [Edit] turns a Value
// into a [Draft], which writes back every byte that was not changed: comments,
// key order, indentation, line ends and the spelling of numbers.
package jsondoc

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gamepak/gamepak/internal/refs/json5"
)

// Kind is the type of a JSON value.
type Kind uint8

// The kinds. Absent is that of the zero Value.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// String names the kind as JSON Schema does.
func (k Kind) String() string {
	return [...]string{"nothing", "null", "boolean", "number", "string", "array", "object"}[k]
}

// A token is one value or key. Tokens lie in the order of the text, an object's
// keys alternating with its values, and hold no pointers for the collector to follow.
type token struct {
	start, end uint32 // bytes of the text
	next       uint32 // the token after this one and all that it contains
	kind       Kind
	escaped    bool
}

type document struct {
	text   string
	tokens []token
	places places
}

// A Value is a part of a parsed text. The zero Value is absent, and every
// method accepts it. Values are comparable and safe across goroutines.
type Value struct {
	doc *document
	i   uint32
}

func (v Value) token() *token { return &v.doc.tokens[v.i] }

// Kind returns the type of v.
func (v Value) Kind() Kind {
	if v.doc == nil {
		return Absent
	}
	return v.token().kind
}

// Exists reports whether v is anything but absent.
func (v Value) Exists() bool { return v.doc != nil }

// Raw returns v as it is spelled in the text.
func (v Value) Raw() string {
	if v.doc == nil {
		return ""
	}
	t := v.token()
	return v.doc.text[t.start:t.end]
}

// Bool reports whether v is true.
func (v Value) Bool() bool { return v.Raw() == "true" }

// Float returns the value of a finite number.
func (v Value) Float() (float64, bool) {
	if v.Kind() != Number {
		return 0, false
	}
	raw := v.Raw()
	if f, ok := shortDecimal(raw); ok {
		return f, true
	}
	if strings.ContainsAny(raw[:min(len(raw), 3)], "xX") {
		raw += "p0"
	}
	f, err := strconv.ParseFloat(raw, 64)
	return f, err == nil && !math.IsNaN(f) && !math.IsInf(f, 0)
}

// Text returns the content of a string or key, and "" for other kinds.
func (v Value) Text() string {
	if v.Kind() != String {
		return ""
	}
	raw := v.Raw()
	if raw[0] != '"' && raw[0] != '\'' {
		return raw // a key without quotes
	}
	raw = raw[1 : len(raw)-1]
	if v.token().escaped {
		return json5.Unescape(raw)
	}
	return raw
}

// Members yields the keys and values of an object, repeated keys included.
func (v Value) Members() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		if v.Kind() != Object {
			return
		}
		for i, end := v.i+1, v.token().next; i < end; i = v.doc.tokens[i+1].next {
			if !yield(Value{v.doc, i}, Value{v.doc, i + 1}) {
				return
			}
		}
	}
}

// Backward yields what Members does, from the last to the first.
func (v Value) Backward() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		keys := make([]uint32, 0, 32)
		for key := range v.Members() {
			keys = append(keys, key.i)
		}
		for _, i := range slices.Backward(keys) {
			if !yield(Value{v.doc, i}, Value{v.doc, i + 1}) {
				return
			}
		}
	}
}

// Len returns the number of an array's elements.
func (v Value) Len() (n int) {
	for range v.Elements() {
		n++
	}
	return n
}

// Elements yields the elements of an array.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() != Array {
			return
		}
		for i, end := v.i+1, v.token().next; i < end; i = v.doc.tokens[i].next {
			if !yield(Value{v.doc, i}) {
				return
			}
		}
	}
}

// Strings yields every string value in v, at any depth, but no keys.
func (v Value) Strings() iter.Seq[Value] {
	return func(yield func(Value) bool) { v.eachString(yield) }
}

func (v Value) eachString(yield func(Value) bool) bool {
	for _, member := range v.Members() {
		if !member.eachString(yield) {
			return false
		}
	}
	for element := range v.Elements() {
		if !element.eachString(yield) {
			return false
		}
	}
	return v.Kind() != String || yield(v)
}

// Get follows keys through nested objects. Of two equal keys the later counts.
func (v Value) Get(path ...string) Value {
	for _, name := range path {
		var found Value
		for key, member := range v.Members() {
			if key.Text() == name {
				found = member
			}
		}
		v = found
	}
	return v
}

// Any returns v in the types that encoding/json gives an interface.
// A number that is not finite, which plain JSON cannot spell, is nil.
func (v Value) Any() any {
	switch v.Kind() {
	case Bool:
		return v.Bool()
	case Number:
		if f, ok := v.Float(); ok {
			return f
		}
	case String:
		return v.Text()
	case Array:
		list := []any{}
		for element := range v.Elements() {
			list = append(list, element.Any())
		}
		return list
	case Object:
		object := map[string]any{}
		for key, member := range v.Members() {
			object[key.Text()] = member.Any()
		}
		return object
	}
	return nil
}
