//go:build !purego

package fnv

import "golang.org/x/sys/cpu"

var best = func() kernel {
	switch x := &cpu.X86; {
	case x.HasAVX512BW && x.HasAVX512VBMI && x.HasAVX512VNNI && x.HasAVX512GFNI && x.HasAVX512VPCLMULQDQ:
		return avx512
	case x.HasAVX2:
		return avx2
	}
	return portable
}()

const (
	maxBlock = 512  // the AVX-512 kernel's block; AVX2 has half
	maxBatch = 8192 // what a kernel's stack frame has room for
	limbs    = 4

	// minVector is the length below which a kernel's latency outweighs its speed.
	minVector = 192
)

// The kernels hash the whole blocks of b and then one more, at last.
// Together these may come to maxBatch bytes.

//go:noescape
func blocksAVX2(h uint64, b []byte, last *byte, w *weightTable) uint64

//go:noescape
func blocksAVX512(h uint64, b []byte, last *byte, w *weightTable) uint64

func (k kernel) update(h uint64, b []byte) uint64 {
	if k == portable {
		return updateSerial(h, b)
	}
	block := maxBlock
	if k == avx2 {
		block /= 2
	}
	for ; len(b) >= maxBatch; b = b[maxBatch:] {
		h = k.blocks(h, b[:maxBatch-block], &b[maxBatch-block])
	}
	if len(b) < minVector {
		return updateSerial(h, b)
	}
	// A zero byte only multiplies the hash by the prime, which can be undone.
	var padded [maxBlock]byte
	whole := (len(b) - 1) &^ (block - 1)
	padding := block - copy(padded[:], b[whole:])
	return k.blocks(h, b[:whole], &padded[0]) * inversePowers[padding]
}

func (k kernel) blocks(h uint64, b []byte, last *byte) uint64 {
	if k == avx512 {
		return blocksAVX512(h, b, last, &weights)
	}
	return blocksAVX2(h, b, last, &weights)
}

// A weightTable holds prime^(maxBlock-i) for each position i of a block, cut into
// signed 16-bit limbs. Widening bytes to words separates the low eight of every
// sixteen from the high eight, so the table does too.
type weightTable = [2][limbs][maxBlock / 2]int16

var (
	weights       weightTable
	inversePowers [maxBlock]uint64
)

func init() {
	const inversePrime = 0xce965057aff6957b // times prime is 1, modulo 2^64
	power, inverse := uint64(1), uint64(1)
	for n := range maxBlock {
		inversePowers[n] = inverse
		power, inverse = power*prime, inverse*inversePrime
		i, rest := maxBlock-1-n, power
		for limb := range limbs {
			w := int16(rest)
			weights[i/8%2][limb][i/16*8+i%8] = w
			rest = (rest - uint64(w)) >> 16
		}
	}
}
