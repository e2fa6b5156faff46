package renzora

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/refs/lex"
)

// maxDepth is how deep the values of a scene may nest.
const maxDepth = 256

// syntaxError is the first fault in a text.
type syntaxError struct {
	line    int
	message string
}

// parsed is what stripping learns from a RON or BSN text.
type parsed struct {
	isScene bool
	cuts    cuts
	raw     []lex.Token // the hex bytes of plugin components and resources
	fault   *syntaxError
}

// parseScene checks the syntax of a RON or BSN text, whichever it is, and
// finds the components and resources whose types drop rejects.
func parseScene(text string, drop func(typePath string) bool) parsed {
	p := parser{text: text, lexer: lex.New(text, lex.RON), drop: drop}
	p.advance()
	if startsBSNItem(p.tok.Text) {
		p.bsn()
	} else if p.tok.Kind != lex.EOF {
		p.ron()
	}
	switch {
	case p.fault != nil:
		p.cuts = nil
	case !p.isScene && len(p.cuts) > 0: // the game's own data, in which drop has no say
		p.cuts = slices.DeleteFunc(p.cuts, func(s span) bool { return !editorOnly(text[s.start+1 : s.end]) })
	}
	return p.parsed
}

// parser reads RON values and BSN items. After a fault it sees only the end of
// the text, so its loops need no other check.
type parser struct {
	parsed
	text  string
	lexer *lex.Lexer
	drop  func(typePath string) bool
	tok   lex.Token // the next token
	end   int       // of the previous one
	depth int
}

func (p *parser) advance() {
	if p.fault != nil {
		return
	}
	p.end, p.tok = p.tok.End(), p.lexer.Next()
	if p.tok.Kind == lex.Unclosed {
		p.fail(p.tok.Line, "a string or comment is never closed")
	}
}

func (p *parser) accept(text string) bool {
	if p.tok.Text != text {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected("'" + text + "'")
	}
}

func (p *parser) unexpected(want string) {
	found := fmt.Sprintf("%.40q", p.tok.Text)
	if p.tok.Kind == lex.EOF {
		found = "the end of the file"
	}
	p.fail(p.tok.Line, "expected "+want+", found "+found)
}

func (p *parser) fail(line int, message string) {
	if p.fault == nil {
		p.fault, p.tok = &syntaxError{line, message}, lex.Token{}
	}
}

// cut marks everything from start through the previous token for removal.
func (p *parser) cut(start int) { p.cuts = append(p.cuts, span{start, p.end}) }

// holds says what the quoted keys of a map are.
type holds uint8

const (
	holdsData       holds = iota // perhaps types, though only the editor's are sure to be
	holdsComponents              // types
	holdsOpaque                  // part of a component's value, which stays whole
)

func (p *parser) ron() {
	for p.accept("#") { // #![enable(...)]
		p.expect("!")
		p.value(holdsOpaque)
	}
	p.value(holdsData)
	if p.tok.Kind != lex.EOF {
		p.unexpected("the end of the file")
	}
}

func (p *parser) value(h holds) {
	switch {
	case p.tok.Kind == lex.String:
		p.advance()
	case p.tok.Text == "(":
		p.group(")", h)
	case p.tok.Text == "[":
		p.group("]", h)
	case p.tok.Text == "{":
		p.group("}", h)
	case p.inAtom():
		// A name or number is the tokens that touch: -1.5e-3, b"bytes", r#type.
		for p.advance(); p.tok.Start == p.end && (p.inAtom() || p.tok.Kind == lex.String); {
			p.advance()
		}
		if p.tok.Text == "(" {
			p.group(")", h)
		}
	default:
		p.unexpected("a value")
	}
}

func (p *parser) inAtom() bool {
	return p.tok.Kind == lex.Word || p.tok.Kind == lex.Punct && strings.IndexByte("+-.#", p.tok.Text[0]) >= 0
}

// group reads a bracketed list of values, or of keys and values.
func (p *parser) group(closer string, h holds) {
	if p.depth++; p.depth > maxDepth {
		p.fail(p.tok.Line, fmt.Sprintf("values nest more than %d deep", maxDepth))
	}
	p.items(closer, func() bool { return p.entry(h) })
	p.depth--
}

// items reads from an opening bracket to its closer. item reads one element
// and reports whether to cut it, which takes its comma too.
func (p *parser) items(closer string, item func() (drop bool)) {
	open := p.tok
	for p.advance(); !p.accept(closer); {
		if p.tok.Kind == lex.EOF {
			p.fail(open.Line, "the '"+open.Text+"' here is never closed")
			return
		}
		start := p.tok.Start
		drop := item()
		if !p.accept(",") && p.tok.Text != closer && p.tok.Kind != lex.EOF {
			p.unexpected("',' or '" + closer + "'")
		}
		if drop {
			p.cut(start)
		}
	}
}

func (p *parser) entry(h holds) (drop bool) {
	key := p.tok
	p.value(h)
	if !p.accept(":") {
		return false
	}
	switch {
	case h == holdsOpaque:
	case key.Kind == lex.String && strings.Contains(key.Text, "::"):
		typePath := p.lexer.Value(key)
		drop = editorOnly(typePath) || h == holdsComponents && p.drop(typePath)
		h = holdsOpaque
	case p.depth == 1 && key.Text == "entities" && p.tok.Text == "{":
		p.isScene = true
	case key.Text == "components", key.Text == "resources" && p.depth == 1:
		h = holdsComponents
	}
	p.value(h)
	return drop
}
