package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// These mirror declarations in package fnv.
const (
	prime    = 0x100000001b3
	maxBlock = 512
	maxBatch = 8192
	limbs    = 4
)

const everyByte = 0x0101010101010101

// A block is eight rows of one vector each, and plane n holds bit n of all its bytes. The letters b, d, l and x
// are those of the package comment of fnv. It has these vectors of scratch space.
const (
	slotPlane   = 0 // eight: the planes of b, then the planes of x, then the rows of x
	slotTriple  = 8 // four: the low planes of 3x
	slotCarry3  = 12
	slotCarry51 = 13
	slots       = 14
)

// An fnvKernel emits a function that makes several passes over a batch of blocks.
// Within a pass the blocks barely depend on each other, so the CPU overlaps them.
type fnvKernel struct {
	isa
	hash    reg.Register
	scratch reg.Register
	end     reg.Register // of the scratch space in use
}

func generateFNV(name string, s isa) {
	TEXT(name, 0, "func(h uint64, b []byte, last *byte, w *[2][4][256]int16) uint64")
	k := fnvKernel{isa: s, hash: Load(Param("h"), GP64()), scratch: GP64()}
	LEAQ(AllocLocal(maxBatch/8*slots+s.width).Offset(s.width-1), k.scratch)
	ANDQ(I8(-s.width), k.scratch)
	k.end = Load(Param("b").Len(), GP64())
	SHRQ(U8(3), k.end)
	IMUL3Q(U8(slots), k.end, k.end)
	LEAQ(k.at(Mem{Base: k.scratch, Index: k.end, Scale: 1}, slots), k.end)

	k.transpose("to_planes", k.inputBlocks())
	for n := range 8 {
		k.solvePlane(n)
	}
	k.transpose("to_rows", func(scratch Mem) Mem { return scratch })
	k.accumulate()

	Store(k.hash, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

// eachBlock emits a loop over the batch.
func (k fnvKernel) eachBlock(label string, body func(scratch Mem)) {
	scratch := GP64()
	MOVQ(k.scratch, scratch)
	Label(label)
	body(Mem{Base: scratch})
	ADDQ(U32(slots*k.width), scratch)
	CMPQ(scratch, k.end)
	JB(LabelRef(label))
}

// inputBlocks prepares a walk over the blocks of b and then the last one.
// The result is to be called in a loop's body, and addresses the current block.
func (k fnvKernel) inputBlocks() func(Mem) Mem {
	next, end := Load(Param("b").Base(), GP64()), Load(Param("b").Len(), GP64())
	last := Load(Param("last"), GP64())
	ADDQ(next, end)
	return func(Mem) Mem {
		current := GP64()
		MOVQ(next, current)
		CMPQ(next, end)
		CMOVQEQ(last, current)
		ADDQ(U32(8*k.width), next)
		return Mem{Base: current}
	}
}

// at addresses the nth vector from m.
func (k fnvKernel) at(m Mem, n int) Mem { return m.Offset(n * k.width) }

// transpose turns eight rows into eight planes, or back: bit j of byte i of
// plane n is bit n of byte i of row j.
func (k fnvKernel) transpose(label string, source func(scratch Mem) Mem) {
	masks := []vector{k.splat(0x55 * everyByte), k.splat(0x33 * everyByte), k.splat(0x0f * everyByte)}
	k.eachBlock(label, func(scratch Mem) {
		from := source(scratch)
		var v [8]vector
		for i := range v {
			v[i] = k.load(k.at(from, i))
		}
		for stage, mask := range masks {
			step := 1 << stage
			for i := range v {
				if i&step == 0 {
					v[i], v[i+step] = k.swapBits(v[i], v[i+step], mask, step)
				}
			}
		}
		for i := range v {
			k.move(v[i], k.at(scratch, slotPlane+i))
		}
	})
}

// solvePlane replaces plane n of b with plane n of x.
//
// The next low byte is x*0xb3 = 3x + 16*3x + 128x, which two ripple-carry adders
// work out a plane at a time. Its bit n is bit n of x, xor a term f that needs
// only lower planes. So from one position to the next, l flips by b^f.
func (k fnvKernel) solvePlane(n int) {
	first := GP64() // bit n of the first l, in every bit
	MOVQ(k.hash, first)
	SHLQ(U8(63-n), first)
	SARQ(U8(63), first)
	prefixXOR := k.prefixXOR(k.broadcast(first))
	k.eachBlock(fmt.Sprint("plane", n), func(scratch Mem) {
		loadFrom := func(firstPlane, slot int) vector {
			if n < firstPlane {
				return nil
			}
			return k.load(k.at(scratch, slot))
		}
		below, carry3 := loadFrom(1, slotPlane+n-1), loadFrom(2, slotCarry3)
		shifted, carry51 := loadFrom(4, slotTriple+n-4), loadFrom(5, slotCarry51)
		rest3 := k.xor(below, carry3)
		f := k.xor(rest3, shifted, carry51, loadFrom(7, slotPlane))

		x := k.xor(f, prefixXOR(k.xor(f, loadFrom(0, slotPlane+n))))
		k.move(x, k.at(scratch, slotPlane+n))
		if n == 7 {
			return
		}
		if below != nil {
			k.move(k.carry(x, below, carry3), k.at(scratch, slotCarry3))
		}
		if triple := k.xor(x, rest3); shifted == nil {
			k.move(triple, k.at(scratch, slotTriple+n))
		} else {
			k.move(k.carry(triple, shifted, carry51), k.at(scratch, slotCarry51))
		}
	})
}

// accumulate advances the hash over each block: h = h*P^size + the sum of d*weight.
func (k fnvKernel) accumulate() {
	size, power := 8*k.width, uint64(1)
	for range size {
		power *= prime
	}
	// A smaller block uses the end of the table, where the low powers are.
	weights := Mem{Base: Load(Param("w"), GP64()), Disp: maxBlock - size}
	plusMinus, blockPower := k.splat(0xff01ff01ff01ff01), constant(power)
	inputBlock := k.inputBlocks()
	k.eachBlock("accumulate", func(scratch Mem) {
		input := inputBlock(scratch)
		var sums [limbs]vector
		for row := range 8 {
			x := k.load(k.at(scratch, slotPlane+row))
			l := k.xor(x, k.load(k.at(input, row)))
			for half, interleave := range []func(...Op){VPUNPCKLBW, VPUNPCKHBW} {
				d := k.apply(VPMADDUBSW, plusMinus, k.apply(interleave, l, x))
				for limb := range sums {
					sums[limb] = k.multiplyAdd(sums[limb], k.at(weights.Offset((half*limbs+limb)*maxBlock), row), d)
				}
			}
		}
		IMULQ(blockPower, k.hash)
		k.addLimbs(sums, scratch)
	})
}

// addLimbs adds every doubleword of sums[i], shifted left by 16i, to the hash.
func (k fnvKernel) addLimbs(sums [limbs]vector, spill Mem) {
	fold := func(low, high func(...Op), a, b vector) vector {
		return k.apply(VPADDD, k.apply(low, b, a), k.apply(high, b, a))
	}
	v := fold(VPUNPCKLQDQ, VPUNPCKHQDQ,
		fold(VPUNPCKLDQ, VPUNPCKHDQ, sums[0], sums[1]),
		fold(VPUNPCKLDQ, VPUNPCKHDQ, sums[2], sums[3]))
	// A doubleword holds 256 products at most, so the last two are added as quadwords.
	if k.avx512() {
		upper := YMM()
		VEXTRACTI64X4(U8(1), v, upper)
		VPADDD(upper, v.AsY(), v.AsY())
	}
	VMOVDQU(v.AsY(), spill)
	for limb := range limbs {
		a, b := GP64(), GP64()
		MOVLQSX(spill.Offset(4*limb), a)
		MOVLQSX(spill.Offset(4*(limbs+limb)), b)
		ADDQ(b, a)
		if limb > 0 {
			SHLQ(U8(16*limb), a)
		}
		ADDQ(a, k.hash)
	}
}
