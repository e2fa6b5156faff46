package scene

import (
	"fmt"
	"strings"
	"testing"
)

func keepAll(string) bool { return false }

func TestSyntaxErrorsHaveALine(t *testing.T) {
	for text, want := range map[string]string{
		"entity 1 {\n a::B: (x: 1\n}":           `3: expected ',' or ')', found "}"`,
		"entity 1 {\n a::B: 1\n a::C: 2\n}":     `3: expected ',' or '}', found "a"`,
		"\nentity 1 {\n a::B: 1,\n":             "2: the '{' here is never closed",
		"entity 1 {\n a::B: \"x,\n}":            "2: a string or comment is never closed",
		"entity 1 {\n a::B,\n}":                 `2: expected ':' after the type, found ","`,
		"entity 1 {\n a::B: ,\n}":               `2: expected a value, found ","`,
		"entity 1 {}\n<<<<<<< HEAD\n":           `2: expected an entity or a resource, found "<<<<<<<"`,
		"(entities: {}))":                       `1: expected the end of the file, found ")"`,
		"(a: " + strings.Repeat("[", 1_000_000): "1: values nest more than 256 deep",

		"/* notes */\nentity 1 {}":           `1: expected an entity or a resource, found "/*"; BSN has only //`,
		"entity 1 {\n /* x */ a::B: 1 }":     `2: expected a type, found "/*"; BSN has only // comments`,
		"entity 1 {\n},\nentity 2 {}":        `2: expected an entity or a resource, found ","`,
		"entity 1 { a::B: 1,, }":             `1: expected a type, found ","`,
		"entity 0 {}":                        "1: expected an entity's number",
		"entity 4294967296 {}":               "1: expected an entity's number",
		"entity 18446744073709551617 {}":     "1: expected an entity's number",
		"entity player {}":                   "1: expected an entity's number",
		"entity 1 2 {}":                      `1: expected '{', found "2"`,
		"entity 1 { raw a::B , }":            `1: expected pairs of hex digits, found ","`,
		"raw_resource a::B 0ff,":             `1: expected pairs of hex digits, found "0ff"`,
		"raw_schema a::B 4 {}":               `1: expected 'size', found "4"`,
		"raw_schema a::B size 4 { x f32, }":  `1: expected a field's offset, found ","`,
		"resource a::B: ()\nentity 1 {}":     `2: expected ',' or '}', found "entity"`,
		"entity 1 { a::B: ( // :)\n1, 2), }": "1: the '(' here is never closed",
		"resource a::B: 1 // :(\n":           "1: a bracket or quote in a comment",
		"entity 1 { a::B: '\"' }":            "1: a bracket or quote in a comment",
		`entity 1 { a::B: "a\\b\lid.lua" }`:  `1: \l is not an escape`,
		"// header\rentity 1 {}\r":           "1: its lines end in CR alone",
	} {
		err := Parse(text, Options{IsScene: true, Drop: keepAll}).Err
		if err == nil || !strings.HasPrefix(fmt.Sprint(err.Line, ": ", err.Message), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestStringsKnowTheirComponentAndField(t *testing.T) {
	const value = `(s: [(path: Some("a\\b\u{e9}"), v: {"k": 1})], t: "c", n: -inf)`
	for text, line := range map[string]int{
		"// \"no\"\nraw_schema a::R size 4 { x f32 0 y i32 4 }\nentity 1{a::B : " + value + "}": 3,
		`(entities: {1: (components: {"a::B": ` + value + "})})":                                1,
	} {
		var got []String
		result := Parse(text, Options{Drop: keepAll, Visit: func(s String) {
			if s.Component != "" {
				got = append(got, s)
			}
		}})
		want := []String{{`a\bé`, "B", "path", line}, {"k", "B", "v", line}, {"c", "B", "t", line}}
		if result.Err != nil || !result.IsScene || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: got %v and %+v", text, got, result)
		}
	}
}
