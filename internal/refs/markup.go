package refs

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"
)

// binding matches the {name} and {{ name }} slots that a template fills at run time.
var binding = regexp.MustCompile(`\{+[^{}]*\}+`)

// Markup returns the attribute values and texts of an HTML or XML template.
func Markup(text string) []Ref {
	s := markupScanner{line: 1, properties: map[string]bool{}}
	z := html.NewTokenizer(strings.NewReader(text))
	z.AllowCDATA(true)
	for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
		raw := text[s.offset : s.offset+len(z.Raw())]
		switch kind {
		case html.StartTagToken, html.SelfClosingTagToken:
			z.NextIsNotRawText() // <title> or <textarea> is an element like any other here
			s.tag(z, raw)
		case html.TextToken:
			s.text(string(z.Text()), raw)
		case html.EndTagToken:
			s.inProperty = false
		}
		s.offset += len(raw)
		s.line += strings.Count(raw, "\n")
	}
	return s.found
}

type markupScanner struct {
	offset, line int
	properties   map[string]bool // the slots that the template's users fill, as "{name}"
	inProperty   bool
	found        list
}

func (s *markupScanner) tag(z *html.Tokenizer, raw string) {
	name, more := z.TagName()
	s.inProperty = string(name) == "property"
	line := s.line
	for more {
		var k, v []byte
		k, v, more = z.TagAttr()
		key, value := string(k), string(v)
		// The tokenizer has no positions, so follow along in the tag's own text.
		if at := strings.Index(raw[:min(len(raw), 4*maxPath)], key+"="); at >= 0 {
			line += strings.Count(raw[:at], "\n")
			raw = raw[at+len(key):]
		}
		if s.inProperty && key == "name" {
			s.properties["{"+value+"}"] = true
		}
		s.attribute(Ref{Text: value, Key: key, Line: line})
	}
}

func (s *markupScanner) attribute(r Ref) {
	if s.properties[r.Text] {
		return // the path is found where the template is used
	}
	if strings.Contains(r.Text, "{") {
		r = r.builtFrom(binding.Split(r.Text, -1))
	}
	if r.Parts != nil && (r.Key == "src" || r.Key == "template") {
		r.Need = Expected
	}
	s.found.add(r)
}

// text records a property's default value, or words on the screen that happen to name a file.
func (s *markupScanner) text(text, raw string) {
	r := Ref{Text: strings.TrimSpace(text), Need: Optional}
	r.Line = s.line + strings.Count(raw[:len(raw)-len(strings.TrimLeft(raw, " \t\r\n"))], "\n")
	if s.inProperty {
		r.Need = Guess
	}
	s.found.add(r)
}
