package lua54

import (
	"slices"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// An intrinsic is a Go function that rewritten code calls in place of one of the interpreter's instructions.
type intrinsic struct {
	name     string
	function *glua.LFunction
}

func newIntrinsic(name string, f glua.LGFunction) intrinsic {
	return intrinsic{name, &glua.LFunction{IsG: true, GFunction: f}}
}

// intrinsics hold no state, so all interpreters share them.
var intrinsics = []intrinsic{
	relation("(==)", equal),
	relation("(~=)", func(state *glua.LState, a, b glua.LValue) bool { return !equal(state, a, b) }),
	relation("(<)", less),
	relation("(<=)", lessOrEqual),
	relation("(>)", func(state *glua.LState, a, b glua.LValue) bool { return less(state, b, a) }),
	relation("(>=)", func(state *glua.LState, a, b glua.LValue) bool { return lessOrEqual(state, b, a) }),
	newIntrinsic("(..)", concatenate),
	newIntrinsic("(append)", appendItems),
	newIntrinsic("(environment)", environment),
	newIntrinsic("(iterator)", checkIterator),
	newIntrinsic("(range)", numericRange),
}

func isIntrinsic(f glua.LValue) bool {
	return slices.ContainsFunc(intrinsics, func(i intrinsic) bool { return i.function == f })
}

func relation(name string, holds func(state *glua.LState, a, b glua.LValue) bool) intrinsic {
	return newIntrinsic(name, func(state *glua.LState) int {
		return Return(state, glua.LBool(holds(state, state.Get(1), state.Get(2))))
	})
}

// callMetamethod calls the metamethod of a, or else that of b. It reports whether either has one.
func callMetamethod(state *glua.LState, event string, a, b glua.LValue) (result glua.LValue, found bool) {
	for _, operand := range []glua.LValue{a, b} {
		if method := state.GetMetaField(operand, event); method != glua.LNil {
			return call(state, method, a, b), true
		}
	}
	return glua.LNil, false
}

func equal(state *glua.LState, a, b glua.LValue) bool {
	if a == b || a.Type() != b.Type() || a.Type() != glua.LTTable && a.Type() != glua.LTUserData {
		return a == b
	}
	result, _ := callMetamethod(state, "__eq", a, b)
	return glua.LVAsBool(result)
}

// both returns a and b as T, if both are.
func both[T glua.LValue](a, b glua.LValue) (x, y T, ok bool) {
	if x, ok = a.(T); ok {
		y, ok = b.(T)
	}
	return x, y, ok
}

func less(state *glua.LState, a, b glua.LValue) bool {
	if x, y, ok := both[glua.LNumber](a, b); ok {
		return x < y
	}
	if x, y, ok := both[glua.LString](a, b); ok {
		return x < y
	}
	return compareByMetamethod(state, "__lt", a, b)
}

func lessOrEqual(state *glua.LState, a, b glua.LValue) bool {
	if x, y, ok := both[glua.LNumber](a, b); ok {
		return x <= y
	}
	if x, y, ok := both[glua.LString](a, b); ok {
		return x <= y
	}
	return compareByMetamethod(state, "__le", a, b)
}

func compareByMetamethod(state *glua.LState, event string, a, b glua.LValue) bool {
	if result, found := callMetamethod(state, event, a, b); found {
		return glua.LVAsBool(result)
	}
	if event == "__le" { // Lua 5.4's makefile keeps this rule of 5.3: a <= b is not (b < a)
		if result, found := callMetamethod(state, "__lt", b, a); found {
			return glua.LVIsFalse(result)
		}
	}
	if a.Type() == b.Type() {
		raise(state, "attempt to compare two %s values", a.Type())
	}
	raise(state, "attempt to compare %s with %s", a.Type(), b.Type())
	return false
}

// concatenate joins its arguments from right to left.
func concatenate(state *glua.LState) int {
	for last := state.GetTop(); last > 1; last = state.GetTop() {
		// Strings and numbers at the end are joined in one step.
		parts := make([]string, 0, 8)
		for i := last; i > 0; i-- {
			text, ok := asString(state.Get(i))
			if !ok {
				break
			}
			parts = append(parts, text)
		}
		if len(parts) > 1 {
			slices.Reverse(parts)
			state.Pop(len(parts))
			state.Push(glua.LString(strings.Join(parts, "")))
			continue
		}
		result, found := callMetamethod(state, "__concat", state.Get(last-1), state.Get(last))
		if !found {
			wrong := state.Get(last - 1)
			if glua.LVCanConvToString(wrong) {
				wrong = state.Get(last)
			}
			raise(state, "attempt to concatenate a %s value", wrong.Type())
		}
		state.Pop(2)
		state.Push(result)
	}
	return 1
}

// appendItems takes a table, the number of items in it, and further items. It returns the table.
func appendItems(state *glua.LState) int {
	table, count := state.ToTable(1), state.ToInt(2)
	for i, item := range Arguments(state, 3) {
		table.RawSetInt(count+1+i, item)
	}
	return Return(state, table)
}

// environment returns the table of its caller's globals.
func environment(state *glua.LState) int {
	frame, _ := state.GetStack(1)
	caller, _ := state.GetInfo("f", frame, glua.LNil) // fails only for unknown letters
	return Return(state, state.GetFEnv(caller))
}

// checkIterator returns the three values that control a generic for.
func checkIterator(state *glua.LState) int {
	if state.ToBool(4) {
		raise(state, "%s", unsupported("a closing value in a for loop"))
	}
	state.SetTop(min(3, state.GetTop()))
	return state.GetTop()
}

// numericRange takes the start, limit and step of a numeric for, and returns an iterator over its values.
func numericRange(state *glua.LState) int {
	number := func(n int, role string) float64 {
		x, ok := asNumber(state.Get(n))
		if !ok {
			raise(state, "'for' %s must be a number", role)
		}
		return x
	}
	x, limit, step := number(1, "initial value"), number(2, "limit"), number(3, "step")
	if step == 0 {
		raise(state, "'for' step is zero")
	}
	return Return(state, state.NewFunction(func(state *glua.LState) int {
		if step > 0 && x <= limit || step < 0 && x >= limit {
			state.Push(glua.LNumber(x))
			x += step
			return 1
		}
		return 0
	}))
}
