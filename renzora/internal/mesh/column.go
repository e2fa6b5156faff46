package mesh

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
	"strings"
)

type componentType uint32

const (
	typeInt8    componentType = 5120
	typeUint8   componentType = 5121
	typeInt16   componentType = 5122
	typeUint16  componentType = 5123
	typeUint32  componentType = 5125
	typeFloat32 componentType = 5126
)

// size returns 0 for a type that glTF does not define.
func (t componentType) size() int {
	switch t {
	case typeInt8, typeUint8:
		return 1
	case typeInt16, typeUint16:
		return 2
	case typeUint32, typeFloat32:
		return 4
	}
	return 0
}

func (t componentType) unsigned() bool {
	return t == typeUint8 || t == typeUint16 || t == typeUint32
}

func (t componentType) read(b []byte) float64 {
	switch t {
	case typeInt8:
		return float64(int8(b[0]))
	case typeUint8:
		return float64(b[0])
	case typeInt16:
		return float64(int16(binary.LittleEndian.Uint16(b)))
	case typeUint16:
		return float64(binary.LittleEndian.Uint16(b))
	case typeUint32:
		return float64(binary.LittleEndian.Uint32(b))
	}
	return float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
}

// one returns the stored value that stands for 1 in a normalized accessor.
func (t componentType) one() float64 {
	if t.unsigned() {
		return float64(uint64(1)<<(8*t.size()) - 1)
	}
	return float64(uint64(1)<<(8*t.size()-1) - 1)
}

// A column is the content of an accessor, one tightly packed row an element.
type column struct {
	semantic   string // POSITION, TEXCOORD_0 and so on
	set        int    // 0 for an attribute, n for one of the nth morph target
	source     uint32 // the accessor that it came from
	kind       componentType
	normalized bool
	width      int // components in a row
	data       []byte
}

// indexColumn stores indices in the smallest type that every GPU takes.
func indexColumn(indices []uint32) column {
	c := column{kind: typeUint16, width: 1}
	if slices.Max(indices) >= math.MaxUint16 { // 65535 would restart the primitive
		c.kind = typeUint32
	}
	c.data = make([]byte, 0, len(indices)*c.rowSize())
	for _, i := range indices {
		if c.kind == typeUint16 {
			c.data = binary.LittleEndian.AppendUint16(c.data, uint16(i))
		} else {
			c.data = binary.LittleEndian.AppendUint32(c.data, i)
		}
	}
	return c
}

func (c *column) rowSize() int { return c.width * c.kind.size() }

func (c *column) len() int { return len(c.data) / c.rowSize() }

func (c *column) row(i int) []byte {
	size := c.rowSize()
	return c.data[i*size : (i+1)*size]
}

// stored returns a component as it is in the file.
func (c *column) stored(row, component int) float64 {
	return c.kind.read(c.data[(row*c.width+component)*c.kind.size():])
}

// value returns a component as a shader sees it.
func (c *column) value(row, component int) float64 {
	if c.normalized {
		return c.stored(row, component) / c.kind.one()
	}
	return c.stored(row, component)
}

func (c *column) is(prefix string) bool { return strings.HasPrefix(c.semantic, prefix) }

func (c *column) finite() bool {
	for i := 0; c.kind == typeFloat32 && i < len(c.data); i += 4 {
		const exponent = 0xff << 23
		if binary.LittleEndian.Uint32(c.data[i:])&exponent == exponent {
			return false
		}
	}
	return true
}

// bounds returns the least and greatest stored value of each component.
func (c *column) bounds() (low, high []float64) {
	low, high = slices.Repeat([]float64{math.Inf(1)}, c.width), slices.Repeat([]float64{math.Inf(-1)}, c.width)
	for i := range c.len() {
		for k := range c.width {
			x := c.stored(i, k)
			low[k], high[k] = min(low[k], x), max(high[k], x)
		}
	}
	return low, high
}

// gather returns a column of the given rows.
func (c *column) gather(rows []uint32) *column {
	out := *c
	out.data = make([]byte, 0, len(rows)*c.rowSize())
	for _, i := range rows {
		out.data = append(out.data, c.row(int(i))...)
	}
	return &out
}

// firstEqual returns, for each of n rows, the first row that equals it in all
// the columns. The random seed affects only the time that this takes.
func firstEqual(columns []*column, n int) []uint32 {
	first := make([]uint32, n)
	table := make([]uint32, 2<<bits.Len(uint(n))) // open addressing; holds row+1
	mask, seed := uint64(len(table)-1), maphash.MakeSeed()
	var key, other []byte
	for i := range n {
		key = appendRow(key[:0], columns, i)
		slot := maphash.Bytes(seed, key) & mask
		for ; table[slot] != 0; slot = (slot + 1) & mask {
			if other = appendRow(other[:0], columns, int(table[slot]-1)); string(other) == string(key) {
				break
			}
		}
		if table[slot] == 0 {
			table[slot] = uint32(i + 1)
		}
		first[i] = table[slot] - 1
	}
	return first
}

func appendRow(key []byte, columns []*column, i int) []byte {
	for _, c := range columns {
		key = append(key, c.row(i)...)
	}
	return key
}

// withoutNegativeZero returns c with 0 for each -0. Mirrored models have both.
func (c *column) withoutNegativeZero() *column {
	out := *c
	out.data = slices.Clone(c.data)
	for i := 0; c.kind == typeFloat32 && i < len(c.data); i += 4 {
		if binary.LittleEndian.Uint32(c.data[i:]) == 1<<31 {
			out.data[i+3] = 0
		}
	}
	return &out
}
