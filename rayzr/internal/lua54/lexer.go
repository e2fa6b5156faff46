package lua54

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	lineBreaks  = strings.NewReplacer("\r\n", "\n", "\n\r", "\n", "\r", "\n")
	longBracket = regexp.MustCompile(`^\[=*\[`)
	word        = regexp.MustCompile(`^[A-Za-z_]\w*`)
	// A numeral takes in the letters that follow it, so that 3x is malformed and not two tokens.
	numeral   = regexp.MustCompile(`^(0[xX]([pP][+-]|[\w.])*|\.?\d([eE][+-]|[\w.])*)`)
	symbol    = regexp.MustCompile(`^(\.\.\.?|[=~<>]=|::|//|<<|>>|<\s*(const|close)\s*>|[[:punct:]])`)
	escape    = regexp.MustCompile(`^\\([abfnrtv\\"'\n]|z[\s\v]*|x[[:xdigit:]]{2}|\d{1,3}|u\{[[:xdigit:]]+\})`)
	only54    = regexp.MustCompile(`^(//|<<|>>|[&|~]|<.+>)$`)
	escapedAs = map[byte]byte{'a': '\a', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v'}
)

// floatZero is the literal that a float zero is translated to. Unlike the integer 0, it has a sign when negated.
const floatZero = "0.0"

// A lexer translates Lua 5.4 source text, token by token, into text that gopher-lua's scanner reads with the
// same meaning and on the same lines. That scanner misreads escapes, hexadecimal floats and leading zeros.
type lexer struct {
	rest    string // the source that is not yet read
	line    int    // where rest begins
	out     strings.Builder
	outLine int // where out ends
}

// translate returns source in the tokens of gopher-lua. It panics with a [syntaxError].
func translate(source string) string {
	l := &lexer{rest: lineBreaks.Replace(source), line: 1, outLine: 1}
	previous := ""
	for l.skipSpace(); l.rest != ""; l.skipSpace() {
		line := l.line
		token := l.token()
		if previous != ")" || token != "(" { // gopher-lua refuses a line break between these
			l.out.WriteString(strings.Repeat("\n", line-l.outLine))
			l.outLine = line
		}
		l.out.WriteString(token + " ")
		previous = token
	}
	return l.out.String()
}

func (l *lexer) fail(format string, args ...any) {
	panic(syntaxError{l.line, fmt.Sprintf(format, args...)})
}

// take consumes n bytes.
func (l *lexer) take(n int) string {
	text := l.rest[:n]
	l.rest, l.line = l.rest[n:], l.line+strings.Count(text, "\n")
	return text
}

// match consumes what pattern matches, if anything.
func (l *lexer) match(pattern *regexp.Regexp) string { return l.take(len(pattern.FindString(l.rest))) }

// skipSpace consumes white space and comments.
func (l *lexer) skipSpace() {
	for {
		l.take(len(l.rest) - len(strings.TrimLeft(l.rest, spaces)))
		if !strings.HasPrefix(l.rest, "--") {
			return
		}
		l.take(2)
		if opening := l.match(longBracket); opening != "" {
			l.longString(opening)
		} else {
			comment, _, _ := strings.Cut(l.rest, "\n")
			l.take(len(comment))
		}
	}
}

// token consumes a token and returns its translation.
func (l *lexer) token() string {
	if name := l.match(word); name == "break" {
		return "do break end" // Lua 5.1 has it only at the end of a block
	} else if name != "" {
		return name
	}
	if text := l.match(numeral); text != "" {
		return l.number(text)
	}
	if opening := l.match(longBracket); opening != "" {
		return quote(strings.TrimPrefix(l.longString(opening), "\n"))
	}
	text := l.match(symbol)
	switch {
	case text == `"` || text == "'":
		return quote(l.shortString(text))
	case text == "":
		l.fail("unexpected symbol near %+q", l.rest[:1])
	case only54.MatchString(text):
		l.fail("%s", unsupported("'"+text+"'"))
	}
	return text
}

func (l *lexer) number(text string) string {
	if n, ok := parseInteger(text); ok {
		if x := float64(n); !isInteger(x) || int64(x) != n {
			l.fail("%s", unsupported("an integer beyond 2^53, such as "+text+","))
		}
		if n < 0 {
			return fmt.Sprintf("(%d)", n)
		}
		return strconv.FormatInt(n, 10)
	}
	x, ok := ParseNumber(text)
	switch {
	case !ok:
		l.fail("malformed number near '%s'", text)
	case x == 0:
		return floatZero
	case math.IsInf(x, 1):
		return "(1/0)"
	}
	return strconv.FormatFloat(x, 'e', -1, 64)
}

// longString consumes the rest of a long string or comment, and returns its content.
func (l *lexer) longString(opening string) string {
	closing := strings.ReplaceAll(opening, "[", "]")
	content, _, found := strings.Cut(l.rest, closing)
	if !found {
		l.fail("unfinished long string or comment")
	}
	l.take(len(content) + len(closing))
	return content
}

// shortString consumes the rest of a quoted string, and returns its value.
func (l *lexer) shortString(delimiter string) string {
	var value []byte
	for {
		end := strings.IndexAny(l.rest, delimiter+"\\\n")
		if end < 0 || l.rest[end] == '\n' {
			l.fail("unfinished string")
		}
		value = append(value, l.take(end)...)
		if l.rest[0] != '\\' {
			l.take(1)
			return string(value)
		}
		value = l.appendEscape(value)
	}
}

func (l *lexer) appendEscape(value []byte) []byte {
	text := l.match(escape)
	if text == "" {
		l.fail("invalid escape sequence '%s'", l.rest[:min(2, len(l.rest))])
	}
	code := func(digits string, base, bits int) uint64 {
		n, err := strconv.ParseUint(digits, base, bits)
		if err != nil {
			l.fail("escape sequence '%s' is too large", text)
		}
		return n
	}
	switch c := text[1]; {
	case c == 'z':
		return value
	case c == 'x':
		return append(value, byte(code(text[2:], 16, 8)))
	case c == 'u':
		return appendUTF8(value, uint32(code(text[3:len(text)-1], 16, 31)))
	case isDigit(c):
		return append(value, byte(code(text[1:], 10, 8)))
	case escapedAs[c] != 0:
		return append(value, escapedAs[c])
	}
	return append(value, text[1])
}

var quoted = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)

// quote returns a string literal on one line.
func quote(value string) string { return `"` + quoted.Replace(value) + `"` }
