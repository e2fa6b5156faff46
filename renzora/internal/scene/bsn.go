package scene

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
)

// A BSN scene is a list of these, where each value is RON:
//
//	entity ID { Type: value, raw Type HEX, }
//	resource Type: value,
//	raw_resource Type HEX,
//	raw_schema Type size N { field kind offset, }
//
// The engine reads this outer grammar byte by byte, with // comments only and
// no comma after a closing brace. One mistake makes it refuse the whole scene.

const spaces = " \t\r\n\f"

// bsnParser reads the outer grammar, and hands each value to the RON parser.
// After an error it sees only the end of the text.
type bsnParser struct {
	*parser
	pos     int
	line    int // of counted
	counted int // the offset up to which lines have been counted
}

func (p *parser) bsn() {
	p.IsScene = true
	b := bsnParser{parser: p, line: 1}
	if !strings.Contains(p.text, "\n") && strings.Contains(strings.TrimSpace(p.text), "\r") {
		b.fail(1, "its lines end in CR alone; save it with LF or CRLF")
	}
	for b.rest() != "" {
		switch start := b.pos; {
		case b.keyword("entity"):
			b.entityID()
			b.block(b.component)
		case b.keyword("resource"):
			b.typedValue(start)
		case b.keyword("raw_resource"):
			b.rawValue()
		case b.keyword("raw_schema"):
			b.schema()
		default:
			b.unexpected("an entity or a resource")
		}
	}
}

// rest skips spaces and comments, and returns the text after them.
func (b *bsnParser) rest() string {
	for b.Err == nil && b.pos < len(b.text) {
		switch rest := b.text[b.pos:]; {
		case rest[0] <= ' ' && strings.IndexByte(spaces, rest[0]) >= 0:
			b.pos++
		case strings.HasPrefix(rest, "//"):
			comment, _, _ := strings.Cut(rest, "\n")
			b.pos += len(comment)
		default:
			return rest
		}
	}
	return ""
}

func (b *bsnParser) currentLine() int {
	b.line += strings.Count(b.text[b.counted:b.pos], "\n")
	b.counted = b.pos
	return b.line
}

func (b *bsnParser) accept(text string) bool {
	found := strings.HasPrefix(b.rest(), text)
	if found {
		b.pos += len(text)
	}
	return found
}

func (b *bsnParser) keyword(word string) bool {
	after, ok := strings.CutPrefix(b.rest(), word)
	return ok && (after == "" || !isWordByte(after[0])) && b.accept(word)
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// token returns the text up to the next space, comma or brace, and does not move past it.
func (b *bsnParser) token() string {
	rest := b.rest()
	if n := strings.IndexAny(rest, spaces+",{}"); n >= 0 {
		return rest[:n]
	}
	return rest
}

// take moves past the next token, which must exist and, if valid is set, satisfy it.
func (b *bsnParser) take(want string, valid func(token string) bool) {
	if token := b.token(); token != "" && (valid == nil || valid(token)) {
		b.pos += len(token)
	} else {
		b.unexpected(want)
	}
}

func (b *bsnParser) unexpected(want string) {
	rest := b.rest()
	found := fmt.Sprintf("%.40q", rest[:min(len(rest), max(1, len(b.token())))])
	if rest == "" {
		found = endOfFile
	} else if strings.HasPrefix(rest, "/*") {
		found += "; BSN has only // comments"
	}
	b.fail(b.currentLine(), "expected "+want+", found "+found)
}

// entityID reads an entity's 64 bits. Bevy reserves those whose low half is zero.
func (b *bsnParser) entityID() {
	b.take("an entity's number, from 1 and no multiple of 2^32", func(token string) bool {
		bits, err := strconv.ParseUint(token, 10, 64)
		return err == nil && uint32(bits) != 0
	})
}

func isNumber(token string) bool {
	_, err := strconv.ParseUint(token, 10, 64)
	return err == nil
}

// block reads the items between two braces.
func (b *bsnParser) block(item func()) {
	if !b.accept("{") {
		b.unexpected("'{'")
	}
	for opened := b.currentLine(); !b.accept("}"); item() {
		if b.rest() == "" {
			b.fail(opened, "the '{' here is never closed")
			return
		}
	}
}

func (b *bsnParser) schema() {
	if b.take("a type", nil); !b.keyword("size") {
		b.unexpected("'size'")
	}
	b.take("a number", isNumber)
	b.block(func() {
		b.take("a field's name", nil)
		b.take("a field's kind", nil)
		b.take("a field's offset", isNumber)
		b.accept(",")
	})
}

func (b *bsnParser) component() {
	if b.keyword("raw") {
		b.rawValue()
	} else {
		b.typedValue(b.pos)
	}
}

func (b *bsnParser) rawValue() {
	b.take("a type", nil)
	b.take("pairs of hex digits", func(token string) bool {
		data, err := hex.DecodeString(token)
		b.visitRawStrings(data)
		return err == nil
	})
	b.accept(",")
}

// visitRawStrings finds the text fields in a plugin component's bytes. Each is a buffer
// of fixed size and then a length, which is distinct enough to find without the schema.
func (b *bsnParser) visitRawStrings(data []byte) {
	const capacity = 252
	for at := 0; at+capacity+4 <= len(data); at++ {
		n := binary.LittleEndian.Uint32(data[at+capacity:])
		if n == 0 || n > capacity {
			continue
		}
		if text := string(data[at : at+int(n)]); !strings.Contains(text, "\x00") {
			b.options.Visit(String{Text: text, Field: RawField, Line: b.currentLine()})
		}
	}
}

// typedValue reads "Type: value,". If the type is dropped, it cuts that from start on.
func (b *bsnParser) typedValue(start int) {
	typePath := b.rest()[:typePathLen(b.rest())]
	if b.pos += len(typePath); typePath == "" {
		b.unexpected("a type")
	} else if !b.accept(":") {
		b.unexpected("':' after the type")
	}
	rest := b.rest()
	if b.Err != nil {
		return
	}
	drop := b.options.Drop(typePath)
	value, line := rest[:valueLen(rest)], b.currentLine()
	b.pos += len(value)
	b.componentValue(typePath, value, line, drop, rest[len(value):])
	if b.accept(",") {
		value = rest[:len(value)+1]
	}
	if drop {
		b.Cuts = append(b.Cuts, Span{start, len(b.text) - len(rest) + len(strings.TrimRight(value, spaces))})
	}
}

// typePathLen returns the length of the type path, such as a::B<(c::D, [u8; 2])>, that starts s.
func typePathLen(s string) int {
	for i, angles := 0, 0; i < len(s); i++ {
		switch c := s[i]; {
		case isWordByte(c) || c >= 0x80:
		case strings.HasPrefix(s[i:], "::"):
			i++
		case c == '<':
			angles++
		case c == '>' && angles > 0:
			angles--
		case angles == 0 || c == ':' || c == '\n':
			return i
		}
	}
	return len(s)
}

// valueLen returns the length of the value that starts s, as the engine measures it: up to a comma
// or closing brace outside all brackets and double quotes. It knows no comments and no 'c' literals.
func valueLen(s string) int {
	for i, depth := 0, 0; i < len(s); i++ {
		switch s[i] {
		case '"':
			for i++; i < len(s) && s[i] != '"'; i++ {
				if s[i] == '\\' {
					i++
				}
			}
		case '(', '[', '{':
			depth++
		case ')', ']':
			depth--
		case '}':
			if depth--; depth == -1 {
				return i
			}
		case ',':
			if depth == 0 {
				return i
			}
		}
	}
	return len(s)
}
