package inflate

import "encoding/binary"

// A fast loop checks once in each iteration, or round, that this many bytes are left in its buffers.
const (
	inputMargin  = 16 // two refills
	outputMargin = 32 // how far a copy may overshoot the end of a match
)

// fastLoopPortable decodes symbols while they need no bounds checks. It stops
// near the end of either buffer and before a special symbol. It also stops after
// a match that is invalid or ends near the end of dst, and returns it uncopied.
func fastLoopPortable(d *decoder, t *tables) (length, distance int) {
	src, dst := d.src, d.dst
	in, out, bits, count := d.in, d.out, d.bits, d.count
	// A refill makes all 64 bits valid, though it counts fewer, and a round takes
	// at most 48. So the next entry can be looked up without waiting for a refill.
	e := t.litLen[(bits|d.peek()<<(count&63))&litLenMask]
	for in <= len(src)-inputMargin && out < len(dst)-outputMargin {
		bits |= binary.LittleEndian.Uint64(src[in:in+8]) << (count & 63)
		in += int(63-count) / 8
		count |= refilled

		if e&isLiteral != 0 {
			for range 4 {
				dst[out] = byte(e >> 16)
				out++
				bits, count = bits>>e.width(), count-e.width()
				if e = t.litLen[bits&litLenMask]; e&isLiteral == 0 {
					break
				}
			}
			continue
		}
		if e&isSpecial != 0 {
			if e = lookup(t.litLen[:], litLenBits, bits); e&isSpecial != 0 {
				break
			}
			if e&isLiteral != 0 {
				dst[out] = byte(e >> 16)
				out++
				bits, count = bits>>e.width(), count-e.width()
				e = t.litLen[bits&litLenMask]
				continue
			}
		}
		n := e.value(bits)
		bits, count = bits>>e.width(), count-e.width()
		e = lookup(t.distance[:], distanceBits, bits)
		back := e.value(bits)
		bits, count = bits>>e.width(), count-e.width()
		e = t.litLen[bits&litLenMask]
		if uint(back-1) >= uint(out) || n > len(dst)-outputMargin-out {
			length, distance = n, back
			break
		}

		end := out + n
		if back < 16 {
			repeat(dst[out-back:end+outputMargin], back)
		} else {
			for ; out < end; out += 16 {
				*(*[16]byte)(dst[out : out+16]) = [16]byte(dst[out-back : out-back+16])
			}
		}
		out = end
	}
	d.in, d.out, d.bits, d.count = in, out, bits, count
	return length, distance
}

// repeat fills b, except for its last outputMargin bytes, with its first period bytes.
func repeat(b []byte, period int) {
	word, rest := [16]byte(b), b[period:]
	for ; len(rest) > outputMargin; rest = rest[period:] {
		*(*[16]byte)(rest) = word
	}
}
