package lex

import (
	"strconv"
	"strings"

	"github.com/gamepak/gamepak/internal/refs/json5"
)

// maxFence bounds the #s around a raw string and the =s in a long bracket.
const maxFence = 255

// quoted returns the length of the string that starts s, or 0.
func (l *Lexer) quoted(s string) (n int, closed bool) {
	switch c := s[0]; {
	case c == '"' || c == '\'':
		return l.escaped(s)
	case c == '`' && l.dialect == Rhai:
		return template(s)
	case c == '[' && l.dialect == Lua:
		if open := longBracket(s); open > 0 {
			return through(s, open, longCloser(open))
		}
	case c == 'r' && l.dialect == RON, c == '#' && l.dialect == Rhai:
		if open := rawOpener(s); open > 0 {
			return through(s, open, `"`+strings.TrimPrefix(s[:open-1], "r"))
		}
	}
	return 0, false
}

// escaped measures a string in which a backslash hides the next character.
// Where the language keeps strings on one line, a stray quote spoils only that line.
func (l *Lexer) escaped(s string) (n int, closed bool) {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case s[0]:
			return i + 1, true
		case '\\':
			i += l.hiddenLen(s[i+1:])
		case '\n':
			if l.dialect != RON {
				return i, false
			}
		}
	}
	return len(s), false
}

// hiddenLen returns how many bytes of s a backslash before it hides.
func (l *Lexer) hiddenLen(s string) int {
	switch {
	case strings.HasPrefix(s, "\r\n"):
		return 2
	case l.dialect == Lua && strings.HasPrefix(s, "z"):
		return len(s) - len(strings.TrimLeft(s[1:], " \t\r\n"))
	}
	return 1
}

// template measures a Rhai `...${code}...` string, whose code may hold others.
func template(s string) (n int, closed bool) {
	depth := 0
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == '`' && depth == 0:
			return i + 1, true
		case s[i] == '{' && (depth > 0 || s[i-1] == '$'):
			depth++
		case s[i] == '}' && depth > 0:
			depth--
		}
	}
	return len(s), false
}

// longBracket returns the length of the Lua opener, such as [==[, that starts s, or 0.
func longBracket(s string) int {
	if !strings.HasPrefix(s, "[") {
		return 0
	}
	return fence(s, '=', '[')
}

func longCloser(open int) string { return "]" + strings.Repeat("=", open-2) + "]" }

// rawOpener returns the length of the opener, such as r#" or ##", that starts s, or 0.
func rawOpener(s string) int { return fence(s, '#', '"') }

// fence returns the length of s's first byte, a run of fill and last, or 0 if last is not there.
func fence(s string, fill, last byte) int {
	n := 1
	for n < len(s) && n <= maxFence && s[n] == fill {
		n++
	}
	if n < len(s) && s[n] == last {
		return n + 1
	}
	return 0
}

// Value returns the text that a String token of this lexer stands for.
// Outside JSON, a backslash that starts no escape stays, as in a Windows path typed carelessly.
func (l *Lexer) Value(t Token) string {
	s := t.Text
	switch s[0] {
	case '[':
		open := longBracket(s)
		return strings.TrimPrefix(strings.TrimPrefix(s[open:len(s)-open], "\r"), "\n")
	case 'r':
		open := rawOpener(s)
		return s[open : len(s)-open+1]
	case '#':
		open := rawOpener(s)
		return s[open : len(s)-open]
	case '`':
		return s[1 : len(s)-1]
	}
	if l.dialect == JSON {
		return json5.Unescape(s[1 : len(s)-1])
	}
	return l.unescape(s[1 : len(s)-1])
}

func (l *Lexer) unescape(s string) string {
	before, rest, found := strings.Cut(s, `\`)
	if !found {
		return s
	}
	var b strings.Builder
	for found {
		text, n := l.escape(rest)
		b.WriteString(before)
		b.WriteString(text)
		before, rest, found = strings.Cut(rest[n:], `\`)
	}
	return b.String() + before
}

// escape decodes the escape whose backslash came just before s, and returns its length in s.
func (l *Lexer) escape(s string) (text string, n int) {
	if s == "" {
		return `\`, 0
	}
	if i := strings.IndexByte(`\/"'nrt`, s[0]); i >= 0 {
		return "\\/\"'\n\r\t"[i : i+1], 1
	}
	switch c := s[0]; {
	case c == '\r' || c == '\n' || c == 'z' && l.dialect == Lua:
		return "", l.hiddenLen(s)
	case c == 'x':
		if v, ok := hexAt(s, 1, 2); ok {
			return string([]byte{byte(v)}), 3
		}
	case c == 'u':
		if r, n := unicodeEscape(s); n > 0 {
			return string(r), n
		}
	case l.dialect == Lua:
		digits := s[:min(3, len(s))]
		n := len(digits) - len(strings.TrimLeft(digits, "0123456789"))
		if v, err := strconv.ParseUint(s[:n], 10, 8); err == nil {
			return string([]byte{byte(v)}), n
		}
	}
	return `\`, 0
}

// unicodeEscape decodes u{e9} or u00e9 at the start of s.
func unicodeEscape(s string) (r rune, n int) {
	if strings.HasPrefix(s, "u{") {
		end := strings.IndexByte(s[:min(len(s), len("u{00000000}"))], '}')
		if r, ok := hexAt(s, 2, end-2); ok {
			return r, end + 1
		}
		return 0, 0
	}
	r, ok := hexAt(s, 1, 4)
	if !ok {
		return 0, 0
	}
	return r, 5
}

func hexAt(s string, at, digits int) (rune, bool) {
	if digits <= 0 || at+digits > len(s) {
		return 0, false
	}
	v, err := strconv.ParseUint(s[at:at+digits], 16, 31)
	return rune(v), err == nil
}
