package lua54

import (
	"math"
	"slices"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// maxString bounds the result of string.rep, since Go cannot recover from a failed allocation.
const maxString = 1 << 30

var stringFunctions = functions{
	"byte": stringByte, "char": stringChar, "format": format, "gmatch": gmatch, "gsub": gsub, "rep": repeat,
	"find":  func(state *glua.LState) int { return find(state, true) },
	"match": func(state *glua.LState) int { return find(state, false) },
	"len":   func(state *glua.LState) int { return Return(state, glua.LNumber(len(CheckString(state, 1)))) },
	"lower": editBytes(func(text []byte) { changeCase(text, isUpper) }),
	"upper": editBytes(func(text []byte) { changeCase(text, isLower) }),
	"sub": func(state *glua.LState) int {
		text := substring(CheckString(state, 1), checkInt(state, 2), optional(state, 3, checkInt, -1))
		return Return(state, glua.LString(text))
	},
	"reverse": editBytes(slices.Reverse[[]byte]),
	"dump":    refuse("string.dump"), "pack": refuse("string.pack"),
	"packsize": refuse("string.packsize"), "unpack": refuse("string.unpack"),
}

// setStringMetatable gives strings their methods, and the arithmetic that converts them to numbers.
// Without the latter gopher-lua converts as Go does, for which "010" is 8.
func setStringMetatable(state *glua.LState, library *glua.LTable) {
	metatable := state.CreateTable(0, 8)
	metatable.RawSetString("__index", library)
	library.RawSetString("__index", glua.LNil) // gopher-lua uses the library itself as the metatable
	for name, operation := range map[string]func(a, b float64) float64{
		"add": func(a, b float64) float64 { return a + b },
		"sub": func(a, b float64) float64 { return a - b },
		"mul": func(a, b float64) float64 { return a * b },
		"div": func(a, b float64) float64 { return a / b },
		"unm": func(a, _ float64) float64 { return -a },
		"mod": flooredModulo, "pow": math.Pow,
	} {
		metatable.RawSetString("__"+name, state.NewFunction(func(state *glua.LState) int {
			a, b := state.Get(1), state.Get(-1)
			x, aIsNumber := asNumber(a)
			if y, bIsNumber := asNumber(b); aIsNumber && bIsNumber {
				return Return(state, glua.LNumber(operation(x, y)))
			}
			if method := state.GetMetaField(b, "__"+name); method != glua.LNil && b.Type() != glua.LTString {
				return Return(state, call(state, method, a, b))
			}
			return raise(state, "attempt to %s a '%s' with a '%s'", name, a.Type(), b.Type())
		}))
	}
	state.SetMetatable(glua.LString(""), metatable)
}

func flooredModulo(a, b float64) float64 {
	remainder := math.Mod(a, b)
	if remainder != 0 && (remainder < 0) != (b < 0) {
		remainder += b
	}
	return remainder
}

func editBytes(edit func([]byte)) glua.LGFunction {
	return func(state *glua.LState) int {
		text := []byte(CheckString(state, 1))
		edit(text)
		return Return(state, glua.LString(text))
	}
}

// changeCase flips the case of the ASCII letters that selects chooses.
func changeCase(text []byte, selects func(byte) bool) {
	for i, c := range text {
		if selects(c) {
			text[i] ^= 'a' - 'A'
		}
	}
}

// fromStart turns a position that counts from the end of text, if negative, into one that counts from 1.
func fromStart(text string, position int) int {
	if position < 0 {
		return max(0, len(text)+position+1)
	}
	return position
}

func substring(text string, first, last int) string {
	first, last = max(1, fromStart(text, first)), min(len(text), fromStart(text, last))
	if first > last {
		return ""
	}
	return text[first-1 : last]
}

func stringByte(state *glua.LState) int {
	first := optional(state, 2, checkInt, 1)
	text := substring(CheckString(state, 1), first, optional(state, 3, checkInt, first))
	for _, c := range []byte(text) {
		state.Push(glua.LNumber(c))
	}
	return len(text)
}

func stringChar(state *glua.LState) int {
	text := make([]byte, state.GetTop())
	for i := range text {
		code := checkInt(state, i+1)
		if code < 0 || code > math.MaxUint8 {
			state.ArgError(i+1, "value out of range")
		}
		text[i] = byte(code)
	}
	return Return(state, glua.LString(text))
}

func repeat(state *glua.LState) int {
	text, count, separator := CheckString(state, 1), checkInt(state, 2), optional(state, 3, CheckString, "")
	if count <= 0 {
		return Return(state, glua.LString(""))
	}
	if len(text)+len(separator) > maxString/count {
		raise(state, "resulting string too large")
	}
	return Return(state, glua.LString(strings.Repeat(separator+text, count)[len(separator):]))
}

// find is string.find if withPosition is set, and string.match if not.
func find(state *glua.LState, withPosition bool) int {
	m := newMatcher(state)
	start := max(1, fromStart(m.text, optional(state, 3, checkInt, 1))) - 1
	if start > len(m.text) {
		return Return(state, glua.LNil)
	}
	if withPosition && (state.ToBool(4) || !strings.ContainsAny(m.pattern, "^$*+?.([%-")) {
		offset := strings.Index(m.text[start:], m.pattern)
		if offset < 0 {
			return Return(state, glua.LNil)
		}
		return Return(state, glua.LNumber(start+offset+1), glua.LNumber(start+offset+len(m.pattern)))
	}
	m.takeAnchor()
	switch {
	case !m.search(start):
		return Return(state, glua.LNil)
	case withPosition:
		return Return(state, glua.LNumber(m.start+1), glua.LNumber(m.end)) + Return(state, m.captured()...)
	}
	return Return(state, m.results()...)
}

func gmatch(state *glua.LState) int {
	m := newMatcher(state)
	start := max(1, fromStart(m.text, optional(state, 3, checkInt, 1))) - 1
	return Return(state, state.NewFunction(func(state *glua.LState) int {
		if m.state = state; !m.search(start) {
			return 0
		}
		start = m.end
		return Return(state, m.results()...)
	}))
}

func gsub(state *glua.LState) int {
	m := newMatcher(state)
	state.CheckTypes(3, glua.LTString, glua.LTNumber, glua.LTTable, glua.LTFunction)
	limit := optional(state, 4, checkInt, math.MaxInt)
	if m.takeAnchor(); m.anchored {
		limit = min(limit, 1)
	}
	var out strings.Builder
	count, copied := 0, 0
	for ; count < limit && m.search(copied); count++ {
		out.WriteString(m.text[copied:m.start])
		out.WriteString(replacement(m, state.Get(3)))
		copied = m.end
	}
	return Return(state, glua.LString(out.String()+m.text[copied:]), glua.LNumber(count))
}

// replacement returns what gsub puts in the place of a match.
func replacement(m *matcher, with glua.LValue) string {
	if template, ok := asString(with); ok {
		return expand(m, template)
	}
	var value glua.LValue
	if with.Type() == glua.LTTable {
		value = m.state.GetTable(with, m.results()[0])
	} else {
		value = call(m.state, with, m.results()...)
	}
	if glua.LVIsFalse(value) {
		return m.text[m.start:m.end]
	}
	text, ok := asString(value)
	if !ok {
		raise(m.state, "invalid replacement value (a %s)", value.Type())
	}
	return text
}

// expand fills in %0 to %9 and %%.
func expand(m *matcher, template string) string {
	var out strings.Builder
	for {
		plain, rest, found := strings.Cut(template, "%")
		out.WriteString(plain)
		switch {
		case !found:
			return out.String()
		case rest == "" || rest[0] != '%' && !isDigit(rest[0]):
			raise(m.state, "invalid use of '%%' in replacement string")
		case rest[0] == '%':
			out.WriteByte('%')
		case rest[0] == '0':
			out.WriteString(m.text[m.start:m.end])
		case int(rest[0]-'0') > max(1, len(m.captures)):
			raise(m.state, "invalid capture index %%%c in replacement string", rest[0])
		default:
			text, _ := asString(m.results()[rest[0]-'1'])
			out.WriteString(text)
		}
		template = rest[1:]
	}
}
