package refs

import (
	"math"
	"regexp"
	"strings"

	"github.com/gamepak/gamepak/internal/refs/lex"
)

// Lua returns the strings of a Lua script, in all three forms, and the strings
// that it builds with .. or with a format's % verbs.
func Lua(text string) []Ref { return scanScript(text, lex.Lua, "..") }

// Rhai returns the strings of a Rhai script, and the strings that it builds
// with + or with `${...}`.
func Rhai(text string) []Ref { return scanScript(text, lex.Rhai, "+") }

var (
	formatVerb    = regexp.MustCompile(`%[-+ #0]*[0-9]*(?:\.[0-9]+)?[difgsuxX]`)
	interpolation = regexp.MustCompile(`\$\{[^}]*\}`)
)

// maxNesting is how deep brackets are followed. Deeper strings are still found.
const maxNesting = 200

// expression is the concatenation being read at one level of brackets.
type expression struct {
	call
	pieces   []piece
	complete bool // the last token ended an operand
	joined   bool // it has more than one operand
}

// call is the argument list or table that an expression stands in.
type call struct {
	callee  string // the function whose arguments these are
	method  bool   // the callee follows a dot or a colon
	commas  uint8  // before the current argument
	partial bool   // the current argument began before the expression
	literal string // the latest argument that was one string
	subject string // in a table that is an argument, the literal before the table
	field   string // in a table, the name of the current field
}

// piece is an operand: a literal string, or something computed.
type piece struct {
	text     string
	line     int
	computed bool
}

// compute notes that the current operand is more than a literal.
func (e *expression) compute(line int) {
	if n := len(e.pieces); n == 0 || !e.pieces[n-1].computed {
		e.pieces = append(e.pieces, piece{line: line, computed: true})
	}
}

type scriptScanner struct {
	lexer   *lex.Lexer
	dialect lex.Dialect
	concat  string
	tok     lex.Token // the token being handled
	member  bool      // the latest word follows a dot or a colon
	current expression
	outer   []expression
	found   List
}

func scanScript(text string, d lex.Dialect, concat string) []Ref {
	s := scriptScanner{lexer: lex.New(text, d), dialect: d, concat: concat}
	var prev lex.Token
	for t := s.lexer.Next(); t.Kind != lex.EOF; prev, t = t, s.lexer.Next() {
		s.step(prev, t)
	}
	for s.flush(); len(s.outer) > 0; s.flush() {
		s.leave()
	}
	return s.found
}

func (s *scriptScanner) step(prev, t lex.Token) {
	if s.tok = t; prev.Kind == lex.String && t.Text != s.concat {
		s.flush()
	}
	e := &s.current
	switch {
	case t.Kind == lex.String && e.complete: // Lua's call without brackets: f "x"
		s.enter(prev, t)
		s.literal(t)
		s.leave()
	case t.Kind == lex.String:
		s.literal(t)
	case t.Text == s.concat:
		e.complete, e.joined = false, true
	case t.Kind == lex.Word && !endsExpression(t.Text):
		if e.complete { // a new statement needs no separator
			s.flush()
		}
		e.compute(t.Line)
		e.complete, s.member = true, prev.Text == "." || prev.Text == ":"
	case t.Kind != lex.Punct:
		s.flush()
	case t.Text == ",":
		s.flush()
		e.commas, e.partial, e.field = min(e.commas+1, math.MaxUint8-1), false, ""
	case t.Text == "=" && prev.Kind == lex.Word && e.subject != "" && e.field == "":
		s.flush()
		e.partial, e.field = false, prev.Text
	case strings.ContainsAny(t.Text, "([{"):
		s.enter(prev, t)
	case strings.ContainsAny(t.Text, ")]}"):
		s.leave()
	case strings.ContainsAny(t.Text, "+-*/%^#"), t.Text == ".", t.Text == "::",
		t.Text == ":" && s.dialect == lex.Lua:
		e.compute(t.Line)
		e.complete = false // these bind tighter than concatenation
	default:
		s.flush()
	}
}

