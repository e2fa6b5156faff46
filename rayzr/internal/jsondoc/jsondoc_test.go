package jsondoc

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/gamepak/gamepak/internal/packerr"
)

func mustParse(t *testing.T, text string) Value {
	t.Helper()
	v, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return v
}

func write(t *testing.T, d *Draft) string {
	t.Helper()
	out, err := d.Bytes()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

var json5Text = map[string]string{
	"\ufeff{a: 1, $b_2: 'it\\'s',}":    `{"a":1,"$b_2":"it's"}`,
	"[+1, .5, 5., 0xFF, -0x10, 1e2,]":  `[1,0.5,5,255,-16,100]`,
	"[NaN, -Infinity, 1e999]":          `[null,null,null]`,
	"// a\r\n[/* b */1\u00a0]// c":     `[1]`,
	`"\x41\ud83d\ude00\q\ud83d\u0041"`: `"A😀q\ufffdA"`,
	"'a\\\r\nb'":                       `"ab"`,
	`{"a": 1, "a": 2}`:                 `{"a":2}`,
	"\xff\xfe[\x001\x00]\x00":          `[1]`,
}

func TestJSON5(t *testing.T) {
	for text, plain := range json5Text {
		var want any
		if err := json.Unmarshal([]byte(plain), &want); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, mustParse(t, text).Any()); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for _, c := range []struct {
		text, path, cause string
		line              int
	}{
		{"", "", "the text ends", 1},
		{"{\"a\": [{}, {\n\"b\": 1\n\"c\": 2}]}", "a[1]", "expected a comma", 3},
		{`{"a.b": {"c": True}}`, `["a.b"]`, `found "True"`, 1},
		{`{"a": "art\ui.png"}`, "", "backslash", 1},
		{"{\n“a”: 1}", "", "typographic", 2},
		{"[1] /* x", "", "never closed", 1},
		{"['a\n']", "", "not closed", 1},
		{"[1,,]", "", "expected a value", 1},
		{"{} {}", "", "the end of the text", 1},
	} {
		_, err := Parse([]byte(c.text))
		got, ok := errors.AsType[*SyntaxError](err)
		if !ok || got.Line != c.line || got.Path != c.path || !strings.Contains(got.Error(), c.cause) {
			t.Errorf("%q: got %#v (%v)", c.text, got, err)
		}
	}
}

func TestDepthLimit(t *testing.T) {
	mustParse(t, strings.Repeat("[", MaxDepth)+strings.Repeat("]", MaxDepth))
	if _, err := Parse([]byte(strings.Repeat("[", 1<<20))); !errors.Is(err, packerr.ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func TestPlaces(t *testing.T) {
	v := mustParse(t, "{\"a\": [0,\n{\"b.c\":\n{d: 1}}]}")
	d := slices.Collect(v.Get("a").Elements())[1].Get("b.c", "d")
	if d.Line() != 3 || d.Path() != `a[1]["b.c"].d` {
		t.Errorf("got line %d, path %s", d.Line(), d.Path())
	}
}

func all(Value) bool { return true }

func TestEdits(t *testing.T) {
	const commented = "{\r\n\t// first\r\n\ta: 1.50, // one\r\n\tb: 2 // two\r\n}\r\n"
	set := func(value any, path ...string) func(*Draft) { return func(d *Draft) { d.Set(New(value), path...) } }
	remove := func(path ...string) func(*Draft) { return func(d *Draft) { d.Delete(path...) } }
	reverse := func(d *Draft) {
		var elements []*Draft
		for element := range d.Source().Elements() {
			elements = slices.Insert(elements, 0, Edit(element))
		}
		d.SetElements(elements, all)
	}
	for _, c := range []struct {
		text string
		edit func(*Draft)
		want string
	}{
		{commented, set("<x>", "b"), "{\r\n\t// first\r\n\ta: 1.50, // one\r\n\tb: \"<x>\" // two\r\n}\r\n"},
		{commented, remove("a"), "{\r\n\tb: 2 // two\r\n}\r\n"},
		{commented, remove("b"), "{\r\n\t// first\r\n\ta: 1.50 // one\r\n}\r\n"},
		{commented, set([]int{1, 2}, "c", "d"),
			"{\r\n\t// first\r\n\ta: 1.50, // one\r\n\tb: 2, // two\r\n\t\"c\": {\r\n\t\t\"d\": [1, " +
				"2]\r\n\t}\r\n}\r\n"},
		{`{ "a": 1, "b": 2 }`, remove("a"), `{ "b": 2 }`},
		{`{"a":1}`, set(2, "b"), `{"a":1,"b":2}`},
		{`{"a": 1,}`, set(2, "b", "c"), `{"a": 1, "b": {"c": 2},}`},
		{`{"a": 1, "a": 2}`, set(3, "a"), `{"a": 1, "a": 3}`},
		{`{"a": 1, "a": 2}`, remove("a"), `{}`},
		{`{"a": {"b": 1}, "c": {}}`, remove("a", "b"), `{"c": {}}`},
		{`{"c": {}}`, remove("c", "b"), `{"c": {}}`},
		{`{}`, set(1, "a"), "{\n  \"a\": 1\n}"},
		{"[\n 1, // one\n 2 // two\n]", reverse, "[\n 2, // two\n 1 // one\n]"},
		{"[1, 2, 3]", reverse, "[3, 2, 1]"},
		{
			"{\n  a: {\n    b: {\n      c: 1\n    }\n  }\n}",
			func(d *Draft) { d.Set(Edit(d.Source().Get("a", "b")), "b"); d.Delete("a") },
			"{\n  \"b\": {\n    c: 1\n  }\n}",
		},
	} {
		d := Edit(mustParse(t, c.text))
		c.edit(d)
		if got := write(t, d); got != c.want {
			t.Errorf("%q:\n got %q\nwant %q", c.text, got, c.want)
		}
	}
}

func TestUnencodableValue(t *testing.T) {
	d := EditAs(Object, Value{})
	d.Set(New(math.NaN()), "a")
	if _, err := d.Bytes(); err == nil {
		t.Error("NaN was written")
	}
}

func openAll(d *Draft) *Draft {
	if d.kind >= Array {
		for _, it := range d.open().items {
			openAll(it.value)
		}
	}
	return d
}

// shuffle makes the same edits to a draft and to its Go value, which it returns.
func shuffle(d *Draft, model any) any {
	switch model := model.(type) {
	case map[string]any:
		for name, member := range model {
			if len(name)%2 == 0 {
				d.Delete(name)
				delete(model, name)
			} else {
				model[name] = shuffle(d.open().find(name).value, member)
			}
		}
		d.Set(New([]any{true}), "new")
		model["new"] = []any{true}
	case []any:
		var elements []*Draft
		for i, it := range d.open().items {
			model[i] = shuffle(it.value, model[i])
			elements = append(elements, it.value)
		}
		elements, model = append(elements, New("new")), append(model, "new")
		slices.Reverse(elements)
		slices.Reverse(model)
		d.SetElements(elements, all)
		return model
	}
	return model
}

func FuzzParse(f *testing.F) {
	for text := range json5Text {
		f.Add([]byte(text))
	}
	f.Add([]byte("{ // a\n  a: [ 1 /* b */ , // c\n {} ], /* d\n */ bb: [ // e\n ] // f\n}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := Parse(data)
		var want any
		if utf8.Valid(data) && json.Unmarshal(data, &want) == nil && !errors.Is(err, packerr.ErrLimit) {
			if err != nil || !cmp.Equal(want, v.Any()) {
				t.Fatalf("encoding/json reads %#v, not %#v (%v)", want, v.Any(), err)
			}
		}
		if err != nil || len(data) > MaxDepth {
			return
		}
		if got := write(t, openAll(Edit(v))); got != v.doc.text {
			t.Fatalf("written back as %q", got)
		}
		d := Edit(v)
		want = shuffle(d, v.Any())
		if out := write(t, d); !cmp.Equal(want, mustParse(t, out).Any()) {
			t.Fatalf("edited to %q, want %#v", out, want)
		}
	})
}
