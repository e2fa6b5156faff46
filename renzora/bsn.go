package renzora

import (
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/gamepak/gamepak/internal/refs/lex"
)

// A BSN scene is a list of these, where each value is RON:
//
//	entity ID { Type: value, raw Type HEX, }
//	resource Type: value,
//	raw_resource Type HEX,
//	raw_schema Type size N { field kind offset, }

func startsBSNItem(word string) bool {
	return word == "entity" || word == "resource" || word == "raw_resource" || word == "raw_schema"
}

func (p *parser) bsn() {
	p.isScene = true
	for p.tok.Kind != lex.EOF {
		start, drop := p.tok.Start, false
		switch {
		case p.accept("entity"):
			p.block(p.component)
		case p.accept("resource"):
			drop = p.typedValue()
		case p.accept("raw_resource"):
			p.rawValue()
		case p.accept("raw_schema"):
			p.block(func() bool { p.words(); return false })
		default:
			p.unexpected("an entity or a resource")
		}
		if p.accept(","); drop {
			p.cut(start)
		}
	}
}

// block reads a heading and the items in the braces after it.
func (p *parser) block(item func() (drop bool)) {
	if p.words(); p.tok.Text != "{" {
		p.unexpected("'{'")
	}
	p.items("}", item)
}

func (p *parser) component() (drop bool) {
	if p.accept("raw") {
		p.rawValue()
		return false
	}
	return p.typedValue()
}

func (p *parser) typedValue() (drop bool) {
	start := p.tok.Start
	if p.words(); p.tok.Text != ":" {
		p.unexpected("':' after the type")
		return false
	}
	drop = p.drop(p.text[start:p.end])
	p.advance()
	p.value(holdsOpaque)
	return drop
}

func (p *parser) rawValue() { p.raw = append(p.raw, p.words()) }

// words reads names and type paths, generic ones too, and returns the last token.
func (p *parser) words() (last lex.Token) {
	if p.tok.Kind != lex.Word {
		p.unexpected("a name")
	}
	for angles := 0; p.tok.Kind != lex.EOF; p.advance() {
		switch {
		case p.tok.Text == "<":
			angles++
		case p.tok.Text == ">" && angles > 0:
			angles--
		case last.Kind == lex.Word && angles == 0 && p.tok.Line != last.Line && startsBSNItem(p.tok.Text):
			return last
		case angles == 0 && p.tok.Kind != lex.Word && p.tok.Text != "::" && p.tok.Text != ".":
			return last
		}
		last = p.tok
	}
	return last
}

// rawStrings returns the text fields in a plugin component's bytes. Each is a
// buffer of fixed size and then a length, a shape distinct enough to find
// without the component's schema.
func rawStrings(hexBytes string) (found []string) {
	const capacity = 252
	if len(hexBytes) < 2*capacity {
		return nil
	}
	data, _ := hex.DecodeString(hexBytes) // after a bad digit there is nothing to find
	for at := 0; at+capacity+4 <= len(data); at++ {
		n := binary.LittleEndian.Uint32(data[at+capacity:])
		if n == 0 || n > capacity {
			continue
		}
		if text := string(data[at : at+int(n)]); !strings.Contains(text, "\x00") {
			found = append(found, text)
		}
	}
	return found
}
