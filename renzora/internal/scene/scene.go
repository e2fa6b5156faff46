// Package scene parses Renzora's scene files, in BSN and in the older RON, and
// the engine's other RON files. It finds their strings and the components to strip.
//
// Begin with [Parse]. It checks syntax only: it knows no component's fields.
package scene

import (
	"strings"

	"github.com/gamepak/gamepak/internal/refs/lex"
)

// Header starts every BSN scene that the editor saves.
const Header = "// renzora interim bsn"

// Options are the settings of [Parse].
type Options struct {
	// IsScene says that the engine loads the text as a scene. Otherwise the text tells.
	IsScene bool
	// Drop reports whether to strip a component or resource, given its type's path.
	Drop func(typePath string) bool
	// Visit, if set, is called for each string outside the stripped components.
	Visit func(String)
}

// String is a string value and its position.
type String struct {
	Text      string // unescaped
	Component string // the last name in the type path of the component that holds it
	Field     string // the nearest field that holds it, or [RawField]
	Line      int
}

// RawField is the Field of a string in a plugin component's bytes. No field can have this name.
const RawField = "raw bytes"

// SyntaxError is the first mistake in a text.
type SyntaxError struct {
	Line    int
	Message string
}

// Result is what [Parse] learns about a text.
type Result struct {
	IsScene bool
	// IsRON is set for RON, but for the empty RON scene that the editor still writes.
	IsRON bool
	Cuts  Cuts // empty if Err is set
	Err   *SyntaxError
}

// Parse reads text as BSN or as RON, whichever it starts as.
func Parse(text string, o Options) Result {
	if o.Visit == nil {
		o.Visit = func(String) {}
	}
	p := parser{options: o, text: text}
	switch first := lex.New(text, lex.RON).Next(); first.Text {
	case "entity", "resource", "raw_resource", "raw_schema":
		p.bsn()
	default:
		if o.IsScene && first.Text != "(" && first.Text != "#" {
			p.bsn()
		} else if first.Kind != lex.EOF {
			p.ron()
		}
	}
	if p.IsScene = p.IsScene || o.IsScene; p.Err != nil || !p.IsScene {
		p.Cuts = nil
	}
	return p.Result
}

// ShortName returns the last name in a type's path.
func ShortName(typePath string) string { return typePath[strings.LastIndexByte(typePath, ':')+1:] }
