package inflate

import "encoding/binary"

const (
	maxMatch = 258
	// overshoot is how far past the end of a match a fast loop may write.
	overshoot = 32
)

func fastLoop(d *decoder, t *tables) (length, distance int) { return fastLoopPortable(d, t) }

// fastLoopPortable decodes symbols for as long as nothing needs care. It stops
// near the end of either buffer and before a special symbol. It also stops after
// a match that is invalid or ends near the end of dst, and returns it uncopied.
func fastLoopPortable(d *decoder, t *tables) (length, distance int) {
	src, dst := d.src, d.dst
	in, out, bits, count := d.in, d.out, d.bits, d.count
	for in <= len(src)-8 && out < len(dst)-overshoot {
		bits |= binary.LittleEndian.Uint64(src[in:]) << (count & 63)
		in += int(63-count) / 8
		count |= refilled

		e := t.litLen[bits%(1<<litLenBits)]
		if e&isLiteral != 0 {
			for {
				dst[out] = byte(e >> 16)
				out++
				bits, count = bits>>e.width(), count-e.width()
				if e = t.litLen[bits%(1<<litLenBits)]; e&isLiteral == 0 || count < 2*litLenBits {
					break
				}
			}
			continue
		}
		if e&isSpecial != 0 {
			break
		}
		length = e.base() + int(bits&(1<<e.width()-1)>>e.codeWidth())
		bits, count = bits>>e.width(), count-e.width()
		e = lookup(t.distance[:], distanceBits, bits)
		distance = e.base() + int(bits&(1<<e.width()-1)>>e.codeWidth())
		bits, count = bits>>e.width(), count-e.width()
		if uint(distance-1) >= uint(out) || length > len(dst)-overshoot-out {
			break
		}
		end := out + length
		for ; out < end; out++ {
			dst[out] = dst[out-distance]
		}
		length = 0
	}
	d.in, d.out, d.bits, d.count = in, out, bits, count
	return length, distance
}
