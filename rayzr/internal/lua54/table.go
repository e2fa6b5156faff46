package lua54

import (
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// maxUnpack is the most values that Lua's stack holds.
const maxUnpack = 1_000_000

var tableFunctions = functions{
	"concat": tableConcat, "insert": tableInsert, "move": tableMove, "pack": tablePack, "remove": tableRemove,
	"sort": tableSort, "unpack": tableUnpack,
}

// A list reads and writes the items of a table through its metamethods.
type list struct {
	state *glua.LState
	value glua.LValue
}

// checkList returns argument n, which must be a table or have an __index metamethod.
func checkList(state *glua.LState, n int) list {
	if state.GetMetaField(state.Get(n), "__index") == glua.LNil || state.Get(n).Type() == glua.LTString {
		state.CheckTable(n)
	}
	return list{state, state.Get(n)}
}

func (l list) get(i int) glua.LValue    { return l.state.GetTable(l.value, glua.LNumber(i)) }
func (l list) set(i int, v glua.LValue) { l.state.SetTable(l.value, glua.LNumber(i), v) }

func (l list) length() int {
	method := l.state.GetMetaField(l.value, "__len")
	if table, ok := l.value.(*glua.LTable); ok && method == glua.LNil {
		return table.Len()
	}
	length, ok := asNumber(call(l.state, method, l.value))
	if !ok || !isInteger(length) {
		raise(l.state, "object length is not an integer")
	}
	return int(length)
}

// last returns argument n, or else the length.
func (l list) last(n int) int {
	if l.state.Get(n) == glua.LNil {
		return l.length()
	}
	return checkInt(l.state, n)
}

func tableConcat(state *glua.LState) int {
	l, separator := checkList(state, 1), optional(state, 2, CheckString, "")
	var parts []string
	for i, last := optional(state, 3, checkInt, 1), l.last(4); i <= last; i++ {
		item := l.get(i)
		text, ok := asString(item)
		if !ok {
			raise(state, "invalid value (%s) at index %d in table for 'concat'", item.Type(), i)
		}
		parts = append(parts, text)
	}
	return Return(state, glua.LString(strings.Join(parts, separator)))
}

func tableInsert(state *glua.LState) int {
	l := checkList(state, 1)
	i := l.length() + 1
	switch state.GetTop() {
	case 2:
	case 3:
		position := checkInt(state, 2)
		if position < 1 || position > i {
			state.ArgError(2, "position out of bounds")
		}
		for ; i > position; i-- {
			l.set(i, l.get(i-1))
		}
	default:
		raise(state, "wrong number of arguments to 'insert'")
	}
	l.set(i, state.Get(-1))
	return 0
}

func tableRemove(state *glua.LState) int {
	l := checkList(state, 1)
	length := l.length()
	i := optional(state, 2, checkInt, length)
	if i != length && (i < 1 || i > length+1) {
		state.ArgError(2, "position out of bounds")
	}
	if table, ok := l.value.(*glua.LTable); ok && table.Metatable == glua.LNil && 1 <= i && i <= length {
		return Return(state, table.Remove(i)) // shrinks the table, which keeps its length quick to find
	}
	removed := l.get(i)
	for ; i < length; i++ {
		l.set(i, l.get(i+1))
	}
	l.set(i, glua.LNil)
	return Return(state, removed)
}

func tableMove(state *glua.LState) int {
	from, first, last, target := checkList(state, 1), checkInt(state, 2), checkInt(state, 3), checkInt(state, 4)
	to := optional(state, 5, checkList, from)
	backward := to == from && first < target && target <= last // forward would overwrite items before they are read
	for n := range last - first + 1 {
		if backward {
			n = last - first - n
		}
		to.set(target+n, from.get(first+n))
	}
	return Return(state, to.value)
}

func tablePack(state *glua.LState) int {
	table := state.CreateTable(state.GetTop(), 1)
	for i, item := range Arguments(state, 1) {
		table.RawSetInt(i+1, item)
	}
	table.RawSetString("n", glua.LNumber(state.GetTop()))
	return Return(state, table)
}

func tableUnpack(state *glua.LState) int {
	l := checkList(state, 1)
	first, last := optional(state, 2, checkInt, 1), l.last(3)
	if last-first >= maxUnpack {
		raise(state, "too many results to unpack")
	}
	for i := first; i <= last; i++ {
		state.Push(l.get(i))
	}
	return max(0, last-first+1)
}

func tableSort(state *glua.LState) int {
	s := sorter{checkList(state, 1), less}
	if before := state.OptFunction(2, nil); before != nil {
		s.less = func(state *glua.LState, a, b glua.LValue) bool { return glua.LVAsBool(call(state, before, a, b)) }
	}
	s.sort(1, s.length())
	return 0
}

// A sorter is a quicksort that makes the comparisons and swaps of Lua's, so that equal items end up in the same
// order. (On a long list that splits very unevenly, Lua turns to random pivots.)
type sorter struct {
	list
	less func(state *glua.LState, a, b glua.LValue) bool
}

func (s sorter) swap(i, j int) {
	a, b := s.get(i), s.get(j)
	s.set(i, b)
	s.set(j, a)
}

// order swaps two items if the second sorts before the first, and reports whether it did.
func (s sorter) order(i, j int) bool {
	wrong := s.less(s.state, s.get(j), s.get(i))
	if wrong {
		s.swap(i, j)
	}
	return wrong
}

func (s sorter) sort(low, high int) {
	for low < high {
		if s.order(low, high); high-low == 1 {
			return
		}
		middle := (low + high) / 2
		if !s.order(low, middle) {
			s.order(middle, high)
		}
		if high-low == 2 {
			return
		}
		// Recursing into the shorter side bounds the depth.
		if split := s.partition(low, middle, high); split-low < high-split {
			s.sort(low, split-1)
			low = split + 1
		} else {
			s.sort(split+1, high)
			high = split - 1
		}
	}
}

// partition takes the item at middle as the pivot, and returns where it ends up.
func (s sorter) partition(low, middle, high int) int {
	pivot := s.get(middle)
	s.swap(middle, high-1)
	for i, j := low+1, high-2; ; i, j = i+1, j-1 {
		for ; s.less(s.state, s.get(i), pivot); i++ {
			s.checkOrder(i < high-1)
		}
		for ; s.less(s.state, pivot, s.get(j)); j-- {
			s.checkOrder(j >= i)
		}
		if j < i {
			s.swap(high-1, i)
			return i
		}
		s.swap(i, j)
	}
}

func (s sorter) checkOrder(consistent bool) {
	if !consistent {
		raise(s.state, "invalid order function for sorting")
	}
}
