package lua54

import (
	"fmt"
	"math"

	glua "github.com/yuin/gopher-lua"
)

// ToString is Lua's tostring.
func ToString(state *glua.LState, v glua.LValue) string {
	if method := state.GetMetaField(v, "__tostring"); method != glua.LNil {
		text, ok := asString(call(state, method, v))
		if !ok {
			raise(state, "'__tostring' must return a string")
		}
		return text
	}
	if text, ok := asString(v); ok {
		return text
	}
	if name, ok := state.GetMetaField(v, "__name").(glua.LString); ok {
		return fmt.Sprintf("%s: %p", string(name), v)
	}
	return v.String()
}

// asString converts a string or a number.
func asString(v glua.LValue) (string, bool) {
	switch v := v.(type) {
	case glua.LString:
		return string(v), true
	case glua.LNumber:
		return formatNumber(float64(v)), true
	}
	return "", false
}

// asNumber converts a number, or a string that spells one.
func asNumber(v glua.LValue) (float64, bool) {
	switch v := v.(type) {
	case glua.LNumber:
		return float64(v), true
	case glua.LString:
		return ParseNumber(string(v))
	}
	return 0, false
}

// CheckString returns argument n, which must be a string or a number.
func CheckString(state *glua.LState, n int) string {
	text, ok := asString(state.Get(n))
	if !ok {
		state.TypeError(n, glua.LTString)
	}
	return text
}

func checkNumber(state *glua.LState, n int) float64 {
	x, ok := asNumber(state.Get(n))
	if !ok {
		state.TypeError(n, glua.LTNumber)
	}
	return x
}

// CheckInteger returns argument n, which must be a whole number or a string that spells one.
func CheckInteger(state *glua.LState, n int) int64 {
	x := checkNumber(state, n)
	if !isInteger(x) {
		state.ArgError(n, "number has no integer representation")
	}
	return int64(x)
}

// checkInt is CheckInteger for positions and counts. It clamps them, so that the sum of two cannot overflow.
func checkInt(state *glua.LState, n int) int {
	const limit = math.MaxInt / 2
	return int(max(-limit, min(limit, CheckInteger(state, n))))
}

// optional returns argument n as check converts it, or fallback if it is nil or absent.
func optional[T any](state *glua.LState, n int, check func(*glua.LState, int) T, fallback T) T {
	if state.Get(n) == glua.LNil {
		return fallback
	}
	return check(state, n)
}

// Arguments returns the arguments of the running Go function, from the one at position first.
func Arguments(state *glua.LState, first int) (args []glua.LValue) {
	for i := first; i <= state.GetTop(); i++ {
		args = append(args, state.Get(i))
	}
	return args
}

// Return pushes the results of a Go function and returns their count.
func Return(state *glua.LState, values ...glua.LValue) int {
	for _, v := range values {
		state.Push(v)
	}
	return len(values)
}

// raise raises a Lua error. It never returns; its result type lets it end a Go function.
func raise(state *glua.LState, format string, args ...any) int {
	state.RaiseError("%s", fmt.Sprintf(format, args...))
	return 0
}

// call calls f and returns its first result.
func call(state *glua.LState, f glua.LValue, args ...glua.LValue) glua.LValue {
	state.Push(f)
	state.Call(Return(state, args...), 1)
	result := state.Get(-1)
	state.Pop(1)
	return result
}
