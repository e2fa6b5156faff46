package inflate

import "encoding/binary"

// A bitReader hands out the bits of src, lowest first. Past the end it hands out
// zeros, so that no read needs a bounds check; position tells when that has happened.
type bitReader struct {
	src   []byte
	in    int    // the next byte of src to count into bits
	bits  uint64 // above count, each bit is either zero or already the right one
	count uint   // at most 63
}

// refilled is the least that count can be after a refill. It covers the longest
// match: 15+5 bits of length and 15+13 of distance.
const refilled = 56

func (r *bitReader) refill() {
	r.bits |= r.peek() << (r.count & 63)
	r.in += int(63-r.count) / 8
	r.count |= refilled
}

func (r *bitReader) peek() uint64 {
	if r.in <= len(r.src)-8 {
		return binary.LittleEndian.Uint64(r.src[r.in:])
	}
	var word uint64
	for i := len(r.src) - 1; i >= r.in; i-- {
		word = word<<8 | uint64(r.src[i])
	}
	return word
}

// take consumes n bits, which the last refill must still cover.
func (r *bitReader) take(n uint) uint {
	v := r.bits & (1<<(n&63) - 1)
	r.bits >>= n & 63
	r.count -= n
	return uint(v)
}

// takeValue consumes the codeword and extra bits that e describes.
func (r *bitReader) takeValue(e entry) int {
	return e.value(uint64(r.take(e.width())))
}

// position returns the offset of the first byte that no consumed bit belongs to.
func (r *bitReader) position() int { return r.in - int(r.count/8) }
