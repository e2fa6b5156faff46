package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// An isa (instruction set) emits vector operations in AVX2 or in AVX-512, so that one description
// of a kernel serves both. As in Go assembly, only the first operand of an
// instruction may be in memory. A nil operand stands for a vector of zeros.
type isa struct {
	width int // bytes in a vector
}

type vector = reg.VecVirtual

// The truth tables of VPTERNLOG's operands, last to first.
const ternA, ternB, ternC = 0xf0, 0xcc, 0xaa

func (s isa) avx512() bool { return s.width == 64 }

func (s isa) vector() vector {
	if s.avx512() {
		return ZMM()
	}
	return YMM()
}

// apply emits an instruction whose result goes to a new register.
func (s isa) apply(instruction func(...Op), operands ...Op) vector {
	v := s.vector()
	instruction(append(operands, v)...)
	return v
}

func (s isa) move(from, to Op) {
	if s.avx512() {
		VMOVDQU64(from, to)
	} else {
		VMOVDQU(from, to)
	}
}

func (s isa) load(from Op) vector {
	v := s.vector()
	s.move(from, v)
	return v
}

// broadcast copies a general register to every quadword.
func (s isa) broadcast(r reg.GPVirtual) vector {
	if s.avx512() {
		return s.apply(VPBROADCASTQ, r)
	}
	x := XMM()
	VMOVQ(r, x)
	return s.apply(VPBROADCASTQ, x)
}

// tables holds the constants emitted so far, by name.
var tables = map[string]Mem{}

// table loads a constant, given its ith quadword.
func (s isa) table(name string, quadword func(i uint64) uint64) vector {
	if _, ok := tables[name]; !ok {
		tables[name] = GLOBL(name, RODATA|NOPTR)
		for i := range s.width / 8 {
			DATA(8*i, U64(quadword(uint64(i))))
		}
	}
	return s.load(tables[name])
}

func (s isa) splat(quadword uint64) vector { return s.broadcast(constant(quadword)) }

func constant(value uint64) reg.GPVirtual {
	r := GP64()
	MOVQ(U64(value), r)
	return r
}

func (s isa) and(a, b vector) vector {
	if s.avx512() {
		return s.apply(VPANDQ, a, b)
	}
	v := s.vector()
	VPAND(a, b, v)
	return v
}

func (s isa) xor(terms ...vector) vector {
	terms = slices.DeleteFunc(terms, func(v vector) bool { return v == nil })
	switch {
	case len(terms) == 0:
		return nil
	case len(terms) == 1:
		return terms[0]
	case !s.avx512():
		sum := s.vector()
		VPXOR(terms[0], terms[1], sum)
		return s.xor(append(terms[2:], sum)...)
	case len(terms) == 2:
		return s.apply(VPXORQ, terms[0], terms[1])
	}
	sum := s.load(terms[0])
	VPTERNLOGQ(U8(ternA^ternB^ternC), terms[1], terms[2], sum)
	return s.xor(append(terms[3:], sum)...)
}

// carry returns the carry out of the one-bit sums a+b+c.
func (s isa) carry(a, b, c vector) vector {
	switch {
	case c == nil:
		return s.and(a, b)
	case s.avx512():
		v := s.load(a)
		VPTERNLOGQ(U8(ternA&ternB|ternA&ternC|ternB&ternC), c, b, v)
		return v
	}
	return s.xor(s.and(s.xor(a, c), s.xor(b, c)), c)
}

// swapBits trades the bits of b under mask for those of a under mask<<shift.
func (s isa) swapBits(a, b, mask vector, shift int) (vector, vector) {
	down := s.apply(VPSRLQ, U8(shift), a)
	if s.avx512() {
		up := s.apply(VPSLLQ, U8(shift), b)
		VPTERNLOGQ(U8(ternC&ternB|ternA&^ternC), mask, a, up)
		VPTERNLOGQ(U8(ternC&ternA|ternB&^ternC), mask, b, down)
		return up, down
	}
	differ := s.and(s.xor(down, b), mask)
	return s.xor(a, s.apply(VPSLLQ, U8(shift), differ)), s.xor(b, differ)
}

// multiplyAdd adds the products of adjacent pairs of words to sum's doublewords.
func (s isa) multiplyAdd(sum vector, a Op, b vector) vector {
	switch {
	case sum == nil:
		return s.apply(VPMADDWD, a, b)
	case s.avx512():
		VPDPWSSD(a, b, sum)
		return sum
	}
	return s.apply(VPADDD, s.apply(VPMADDWD, a, b), sum)
}
