// Package lex splits the text formats of game projects into tokens: enough of
// each language to tell strings from comments and to match brackets.
//
// Begin with [New]. A lexer accepts any bytes and takes time linear in them.
package lex

import "strings"

// Dialect is a language's rules for comments and strings.
type Dialect uint8

// The dialects.
const (
	JSON Dialect = iota // with comments and single quotes; shader languages fit too
	RON                 // BSN too
	Rhai
	Lua
)

// Kind classifies a token.
type Kind uint8

// The kinds of token.
const (
	EOF      Kind = iota
	Word          // a name, a keyword or a run of digits
	Punct         // one byte, or "::" or ".."
	String        // with its quotes
	Unclosed      // a string or comment that never ends
)

// Token is one token. Its Text is a slice of the source.
type Token struct {
	Text  string
	Start int // byte offset
	Line  int // of the first byte, from 1
	Kind  Kind
}

// End returns the offset just past the token.
func (t Token) End() int { return t.Start + len(t.Text) }

// Lexer yields the tokens of one text, without spaces and comments.
type Lexer struct {
	src     string
	pos     int
	line    int
	dialect Dialect
}

// New returns a lexer at the start of src.
func New(src string, d Dialect) *Lexer { return &Lexer{src: src, line: 1, dialect: d} }

// Next returns the next token, and EOF tokens after the last.
func (l *Lexer) Next() Token {
	for l.pos < len(l.src) {
		rest := l.src[l.pos:]
		switch classOf[rest[0]] {
		case newline:
			l.line++
			l.pos++
		case space:
			l.pos++
		case mark:
			return l.take(Punct, 1)
		case doubling:
			if len(rest) > 1 && rest[1] == rest[0] {
				return l.take(Punct, 2)
			}
			return l.take(Punct, 1)
		case letter:
			return l.take(Word, wordLen(rest))
		default:
			n, closed := l.comment(rest)
			if n == 0 {
				return l.ambiguous(rest)
			}
			if t := l.takeLines(Unclosed, n); !closed {
				return t
			}
		}
	}
	return l.take(EOF, 0)
}

// ambiguous reads a token whose first byte does not tell its kind.
func (l *Lexer) ambiguous(rest string) Token {
	switch n, closed := l.quoted(rest); {
	case closed:
		return l.takeLines(String, n)
	case n > 0:
		return l.takeLines(Unclosed, n)
	case inWord[rest[0]]:
		return l.take(Word, wordLen(rest))
	}
	return l.take(Punct, 1)
}

func (l *Lexer) take(k Kind, n int) Token {
	l.pos += n
	return Token{Text: l.src[l.pos-n : l.pos], Start: l.pos - n, Line: l.line, Kind: k}
}

// takeLines is take for a token that may hold line breaks.
func (l *Lexer) takeLines(k Kind, n int) Token {
	t := l.take(k, n)
	l.line += strings.Count(t.Text, "\n")
	return t
}

// The classes of a token's first byte. Most give the token's kind in every dialect.
const (
	mark     = iota
	doubling // a mark that is one token with a second of its kind
	letter
	space
	newline
	ambiguous
)

var classOf = func() (table [256]uint8) {
	for c := range table {
		switch {
		case c == '\n':
			table[c] = newline
		case strings.IndexByte(" \t\r\f\v", byte(c)) >= 0:
			table[c] = space
		case strings.IndexByte("\"'`[r#/-", byte(c)) >= 0:
			table[c] = ambiguous
		case c == ':' || c == '.':
			table[c] = doubling
		case inWord[c]:
			table[c] = letter
		}
	}
	return table
}()

var inWord = func() (table [256]bool) {
	for c := range table {
		table[c] = c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
	}
	return table
}()

func wordLen(s string) int {
	n := 0
	for n < len(s) && inWord[s[n]] {
		n++
	}
	return n
}

// comment returns the length of the comment that starts s, or 0.
func (l *Lexer) comment(s string) (n int, closed bool) {
	switch {
	case s[0] != '/' && s[0] != '-':
		return 0, false
	case l.dialect == Lua && strings.HasPrefix(s, "--"):
		if open := longBracket(s[2:]); open > 0 {
			return through(s, 2+open, longCloser(open))
		}
		return lineLen(s), true
	case l.dialect != Lua && strings.HasPrefix(s, "//"):
		return lineLen(s), true
	case l.dialect == JSON && strings.HasPrefix(s, "/*"):
		return through(s, 2, "*/")
	case l.dialect != Lua && strings.HasPrefix(s, "/*"):
		return nestedComment(s)
	}
	return 0, false
}

// lineLen returns the length of the first line of s, without its ending.
func lineLen(s string) int {
	if n := strings.IndexAny(s, "\r\n"); n >= 0 {
		return n
	}
	return len(s)
}

// through returns the length of s through the first closer at or after from.
func through(s string, from int, closer string) (n int, closed bool) {
	i := strings.Index(s[from:], closer)
	if i < 0 {
		return len(s), false
	}
	return from + i + len(closer), true
}

func nestedComment(s string) (n int, closed bool) {
	depth := 0
	for i := 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			i++
			if depth == 0 {
				return i + 1, true
			}
		}
	}
	return len(s), false
}
