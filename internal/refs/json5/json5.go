// Package json5 holds what the readers of JSON and JSON5 share: the escapes in
// strings, and how a message spells the path of a value.
package json5

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// WordLen returns the length of the identifier that s starts with.
func WordLen(s string) int {
	for i, r := range s {
		if !unicode.IsLetter(r) && r != '_' && r != '$' && (i == 0 || !unicode.IsDigit(r)) {
			return i
		}
	}
	return len(s)
}

// AppendIndex extends a path, such as root.children, to an element of an array: root.children[2].
func AppendIndex(path []byte, index int) []byte {
	return append(strconv.AppendInt(append(path, '['), int64(index), 10), ']')
}

// AppendKey extends a path to a member of an object: root.name, or root["a.b"] if the key is not an identifier.
func AppendKey(path []byte, key string) []byte {
	switch {
	case key == "" || WordLen(key) < len(key):
		return append(strconv.AppendQuote(append(path, '['), key), ']')
	case len(path) > 0:
		path = append(path, '.')
	}
	return append(path, key...)
}

// EscapeLen returns the length of the escape that s starts with, backslash included, or 0 if it is broken.
func EscapeLen(s string) int {
	_, size := readEscape(s)
	return size
}

// continuation is what a backslash before a line end stands for: nothing.
const continuation = -1

// readEscape decodes the escape that s starts with. Its size is 0 if it is broken.
func readEscape(s string) (r rune, size int) {
	if strings.HasPrefix(s, "\\\r\n") {
		return continuation, 3
	}
	r, size = utf8.DecodeRuneInString(s[1:])
	if size == 0 {
		return 0, 0
	}
	switch r {
	case 'u':
		return readHex(s, 4)
	case 'x':
		return readHex(s, 2)
	case '\n', '\r', '\u2028', '\u2029':
		r = continuation
	default:
		if i := strings.IndexRune("bfnrtv0", r); i >= 0 {
			r = rune("\b\f\n\r\t\v\x00"[i])
		}
	}
	return r, 1 + size
}

func readHex(s string, digits int) (r rune, size int) {
	if size = 2 + digits; len(s) >= size {
		if code, err := strconv.ParseUint(s[2:size], 16, 16); err == nil {
			return rune(code), size
		}
	}
	return 0, 0
}

// Unescape decodes the text between a string's quotes. A broken \u or \x escape stays as it is.
func Unescape(s string) string {
	var out strings.Builder
	for {
		i := strings.IndexByte(s, '\\')
		if i < 0 {
			return out.String() + s
		}
		out.WriteString(s[:i])
		r, size := readEscape(s[i:])
		if size == 0 {
			r, size = '\\', 1
		}
		s = s[i+size:]
		if utf16.IsSurrogate(r) && strings.HasPrefix(s, `\u`) {
			low, size := readEscape(s)
			if pair := utf16.DecodeRune(r, low); pair != unicode.ReplacementChar {
				r, s = pair, s[size:]
			}
		}
		if r != continuation {
			out.WriteRune(r)
		}
	}
}