// endsExpression reports whether a word is a keyword that can come next to an expression.
func endsExpression(word string) bool {
	switch word {
	case "and", "or", "not", "if", "then", "else", "elseif", "while", "until", "do", "end", "in",
		"return", "import", "as":
		return true
	}
	return false
}

func (s *scriptScanner) enter(prev, t lex.Token) {
	if len(s.outer) == maxNesting {
		s.flush()
		return
	}
	s.current.compute(t.Line)
	s.outer = append(s.outer, s.current)
	var inner call
	if prev.Kind == lex.Word && t.Text != "[" {
		inner.callee, inner.method = prev.Text, s.member
	} else if t.Text == "{" && s.current.callee != "" {
		inner.subject = s.current.literal
	}
	s.current = expression{call: inner}
}

func (s *scriptScanner) leave() {
	s.flush()
	if n := len(s.outer) - 1; n >= 0 {
		s.current, s.outer = s.outer[n], s.outer[:n]
		s.current.complete = true
	}
}

// literal adds a string to the expression, with a computed piece for each slot in it.
func (s *scriptScanner) literal(t lex.Token) {
	e := &s.current
	text := s.lexer.Value(t)
	parts := []string{text}
	switch {
	case s.dialect == lex.Lua && strings.Contains(text, "%"):
		parts = formatVerb.Split(text, -1)
	case t.Text[0] == '`':
		parts = interpolation.Split(text, -1)
		for _, code := range interpolation.FindAllString(text, -1) {
			for _, r := range Quoted(code) {
				s.found.Add(Ref{Text: r.Text, Line: t.Line, Need: Optional})
			}
		}
	}
	if len(parts) > 1 { // a file's real name may hold what looks like a slot
		s.found.Add(Ref{Text: text, Line: t.Line, Need: Optional})
	}
	for i, part := range parts {
		if i > 0 {
			e.compute(t.Line)
		}
		if part != "" {
			e.pieces = append(e.pieces, piece{text: part, line: t.Line})
		}
	}
	e.complete = true
}

// flush ends the current expression and records the string that it makes.
func (s *scriptScanner) flush() {
	e, pieces := s.current, s.current.pieces
	s.current = expression{call: e.call, pieces: pieces[:0]}
	s.current.partial = true
	if len(pieces) == 0 || len(pieces) == 1 && pieces[0].computed && !e.joined {
		return
	}
	ref := e.ref(s.tok)
	ref.Line = pieces[0].line
	if len(pieces) == 1 && pieces[0].computed {
		if ref.Need = Optional; ref.Arg == 1 { // only the function can tell that f(a .. b) is a path
			s.found.Add(ref.builtFrom([]string{"", ""}))
		}
		return
	}
	var parts []string
	var part strings.Builder
	for _, p := range pieces {
		if p.computed {
			parts = append(parts, part.String())
			part.Reset()
			continue
		}
		part.WriteString(p.text)
		if len(pieces) > 1 { // the other pieces may be empty, or a label
			s.found.Add(Ref{Text: p.text, Line: p.line, Need: Optional})
		}
	}
	if ref = ref.builtFrom(append(parts, part.String())); ref.Arg > 0 {
		s.current.literal = ref.Text
	}
	s.found.Add(ref)
}

// ref returns the Key and Arg of an expression in c that ends before next.
func (c call) ref(next lex.Token) Ref {
	r := Ref{Key: c.callee}
	whole := !c.partial && (next.Kind == lex.String || next.Text == "," || next.Text == ")" || next.Text == "}")
	switch {
	case whole && c.field != "":
		r.Key, r.Arg = c.subject+"."+c.field, 1
	case whole && c.callee != "" && !c.method:
		r.Arg = c.commas + 1
	}
	return r
}
