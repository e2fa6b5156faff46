package refs

import (
	"html"
	"regexp"
	"strings"
)

// binding matches the {name} and {{ name }} slots that a template fills at run time.
var binding = regexp.MustCompile(`\{+[^{}]*\}+`)

// Markup returns the attribute values and texts of a UI template, which is
// XML but for its leniency. An HTML tokenizer would not do: it has no
// positions for attributes, and reads <title> or <textarea> as raw text.
func Markup(text string) []Ref {
	s := markupScanner{rest: text, line: 1, properties: map[string]bool{}}
	// Growing the list would cost more than the scan.
	s.found = make(List, 0, min(strings.Count(text, `="`)+strings.Count(text, "</"), 1024))
	for s.rest != "" {
		switch {
		case s.rest[0] != '<':
			s.text(s.until("<"))
		case s.skip("<!--"):
			s.until("-->")
			s.skip("-->")
		case s.skip("<![CDATA["):
			s.text(s.until("]]>"))
			s.skip("]]>")
		default:
			s.tag()
		}
	}
	return s.found
}

type markupScanner struct {
	rest       string
	line       int             // of the start of rest
	properties map[string]bool // the slots that the template's users fill, as "{name}"
	inProperty bool
	found      List
}

func (s *markupScanner) take(n int) (taken string) {
	taken, s.rest = s.rest[:n], s.rest[n:]
	s.line += strings.Count(taken, "\n")
	return taken
}

// until takes the text before the next end, or all of it.
func (s *markupScanner) until(end string) string {
	before, _, _ := strings.Cut(s.rest, end)
	return s.take(len(before))
}

// skip takes prefix, which is on one line, if the text starts with it.
func (s *markupScanner) skip(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

// word takes a name or an unquoted value, and the space after it.
func (s *markupScanner) word() string {
	n := 0
	for n < len(s.rest) && s.rest[n] > ' ' && s.rest[n] != '=' && s.rest[n] != '>' &&
		!strings.HasPrefix(s.rest[n:], "/>") {
		n++
	}
	word := s.rest[:n]
	s.rest = s.rest[n:]
	s.space()
	return word
}

func (s *markupScanner) space() {
	for ; s.rest != "" && s.rest[0] <= ' '; s.rest = s.rest[1:] {
		if s.rest[0] == '\n' {
			s.line++
		}
	}
}

func (s *markupScanner) tag() {
	s.skip("<")
	s.inProperty = s.word() == "property"
	for s.rest != "" && !s.skip(">") && !s.skip("/>") {
		line := s.line
		if key := s.word(); s.skip("=") {
			s.attribute(Ref{Text: html.UnescapeString(s.value()), Key: key, Line: line})
		}
	}
}

func (s *markupScanner) value() string {
	s.space()
	if !strings.HasPrefix(s.rest, `"`) && !strings.HasPrefix(s.rest, "'") {
		return s.word()
	}
	quote := s.rest[:1]
	s.skip(quote)
	value := s.until(quote)
	s.skip(quote)
	s.space()
	return value
}

func (s *markupScanner) attribute(r Ref) {
	if s.inProperty && r.Key == "name" {
		s.properties["{"+r.Text+"}"] = true
	}
	if strings.Contains(r.Text, "{") {
		if s.properties[r.Text] {
			return // the path is found where the template is used
		}
		r = r.builtFrom(binding.Split(r.Text, -1))
	}
	s.found.Add(r)
}

// text records a property's default value, or words on the screen that happen
// to name a file. The scanner has just taken them.
func (s *markupScanner) text(taken string) {
	taken = strings.TrimLeft(taken, " \t\r\n")
	line := s.line - strings.Count(taken, "\n")
	r := Ref{Text: html.UnescapeString(strings.TrimSpace(taken)), Line: line, Need: Optional}
	if s.inProperty {
		r.Need = Guess
	}
	s.found.Add(r)
}
