package lua54

import (
	"math"
	"math/bits"
	"slices"
	"unicode/utf8"

	glua "github.com/yuin/gopher-lua"
)

func openUTF8(state *glua.LState) {
	library := state.RegisterModule("utf8", functions{
		"char": utf8Char, "codepoint": utf8CodePoint, "codes": utf8Codes, "len": utf8Length, "offset": utf8Offset,
	})
	state.SetField(library, "charpattern", glua.LString("[\x00-\x7F\xC2-\xFD][\x80-\xBF]*"))
}

// appendUTF8 encodes any value below 2^31, as Lua does. Go's encoder takes only valid code points.
func appendUTF8(out []byte, code uint32) []byte {
	if code < utf8.RuneSelf {
		return append(out, byte(code))
	}
	start := len(out)
	room := uint32(0x3f) // for the bits of the first byte
	for ; code > room; code, room = code>>6, room>>1 {
		out = append(out, 0x80|byte(code&0x3f))
	}
	out = append(out, byte(^room<<1|code))
	slices.Reverse(out[start:])
	return out
}

// decodeUTF8 returns the first code of text and its size, which is 0 if it is invalid.
// If lax is set, it accepts all that appendUTF8 writes.
func decodeUTF8(text string, lax bool) (code uint32, size int) {
	if text[0] < utf8.RuneSelf {
		return uint32(text[0]), 1
	}
	size = bits.LeadingZeros8(^text[0])
	if size > min(6, len(text)) {
		return 0, 0
	}
	code = uint32(text[0] & (0x7f >> size))
	for _, c := range []byte(text[1:size]) {
		code = code<<6 | uint32(c&0x3f)
	}
	if string(appendUTF8(nil, code)) != text[:size] || !lax && !utf8.ValidRune(rune(code)) {
		return 0, 0
	}
	return code, size
}

// continuesAt reports whether the byte at offset i of text is inside a character.
func continuesAt(text string, i int) bool { return i < len(text) && !utf8.RuneStart(text[i]) }

func utf8Char(state *glua.LState) int {
	var text []byte
	for n := 1; n <= state.GetTop(); n++ {
		code := CheckInteger(state, n)
		if code < 0 || code > math.MaxInt32 {
			state.ArgError(n, "value out of range")
		}
		text = appendUTF8(text, uint32(code))
	}
	return Return(state, glua.LString(text))
}

// decodeRange visits the characters of text that start between two positions, which count from 1.
// It returns the position of the first invalid one, or 0. Argument 4 says whether to be lax.
func decodeRange(state *glua.LState, text string, first, last int, visit func(code uint32)) (invalid int) {
	if first < 1 {
		state.ArgError(2, "out of bounds")
	}
	if last > len(text) {
		state.ArgError(3, "out of bounds")
	}
	for lax := state.ToBool(4); first <= last; {
		code, size := decodeUTF8(text[first-1:], lax)
		if size == 0 {
			return first
		}
		visit(code)
		first += size
	}
	return 0
}

func utf8CodePoint(state *glua.LState) int {
	text := CheckString(state, 1)
	first := fromStart(text, optional(state, 2, checkInt, 1))
	last := fromStart(text, optional(state, 3, checkInt, first))
	var codes []glua.LValue
	if decodeRange(state, text, first, last, func(code uint32) { codes = append(codes, glua.LNumber(code)) }) > 0 {
		raise(state, "invalid UTF-8 code")
	}
	return Return(state, codes...)
}

func utf8Length(state *glua.LState) int {
	text, count := CheckString(state, 1), 0
	first, last := fromStart(text, optional(state, 2, checkInt, 1)), fromStart(text, optional(state, 3, checkInt, -1))
	if first > len(text)+1 {
		state.ArgError(2, "out of bounds")
	}
	if invalid := decodeRange(state, text, first, last, func(uint32) { count++ }); invalid > 0 {
		return Return(state, glua.LNil, glua.LNumber(invalid))
	}
	return Return(state, glua.LNumber(count))
}

func utf8Codes(state *glua.LState) int {
	lax := state.ToBool(2)
	iterator := state.NewFunction(func(state *glua.LState) int {
		text, i := CheckString(state, 1), checkInt(state, 2)
		for i > 0 && continuesAt(text, i) {
			i++
		}
		if i < 0 || i >= len(text) {
			return 0
		}
		code, size := decodeUTF8(text[i:], lax)
		if size == 0 || continuesAt(text, i+size) {
			raise(state, "invalid UTF-8 code")
		}
		return Return(state, glua.LNumber(i+1), glua.LNumber(code))
	})
	return Return(state, iterator, glua.LString(CheckString(state, 1)), glua.LNumber(0))
}

func utf8Offset(state *glua.LState) int {
	text, n, start := CheckString(state, 1), checkInt(state, 2), 1
	if n < 0 {
		start = len(text) + 1
	}
	i := fromStart(text, optional(state, 3, checkInt, start)) - 1
	if i < 0 || i > len(text) {
		state.ArgError(3, "position out of bounds")
	}
	if n != 0 && continuesAt(text, i) {
		raise(state, "initial position is a continuation byte")
	}
	step, characters := 1, n-1
	if n <= 0 {
		step, characters = -1, -n
	}
	for {
		for i > 0 && continuesAt(text, i) {
			i += step
		}
		if characters == 0 {
			return Return(state, glua.LNumber(i+1))
		}
		if i, characters = i+step, characters-1; i < 0 || i > len(text) {
			return Return(state, glua.LNil)
		}
	}
}
