package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive,staticcheck // reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// prefixXOR prepares a running XOR that starts from first, which is all zeros or
// all ones. The result is to be called in a loop's body: it replaces each bit of
// a plane with the XOR of all bits up to and including it, earlier blocks too.
//
// Positions run along the bytes of a plane first, then up the bits, a row to
// each. Shifts settle each quadword. That leaves one total for each quadword
// and row, few enough to be summed in a single word.
func (s isa) prefixXOR(first reg.GPVirtual) func(plane vector) vector {
	acrossQuadwords := s.acrossQuadwordsAVX2
	if s.avx512() {
		acrossQuadwords = s.acrossQuadwordsAVX512
	}
	across := acrossQuadwords(first)
	return func(plane vector) vector {
		for shift := 8; shift < 64; shift *= 2 {
			plane = s.xor(plane, s.apply(VPSLLQ, U8(shift), plane))
		}
		return across(plane)
	}
}

// acrossQuadwordsAVX512 transposes the totals into the order of their positions,
// where one carry-less multiplication sums them.
func (s isa) acrossQuadwordsAVX512(first reg.GPVirtual) func(vector) vector {
	const descending = 0x0001020304050607
	var (
		state        = s.broadcast(first)
		topBytes     = s.table("topBytes", func(uint64) uint64 { return 8*descending + 7*everyByte })
		eachBit      = s.table("eachBit", func(uint64) uint64 { return 0x8040201008040201 })
		earlier      = s.table("earlier", func(uint64) uint64 { return ^uint64(1) })
		reverse      = s.table("reverse", func(uint64) uint64 { return descending })
		ownBit       = s.table("ownBit", func(i uint64) uint64 { return everyByte << i })
		lastQuadword = s.table("lastQuadword", func(uint64) uint64 { return 7 })
	)
	return func(plane vector) vector {
		// GF2P8AFFINE reads the rows of its matrix last to first.
		totals := s.apply(VGF2P8AFFINEQB, U8(0), s.apply(VPERMB, plane, topBytes), eachBit)
		before := s.vector()
		VPCLMULQDQ(U8(0), earlier, totals, before)
		before = s.apply(VGF2P8AFFINEQB, U8(0), s.apply(VPSHUFB, reverse, before), ownBit)

		plane = s.xor(plane, before)
		result := s.xor(plane, state)
		VPXORQ(s.apply(VPERMQ, s.apply(VPSRAQ, U8(63), plane), lastQuadword), state, state)
		return result
	}
}

// acrossQuadwordsAVX2 sums the totals in a general register: first along each
// row, then over the rows.
func (s isa) acrossQuadwordsAVX2(state reg.GPVirtual) func(vector) vector {
	spread := s.table("spread", func(i uint64) uint64 { return i * everyByte })
	return func(plane vector) vector {
		top, packed, totals, rows := s.apply(VPSRLQ, U8(56), plane), XMM(), GP64(), GP64()
		VEXTRACTI128(U8(1), top, packed)
		VPACKUSDW(packed, top.AsX(), packed)
		VPACKUSDW(packed, packed, packed)
		VPACKUSWB(packed, packed, packed)
		VMOVQ(packed, totals)

		scan(totals, 8, 32)
		MOVQ(totals, rows)
		SHRQ(U8(24), rows)
		scan(rows, 1, 8)
		ADDQ(rows, rows)
		XORQ(rows, state)
		MOVBQZX(state.As8(), rows)
		smear(state, 8)

		IMUL3Q(U32(everyByte>>32), rows, rows)
		SHLQ(U8(8), totals)
		XORQ(rows, totals)
		return s.xor(plane, s.apply(VPSHUFB, spread, s.broadcast(totals)))
	}
}

// scan takes the prefix XOR of the fields in the low bits of r.
func scan(r reg.GPVirtual, fieldBits, totalBits int) {
	for shift := fieldBits; shift < totalBits; shift *= 2 {
		shifted := GP64()
		MOVQ(r, shifted)
		SHLQ(U8(shift), shifted)
		XORQ(shifted, r)
	}
}

// smear copies one bit of r to all of them.
func smear(r reg.GPVirtual, bit int) {
	SHLQ(U8(63-bit), r)
	SARQ(U8(63), r)
}
