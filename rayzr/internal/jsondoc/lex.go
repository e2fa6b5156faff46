package jsondoc

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gamepak/gamepak/internal/refs/json5"
)

// skipSpace returns the offset of the first byte from i on that is neither space nor comment.
func skipSpace(s string, i int) int {
	for i < len(s) {
		switch c := s[i]; {
		case c == ' ':
			for i++; len(s)-i >= 8 && s[i:i+8] == "        "; {
				i += 8
			}
		case '\t' <= c && c <= '\r':
			i++
		case c == '/' || c >= utf8.RuneSelf:
			n := rareSpaceLen(s[i:])
			if n == 0 {
				return i
			}
			i += n
		default:
			return i
		}
	}
	return i
}

// rareSpaceLen measures a comment, less its line end, or a space outside ASCII.
func rareSpaceLen(s string) int {
	if strings.HasPrefix(s, "//") {
		if end := strings.IndexAny(s, "\r\n"); end >= 0 {
			return end
		}
		return len(s)
	}
	if strings.HasPrefix(s, "/*") {
		if end := strings.Index(s[2:], "*/"); end >= 0 {
			return end + 4
		}
		return 0
	}
	if r, n := utf8.DecodeRuneInString(s); unicode.IsSpace(r) || r == '\ufeff' {
		return n
	}
	return 0
}

// numberLen measures the number that s starts with.
func numberLen(s string) int {
	start := skipSign(s, 0)
	rest := s[start:]
	switch {
	case strings.HasPrefix(rest, "Infinity"):
		return start + len("Infinity")
	case strings.HasPrefix(rest, "NaN"):
		return start + len("NaN")
	case len(rest) > 2 && rest[0] == '0' && (rest[1] == 'x' || rest[1] == 'X'):
		if after := strings.TrimLeft(rest[2:], "0123456789abcdefABCDEF"); len(after) < len(rest)-2 {
			return len(s) - len(after)
		}
	}
	end := skipDigits(s, start)
	if end < len(s) && s[end] == '.' {
		end = skipDigits(s, end+1)
	}
	if end == start || s[start:end] == "." {
		return 0
	}
	if end < len(s) && (s[end] == 'e' || s[end] == 'E') {
		if digits := skipSign(s, end+1); skipDigits(s, digits) > digits {
			return skipDigits(s, digits)
		}
	}
	return end
}

// shortDecimal reads the usual number, such as -12.5, faster than strconv. With at most
// 15 digits both sides of the division are exact, so the result is rounded correctly.
func shortDecimal(s string) (f float64, ok bool) {
	digits, negative := strings.CutPrefix(s, "-")
	if len(digits) > 15 {
		return 0, false
	}
	whole, scale, step := int64(0), int64(1), int64(1)
	for _, c := range []byte(digits) {
		switch {
		case '0' <= c && c <= '9':
			whole, scale = whole*10+int64(c-'0'), scale*step
		case c == '.':
			step = 10
		default:
			return 0, false
		}
	}
	if f = float64(whole) / float64(scale); negative {
		f = -f
	}
	return f, true
}

func skipSign(s string, i int) int {
	if i < len(s) && (s[i] == '-' || s[i] == '+') {
		return i + 1
	}
	return i
}

func skipDigits(s string, i int) int {
	for i < len(s) && '0' <= s[i] && s[i] <= '9' {
		i++
	}
	return i
}

var (
	errOpenString = errors.New("this string is not closed on its line")
	errBadEscape  = errors.New(`this string has a broken \u or \x escape; in a path, write / or \\ for each backslash`)
)

// stringLen measures the quoted string that s starts with.
func stringLen(s string) (n int, escaped bool, err error) {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case s[0]:
			return i + 1, escaped, nil
		case '\n', '\r':
			return 0, false, errOpenString
		case '\\':
			size := json5.EscapeLen(s[i:])
			if size == 0 {
				return 0, false, errBadEscape
			}
			i, escaped = i+size-1, true
		}
	}
	return 0, false, errOpenString
}
