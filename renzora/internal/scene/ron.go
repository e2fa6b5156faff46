package scene

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/gamepak/gamepak/internal/refs/lex"
)

// maxDepth is how deep values may nest.
const maxDepth = 256

const endOfFile = "the end of the file"

// parser reads RON values. After an error it sees only the end of the text,
// so its loops need no other check.
type parser struct {
	Result
	options Options
	text    string

	lexer      lex.Lexer
	lineOffset int       // what to add to the lexer's line numbers
	after      string    // the text that follows the lexer's
	tok        lex.Token // the next token
	end        int       // of the previous one
	depth      int

	component, field string // that hold the next token
	dropping         bool   // the next token is in a stripped component
}

// mapKind says what the quoted keys of a map are.
type mapKind uint8

const (
	outerMap     mapKind = iota // not types, but a map of components may lie inside
	componentMap                // types
	innerMap                    // part of a component's value
)

var emptyScene = regexp.MustCompile(`^\s*\((\s*(entities|resources):\s*\{\},?){2}\s*\)\s*$`)

// ron reads a whole RON file.
func (p *parser) ron() {
	p.lexer, p.IsRON = *lex.New(p.text, lex.RON), !emptyScene.MatchString(p.text)
	for p.advance(); p.accept("#"); p.value(innerMap) { // #![enable(...)]
		if !p.accept("!") {
			p.unexpected("'!'")
		}
	}
	if p.value(outerMap); p.tok.Kind != lex.EOF {
		p.unexpected(endOfFile)
	}
	// After an error, the remaining strings may still name files.
	for t := p.lexer.Next(); t.Kind != lex.EOF; t = p.lexer.Next() {
		if t.Kind == lex.String {
			p.options.Visit(String{Text: p.lexer.Value(t), Line: t.Line})
		}
	}
}

// componentValue reads the value of one BSN component, which starts on the given line.
func (p *parser) componentValue(typePath, value string, line int, drop bool, after string) {
	p.lexer, p.lineOffset, p.after = *lex.New(value, lex.RON), line-1, after
	p.component, p.dropping = ShortName(typePath), drop
	p.advance()
	p.value(innerMap)
	// The engine counts brackets in comments too, and then runs past the value's end.
	if after == "" && valueLen(value+",") != len(value) {
		p.fail(line, "a bracket or quote in a comment or character hides where this value ends")
	} else if p.tok.Kind != lex.EOF {
		p.unexpected("',' or '}'")
	}
}

func (p *parser) advance() {
	if p.Err != nil {
		return
	}
	p.end, p.tok = p.tok.End(), p.lexer.Next()
	if p.tok.Line += p.lineOffset; p.tok.Kind == lex.Unclosed {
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

func (p *parser) unexpected(want string) {
	found := fmt.Sprintf("%.40q", p.tok.Text)
	if p.tok.Kind == lex.EOF && p.after != "" {
		found = fmt.Sprintf("%.1q", p.after)
	} else if p.tok.Kind == lex.EOF {
		found = endOfFile
	}
	p.fail(p.tok.Line, "expected "+want+", found "+found)
}

func (p *parser) fail(line int, message string) {
	if p.Err == nil {
		p.Err, p.tok = &SyntaxError{line, message}, lex.Token{}
	}
}

func (p *parser) value(kind mapKind) {
	switch {
	case p.tok.Kind == lex.String:
		p.stringValue()
	case p.tok.Text == "(":
		p.group(")", kind)
	case p.tok.Text == "[":
		p.group("]", kind)
	case p.tok.Text == "{":
		p.group("}", kind)
	case p.inAtom():
		// A name or number is the tokens that touch: -1.5e-3, b"bytes", r#type.
		for p.advance(); p.tok.Start == p.end && (p.inAtom() || p.tok.Kind == lex.String); {
			p.advance()
		}
		if p.tok.Text == "(" {
			p.group(")", kind)
		}
	default:
		p.unexpected("a value")
	}
}

// validEscapes matches a string up to its first backslash that starts no RON escape.
var validEscapes = regexp.MustCompile(`^(?:[^\\]|\\["'\\nrt0]|\\x[[:xdigit:]]{2}|\\u\{[[:xdigit:]]{1,6}\})*`)

func (p *parser) stringValue() {
	if !p.dropping {
		p.options.Visit(String{p.lexer.Value(p.tok), p.component, p.field, p.tok.Line})
	}
	// The doubled backslashes of a Windows path are common, and need no regular expression.
	if text := p.tok.Text; text[0] == '"' && strings.Count(text, `\`) != 2*strings.Count(text, `\\`) {
		if bad := text[len(validEscapes.FindString(text)):]; bad != "" {
			p.fail(p.tok.Line, fmt.Sprintf("%.2s is not an escape; write paths with /", bad))
		}
	}
	p.advance()
}

func (p *parser) inAtom() bool {
	return p.tok.Kind == lex.Word || p.tok.Kind == lex.Punct && strings.IndexByte("+-.#", p.tok.Text[0]) >= 0
}

// group reads a bracketed list of values, or of keys and values.
func (p *parser) group(closer string, kind mapKind) {
	if p.depth++; p.depth > maxDepth {
		p.fail(p.tok.Line, fmt.Sprintf("values nest more than %d deep", maxDepth))
	}
	open := p.tok
	for p.advance(); !p.accept(closer); {
		if p.tok.Kind == lex.EOF {
			p.fail(open.Line, "the '"+open.Text+"' here is never closed")
			return
		}
		start := p.tok.Start
		drop := p.entry(kind)
		if !p.accept(",") && p.tok.Text != closer && p.tok.Kind != lex.EOF {
			p.unexpected("',' or '" + closer + "'")
		}
		if drop {
			p.Cuts = append(p.Cuts, Span{start, p.end})
		}
	}
	p.depth--
}

// entry reads a value, or a key and a value. It reports whether they are a component to strip.
func (p *parser) entry(kind mapKind) (drop bool) {
	key := p.tok
	if p.value(kind); !p.accept(":") {
		return false
	}
	component, field, dropping := p.component, p.field, p.dropping
	if p.field = ""; key.Kind == lex.Word {
		p.field = key.Text
	}
	switch {
	case kind == innerMap:
	case kind == componentMap && key.Kind == lex.String:
		typePath := p.lexer.Value(key)
		drop = p.options.Drop(typePath)
		p.component, p.dropping, kind = ShortName(typePath), drop, innerMap
	case p.depth == 1 && key.Text == "entities" && p.tok.Text == "{":
		p.IsScene = true
	case key.Text == "components" && p.IsScene, key.Text == "resources" && p.depth == 1:
		kind = componentMap
	}
	p.value(kind)
	p.component, p.field, p.dropping = component, field, dropping
	return drop
}
