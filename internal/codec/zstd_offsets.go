package codec

import (
	"encoding/binary"
	"math/bits"
)

// repeatOffsets follows the start of a run of zstd blocks, to find out whether
// it uses a repeat offset that it has not set itself (RFC 8878, 3.1.1.5). Those
// are 1, 4 and 8 at the start of a frame, but anything in the middle of one.
// It usually has to read only three sequences.
type repeatOffsets struct {
	set    int         // how many of the three, from the most recent on, the run has set
	tables [3]fseTable // for each sequenceField
}

// The fields of a sequence, in the order of their tables.
const (
	literalLength = iota
	matchOffset
	matchLength
)

// sequenceFields has the constants of RFC 8878, 3.1.1.3.2, for each field.
var sequenceFields = [3]struct {
	maxLog, maxCode int
	defaultLog      int
	defaultCounts   []int16
	firstLongCode   int     // lower codes have no extra bits
	extraBits       []uint8 // of the codes from firstLongCode on
}{
	literalLength: {
		9, 35, 6,
		[]int16{
			4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1,
			-1, -1, -1, -1,
		},
		16, []uint8{1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16},
	},
	matchOffset: {
		8, 31, 5,
		[]int16{1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1},
		0, nil, // an offset code is its own number of extra bits
	},
	matchLength: {
		9, 52, 6,
		[]int16{
			1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
			1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1,
		},
		32, []uint8{1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16},
	},
}

// scan takes the body of the next compressed zstd block. It returns false if that uses
// an offset which is not set. It need not notice other damage, which decoding does.
func (r *repeatOffsets) scan(body []byte) bool {
	if r.set == 3 {
		return true
	}
	in := bitCursor{data: body}
	skipLiterals(&in)
	count := in.next(8)
	switch {
	case count == 0:
		return true
	case count == 255:
		count = in.next(16) + 0x7f00
	case count >= 128:
		count = (count-128)<<8 + in.next(8)
	}
	modes := in.next(8)
	for field := range r.tables {
		if !r.tables[field].read(&in, field, modes>>(6-2*field)&3) {
			return false
		}
	}
	// The sequences are read backwards, from below the highest bit that is set.
	in.at = 8*(len(body)-1) + bits.Len8(body[len(body)-1]) - 1
	return r.scanSequences(&in, count)
}

func (r *repeatOffsets) scanSequences(in *bitCursor, count int) bool {
	var states [3]fseState
	for field := range states {
		states[field] = r.tables[field].states[in.previous(r.tables[field].log)]
	}
	for ; count > 0 && r.set < 3 && in.at >= 0; count-- {
		code := int(states[matchOffset].code)
		extra := in.previous(code)
		if !r.use(code, extra, states[literalLength].code > 0) {
			return false
		}
		if count == 1 {
			break
		}
		for _, field := range [...]int{matchLength, literalLength} {
			if long := int(states[field].code) - sequenceFields[field].firstLongCode; long >= 0 {
				in.at -= int(sequenceFields[field].extraBits[long])
			}
		}
		for _, field := range [...]int{literalLength, matchLength, matchOffset} {
			states[field] = r.tables[field].states[int(states[field].base)+in.previous(int(states[field].bits))]
		}
	}
	return in.at >= 0
}

// use takes one sequence's offset, and reports whether that is new or one of those set.
func (r *repeatOffsets) use(code, extra int, hasLiterals bool) bool {
	if code > 1 {
		r.set++
		return true
	}
	repeat := code + extra
	if !hasLiterals {
		repeat++
	}
	if repeat == 3 && r.set > 0 { // the most recent offset less one, which counts as new
		r.set++
		return true
	}
	return repeat < r.set
}

// skipLiterals moves past the literals section that starts a compressed zstd block.
func skipLiterals(in *bitCursor) {
	const raw, runLength = 0, 1
	kind, sizeFormat := in.next(2), in.next(2)
	var size int
	switch {
	case kind != raw && kind != runLength:
		width := [...]int{10, 10, 14, 18}[sizeFormat]
		in.at += width // the decoded size
		size = in.next(width)
	case sizeFormat&1 == 0:
		size = sizeFormat>>1 | in.next(4)<<1
	default:
		size = in.next(8 + 4*sizeFormat)
	}
	if kind == runLength {
		size = 1
	}
	in.at += 8 * size
}

// A bitCursor reads little-endian bit fields in either direction. Outside data it reads zeros.
type bitCursor struct {
	data []byte
	at   int // in bits
}

func (c *bitCursor) peek(n int) int {
	var word [8]byte
	if c.at >= 0 && c.at/8 < len(c.data) {
		copy(word[:], c.data[c.at/8:])
	}
	return int(binary.LittleEndian.Uint64(word[:]) >> (c.at & 7) & (1<<n - 1))
}

func (c *bitCursor) next(n int) int {
	v := c.peek(n)
	c.at += n
	return v
}

func (c *bitCursor) previous(n int) int {
	c.at -= n
	return c.peek(n)
}
