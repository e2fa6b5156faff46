package lua54

import (
	"math"
	"math/bits"
	"math/rand/v2"

	glua "github.com/yuin/gopher-lua"
)

func mathFunctions() functions {
	random := new(generator)
	random.seed(rand.Int64N(maxExact), 0)
	members := functions{
		"atan": atan, "fmod": fmod, "log": logarithm, "modf": modf, "tointeger": toInteger,
		"max":    extreme(func(state *glua.LState, a, b glua.LValue) bool { return less(state, b, a) }),
		"min":    extreme(less),
		"random": random.random, "randomseed": random.randomSeed,
		"type": refuse("math.type"), "ult": refuse("math.ult"),
	}
	for name, f := range map[string]func(float64) float64{
		"abs": math.Abs, "acos": math.Acos, "asin": math.Asin, "cos": math.Cos, "exp": math.Exp, "log10": log10,
		"sin": math.Sin, "sqrt": math.Sqrt, "tan": math.Tan,
		// Adding zero turns -0 into 0, as Lua's conversion to an integer does.
		"ceil":  func(x float64) float64 { return math.Ceil(x) + 0 },
		"floor": func(x float64) float64 { return math.Floor(x) + 0 },
		"deg":   func(x float64) float64 { return x * (180 / math.Pi) },
		"rad":   func(x float64) float64 { return x * (math.Pi / 180) },
	} {
		members[name] = func(state *glua.LState) int { return Return(state, glua.LNumber(f(checkNumber(state, 1)))) }
	}
	return members
}

func setMathConstants(state *glua.LState, library *glua.LTable) {
	library.RawSetString("huge", glua.LNumber(math.Inf(1)))
	library.Metatable = state.SetFuncs(state.CreateTable(0, 1), functions{"__index": func(state *glua.LState) int {
		if name := state.ToString(2); name == "maxinteger" || name == "mininteger" {
			raise(state, "%s", unsupported("math."+name))
		}
		return 0
	}})
}

func atan(state *glua.LState) int {
	return Return(state, glua.LNumber(math.Atan2(checkNumber(state, 1), optional(state, 2, checkNumber, 1))))
}

func fmod(state *glua.LState) int {
	return Return(state, glua.LNumber(math.Mod(checkNumber(state, 1), checkNumber(state, 2))))
}

func logarithm(state *glua.LState) int {
	x := checkNumber(state, 1)
	switch base := optional(state, 2, checkNumber, math.E); base {
	case 2:
		x = math.Log2(x)
	case 10:
		x = log10(x)
	default:
		x = math.Log(x) / math.Log(base)
	}
	return Return(state, glua.LNumber(x))
}

// log10 is exact for powers of ten, as C's is and Go's is not.
func log10(x float64) float64 {
	result := math.Log10(x)
	if whole := math.Round(result); math.Pow10(int(whole)) == x {
		return whole
	}
	return result
}

func modf(state *glua.LState) int {
	x := checkNumber(state, 1)
	whole, fraction := math.Trunc(x), 0.0
	if whole != x {
		fraction = x - whole
	}
	return Return(state, glua.LNumber(whole), glua.LNumber(fraction))
}

func toInteger(state *glua.LState) int {
	if x, ok := asNumber(state.CheckAny(1)); ok && isInteger(x) {
		return Return(state, glua.LNumber(x))
	}
	return Return(state, glua.LNil)
}

// extreme returns math.min or math.max.
func extreme(beats func(state *glua.LState, a, b glua.LValue) bool) glua.LGFunction {
	return func(state *glua.LState) int {
		best := state.CheckAny(1)
		for _, x := range Arguments(state, 2) {
			if beats(state, x, best) {
				best = x
			}
		}
		return Return(state, best)
	}
}

// A generator is xoshiro256**, seeded and scaled as Lua 5.4 does it, so that a seed gives the same numbers.
type generator [4]uint64

func (g *generator) next() uint64 {
	result, shifted := bits.RotateLeft64(g[1]*5, 7)*9, g[1]<<17
	g[2] ^= g[0]
	g[3] ^= g[1]
	g[1] ^= g[2]
	g[0] ^= g[3]
	g[2] ^= shifted
	g[3] = bits.RotateLeft64(g[3], 45)
	return result
}

func (g *generator) seed(a, b int64) {
	*g = generator{uint64(a), 0xff, uint64(b), 0}
	for range 16 {
		g.next()
	}
}

func (g *generator) randomSeed(state *glua.LState) int {
	a, b := optional(state, 1, CheckInteger, rand.Int64N(maxExact)), optional(state, 2, CheckInteger, 0)
	g.seed(a, b)
	return Return(state, glua.LNumber(a), glua.LNumber(b))
}

func (g *generator) random(state *glua.LState) int {
	n := g.next()
	var low, high int64
	switch state.GetTop() {
	case 0:
		return Return(state, glua.LNumber(n>>11)/maxExact)
	case 1:
		if low, high = 1, CheckInteger(state, 1); high == 0 {
			raise(state, "%s", unsupported("math.random(0)"))
		}
	case 2:
		low, high = CheckInteger(state, 1), CheckInteger(state, 2)
	default:
		raise(state, "wrong number of arguments")
	}
	if low > high {
		state.ArgError(state.GetTop(), "interval is empty")
	}
	span := uint64(high - low)
	mask := uint64(1)<<bits.Len64(span) - 1
	for n&mask > span {
		n = g.next()
	}
	return Return(state, glua.LNumber(low+int64(n&mask)))
}
