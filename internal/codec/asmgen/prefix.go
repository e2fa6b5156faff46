package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // reads as assembly
)

// prefixXOR prepares a running XOR that starts from state, which is all zeros or
// all ones. The result is to be called in a loop's body: it replaces each bit of
// a plane with the XOR of all bits up to and including it, earlier blocks too.
//
// Positions run along the bytes of a plane first, then up the bits, a row to
// each. Shifts compute the running XOR within each quadword. That leaves one total for each quadword
// and row, which each instruction set sums in its own way.
func (s isa) prefixXOR(state vector) func(plane vector) vector {
	acrossQuadwords := s.acrossQuadwordsAVX2
	if s.avx512() {
		acrossQuadwords = s.acrossQuadwordsAVX512
	}
	across := acrossQuadwords(state)
	return func(plane vector) vector {
		for shift := 8; shift < 64; shift *= 2 {
			plane = s.xor(plane, s.apply(VPSLLQ, U8(shift), plane))
		}
		return across(plane)
	}
}

// acrossQuadwordsAVX512 transposes the totals into the order of their positions,
// where one carry-less multiplication sums them.
func (s isa) acrossQuadwordsAVX512(state vector) func(vector) vector {
	const descending = 0x0001020304050607
	var (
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

// acrossQuadwordsAVX2 carries on along each row with shuffles. It then sums over
// the rows, whose totals are the bits of one byte, by looking up each nibble.
func (s isa) acrossQuadwordsAVX2(state vector) func(vector) vector {
	const zero, lowToHigh, swapHalves = 0x80, 0x08, 0x01
	shuffle := func(v vector, name string, low, high uint64) vector {
		quadword := func(i uint64) uint64 { return everyByte * [2]uint64{low, high}[i%2] }
		return s.apply(VPSHUFB, s.table(name, quadword), v)
	}
	permute := func(v vector, order uint8) vector {
		result := s.vector()
		VPERM2I128(U8(order), v, v, result)
		return result
	}
	lookUp := func(name string, nibbles vector, shift int) vector {
		table := s.table(name, func(i uint64) (entries uint64) {
			for j := range uint64(8) {
				entries |= uint64(xorOfLowerBits(uint8(i%2*8+j)<<shift)) << (8 * j)
			}
			return entries
		})
		mask := s.table("nibble", func(uint64) uint64 { return 0x0f * everyByte })
		return s.apply(VPSHUFB, s.and(nibbles, mask), table)
	}
	zeros := s.splat(0)
	return func(plane vector) vector {
		plane = s.xor(plane, shuffle(plane, "lowQuadwordTotal", zero, 7))
		halves := shuffle(plane, "halfTotal", 15, 15)
		rows := s.xor(halves, permute(halves, swapHalves))
		earlierRows := s.xor(lookUp("lowRows", rows, 0), lookUp("highRows", s.apply(VPSRLQ, U8(4), rows), 4))
		result := s.xor(plane, permute(halves, lowToHigh), state, earlierRows)

		flips := s.vector()
		VPCMPGTB(s.xor(rows, earlierRows), zeros, flips)
		VPXOR(flips, state, state)
		return result
	}
}

// xorOfLowerBits sets each bit to the XOR of those below it.
func xorOfLowerBits(b uint8) (sum uint8) {
	for shift := 1; shift < 8; shift++ {
		sum ^= b << shift
	}
	return sum
}
