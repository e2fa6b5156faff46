// Package refs finds the files that a game project uses by following the
// strings in them, for any engine.
//
// Begin with [Walk]. An engine describes its rules in a [Project], whose Scan
// function usually picks one of this package's scanners: [JSON],
// [TOML], [Lua], [Rhai], [Markup], [GLTF] or [Quoted]. Scanners skip comments,
// accept any input and report no syntax errors: the engine's package does that.
package refs

import (
	"slices"
	"strings"

	"github.com/gamepak/gamepak/check"
)

// maxPath is the length of the longest string that is taken for a path.
const maxPath = 1024

// Need says what is reported when a reference names no file.
type Need uint8

// The values of Need.
const (
	Guess    Need = iota // a warning, if the text looks like an asset's name
	Required             // an error
	Expected             // a warning: it is known to be a path
	Optional             // nothing
)

// Base says which folder a reference starts from.
type Base uint8

// The values of Base.
const (
	Anywhere Base = iota // the root and the referrer's folder; both count
	FromRoot
	FromReferrer
)

// Ref is a string, found in a file, that may name another file.
type Ref struct {
	Text string // decoded; in a built path, * stands for each computed part
	// Parts is set for a path built at run time. It holds the literal text
	// before, between and after the computed parts.
	Parts []string
	// Key is the field, attribute or called function that takes the string. In a
	// call like send("spawn", {model = "a.glb"}), the field's key is "spawn.model".
	Key      string
	What     string // what the file is, for messages: "scene", "texture"
	JSONPath string
	Line     int
	Need     Need
	Base     Base
	// Arg is the string's position, from 1, if it is a whole argument of a plain
	// function (not a method), and 1 if it is the whole value of a field. Otherwise it is 0.
	Arg uint8
}

// Place returns where the reference stands, given the file that it was found in.
func (r Ref) Place(file string) check.Place {
	return check.Place{File: file, Line: r.Line, JSONPath: r.JSONPath}
}

// builtFrom returns r as the string made of parts with something computed between each two.
func (r Ref) builtFrom(parts []string) Ref {
	r.Text = strings.Join(parts, "*")
	if len(parts) > 1 {
		r.Parts = parts
	}
	return r
}

// List collects the references of one file.
type List []Ref

// Add keeps r unless no file could have its text as a name.
func (l *List) Add(r Ref) {
	if r.Text != "" && (r.Need == Required || len(r.Text) <= maxPath && !strings.Contains(r.Text, "\n")) {
		*l = append(grown(*l), r)
	}
}

// grown doubles the capacity of s if it is full. A scene can hold a million strings,
// and append grows large slices so slowly that it would copy each five times.
func grown[S ~[]E, E any](s S) S {
	if len(s) < cap(s) {
		return s
	}
	return slices.Grow(s, max(4, len(s)))
}
