// Package refs finds the files that a game project uses by following the
// strings in them, for any engine.
//
// Begin with [Walk]. An engine describes its rules in a [Project], whose Scan
// function usually picks one of this package's scanners: [RON], [JSON],
// [TOML], [Lua], [Rhai], [Markup], [GLTF] or [Quoted]. Scanners skip comments,
// accept any input and never judge it: syntax errors are the engine's to report.
package refs

import (
	"slices"
	"strings"

	"github.com/gamepak/gamepak/check"
)

// maxPath is the length of the longest string that is taken for a path.
const maxPath = 1024

// Need says what it means when a reference names nothing.
type Need uint8

// The needs.
const (
	Guess    Need = iota // a warning, if the text looks like an asset's name
	Required             // an error
	Expected             // a warning: it is known to be a path
	Optional             // nothing
)

// Base says which folder a reference starts from.
type Base uint8

// The bases.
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
	Parts    []string
	Key      string // the field, attribute or called function that takes the string
	What     string // what the file is, for messages: "scene", "texture"
	JSONPath string
	Line     int
	Need     Need
	Base     Base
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

// list collects the references of one file.
type list []Ref

// add keeps r unless no file could have its text as a name.
func (l *list) add(r Ref) {
	if r.Text != "" && (r.Need == Required || len(r.Text) <= maxPath && !strings.Contains(r.Text, "\n")) {
		*l = append(grown(*l), r)
	}
}

// grown returns s with room for one more. A scene can hold a million strings,
// and append's gentle growth of large slices would copy each five times.
func grown[S ~[]E, E any](s S) S {
	if len(s) < cap(s) {
		return s
	}
	return slices.Grow(s, max(4, len(s)))
}
