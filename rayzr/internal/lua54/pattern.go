package lua54

import (
	"slices"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// Lua's limits on a pattern.
const (
	maxCaptures   = 32
	maxMatchDepth = 200
)

// The ends of captures that hold no text.
const (
	unfinished = -1
	positional = -2 // "()"
)

type capture struct{ start, end int }

// A matcher searches a text for a Lua pattern by backtracking. A malformed pattern raises an error in state.
type matcher struct {
	state         *glua.LState
	text, pattern string
	anchored      bool
	start, end    int // of the last match; end is -1 before the first
	captures      []capture
	depth         int
}

// newMatcher takes the text and the pattern from arguments 1 and 2.
func newMatcher(state *glua.LState) *matcher {
	return &matcher{state: state, text: CheckString(state, 1), pattern: CheckString(state, 2), end: -1}
}

// takeAnchor gives a leading "^" its meaning, which it does not have in gmatch.
func (m *matcher) takeAnchor() { m.pattern, m.anchored = strings.CutPrefix(m.pattern, "^") }

// search finds the first match at or after from that does not end where the last one did.
func (m *matcher) search(from int) bool {
	for start := from; start <= len(m.text) && (start == from || !m.anchored); start++ {
		m.captures, m.depth = m.captures[:0], 0
		if end := m.match(start, m.pattern); end >= 0 && end != m.end {
			m.start, m.end = start, end
			return true
		}
	}
	return false
}

// captured returns the captures of the last match.
func (m *matcher) captured() (values []glua.LValue) {
	for _, c := range m.captures {
		switch c.end {
		case unfinished:
			raise(m.state, "unfinished capture")
		case positional:
			values = append(values, glua.LNumber(c.start+1))
		default:
			values = append(values, glua.LString(m.text[c.start:c.end]))
		}
	}
	return values
}

// results returns the captures of the last match, or the whole match if there are none.
func (m *matcher) results() []glua.LValue {
	if len(m.captures) == 0 {
		return []glua.LValue{glua.LString(m.text[m.start:m.end])}
	}
	return m.captured()
}

// match returns where a match of pattern that starts at i ends, or -1.
func (m *matcher) match(i int, pattern string) int {
	if m.depth++; m.depth > maxMatchDepth {
		raise(m.state, "pattern too complex")
	}
	defer func() { m.depth-- }()
	for i >= 0 && pattern != "" {
		switch {
		case pattern == "$" && i < len(m.text):
			return -1
		case pattern == "$":
			return i
		case strings.HasPrefix(pattern, "()"):
			return m.openCapture(capture{i, positional}, pattern[2:])
		case pattern[0] == '(':
			return m.openCapture(capture{i, unfinished}, pattern[1:])
		case pattern[0] == ')':
			return m.closeCapture(i, pattern[1:])
		case strings.HasPrefix(pattern, "%b"):
			i, pattern = m.balanced(i, pattern[2:])
		case strings.HasPrefix(pattern, "%f"):
			i, pattern = m.frontier(i, pattern[2:])
		case pattern[0] == '%' && len(pattern) > 1 && isDigit(pattern[1]):
			i, pattern = m.backReference(i, int(pattern[1]-'0')), pattern[2:]
		default:
			class, rest := m.cutClass(pattern)
			matches := i < len(m.text) && inClass(m.text[i], class)
			switch repeated := rest != "" && strings.IndexByte("?*+-", rest[0]) >= 0; {
			case repeated && matches:
				return m.repetition(i, class, rest[0], rest[1:])
			case repeated && rest[0] != '+':
				pattern = rest[1:]
			case matches:
				i, pattern = i+1, rest
			default:
				return -1
			}
		}
	}
	return i
}

// repetition matches a class that is followed by a quantifier, and then the rest of the pattern.
// The class is known to match at i.
func (m *matcher) repetition(i int, class string, quantifier byte, rest string) int {
	if quantifier == '-' {
		for ; ; i++ {
			if end := m.match(i, rest); end >= 0 || i == len(m.text) || !inClass(m.text[i], class) {
				return end
			}
		}
	}
	longest := i + 1
	for quantifier != '?' && longest < len(m.text) && inClass(m.text[longest], class) {
		longest++
	}
	if quantifier == '+' {
		i++
	}
	for ; longest >= i; longest-- {
		if end := m.match(longest, rest); end >= 0 {
			return end
		}
	}
	return -1
}

func (m *matcher) openCapture(c capture, rest string) int {
	if len(m.captures) == maxCaptures {
		raise(m.state, "too many captures")
	}
	m.captures = append(m.captures, c)
	end := m.match(c.start, rest)
	if end < 0 {
		m.captures = m.captures[:len(m.captures)-1]
	}
	return end
}

func (m *matcher) closeCapture(i int, rest string) int {
	for n, c := range slices.Backward(m.captures) {
		if c.end == unfinished {
			m.captures[n].end = i
			end := m.match(i, rest)
			if end < 0 {
				m.captures[n].end = unfinished
			}
			return end
		}
	}
	return raise(m.state, "invalid pattern capture")
}

// balanced matches %bxy. pattern begins at x.
func (m *matcher) balanced(i int, pattern string) (end int, rest string) {
	if len(pattern) < 2 {
		raise(m.state, "malformed pattern (missing arguments to '%%b')")
	}
	if !strings.HasPrefix(m.text[i:], pattern[:1]) {
		return -1, ""
	}
	for open := 1; i+1 < len(m.text); i++ {
		switch m.text[i+1] {
		case pattern[1]:
			if open--; open == 0 {
				return i + 2, pattern[2:]
			}
		case pattern[0]:
			open++
		}
	}
	return -1, ""
}

// frontier matches %f[set]. pattern begins at the set. A zero byte stands before and after the text.
func (m *matcher) frontier(i int, pattern string) (end int, rest string) {
	if !strings.HasPrefix(pattern, "[") {
		raise(m.state, "missing '[' after '%%f' in pattern")
	}
	set, rest := m.cutClass(pattern)
	var before, after byte
	if i > 0 {
		before = m.text[i-1]
	}
	if i < len(m.text) {
		after = m.text[i]
	}
	if inClass(before, set) || !inClass(after, set) {
		return -1, ""
	}
	return i, rest
}

// backReference matches the text of capture n again.
func (m *matcher) backReference(i, n int) int {
	if n < 1 || n > len(m.captures) || m.captures[n-1].end == unfinished {
		raise(m.state, "invalid capture index %%%d", n)
	}
	if c := m.captures[n-1]; c.end != positional && strings.HasPrefix(m.text[i:], m.text[c.start:c.end]) {
		return i + c.end - c.start
	}
	return -1
}

// cutClass splits off the first item of a pattern: a byte, an escape or a set in brackets.
func (m *matcher) cutClass(pattern string) (class, rest string) {
	switch {
	case pattern == "%":
		raise(m.state, "malformed pattern (ends with '%%')")
	case pattern[0] == '%':
		return pattern[:2], pattern[2:]
	case pattern[0] != '[':
		return pattern[:1], pattern[1:]
	}
	first := len(pattern) - len(strings.TrimPrefix(pattern[1:], "^")) // a "]" here is a member
	for i := first; i < len(pattern); i++ {
		if pattern[i] == '%' {
			i++
		} else if pattern[i] == ']' && i > first {
			return pattern[:i+1], pattern[i+1:]
		}
	}
	raise(m.state, "malformed pattern (missing ']')")
	return "", ""
}

func inClass(c byte, class string) bool {
	switch class[0] {
	case '.':
		return true
	case '%':
		return inEscape(c, class[1])
	case '[':
		set, negated := strings.CutPrefix(class[1:len(class)-1], "^")
		return inSet(c, set) != negated
	}
	return c == class[0]
}

func inSet(c byte, set string) (found bool) {
	for set != "" && !found {
		switch {
		case set[0] == '%' && len(set) > 1:
			found, set = inEscape(c, set[1]), set[2:]
		case len(set) > 2 && set[1] == '-':
			found, set = set[0] <= c && c <= set[2], set[3:]
		default:
			found, set = set[0] == c, set[1:]
		}
	}
	return found
}

// inEscape reports whether c matches "%" followed by letter.
func inEscape(c, letter byte) bool {
	var in bool
	switch letter | ('a' - 'A') {
	case 'a':
		in = isLetter(c)
	case 'c':
		in = isControl(c)
	case 'd':
		in = isDigit(c)
	case 'g':
		in = isGraphic(c)
	case 'l':
		in = isLower(c)
	case 'p':
		in = isGraphic(c) && !isLetter(c) && !isDigit(c)
	case 's':
		in = strings.IndexByte(spaces, c) >= 0
	case 'u':
		in = isUpper(c)
	case 'w':
		in = isLetter(c) || isDigit(c)
	case 'x':
		in = isDigit(c) || 'a' <= c && c <= 'f' || 'A' <= c && c <= 'F'
	case 'z':
		in = c == 0
	default:
		return c == letter
	}
	return in != isUpper(letter)
}

// The classes of C's default locale.

func isDigit(c byte) bool   { return '0' <= c && c <= '9' }
func isLower(c byte) bool   { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool   { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool  { return isLower(c) || isUpper(c) }
func isControl(c byte) bool { return c < ' ' || c == 0x7f }
func isGraphic(c byte) bool { return ' ' < c && c < 0x7f }
