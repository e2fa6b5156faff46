// Package adler computes Adler-32, the checksum that ends a zlib stream.
// Begin with [Update]; [Combine] joins checksums that were computed apart.
package adler

import (
	"encoding/binary"
	"slices"
)

// Seed is the checksum of no bytes.
const Seed uint32 = 1

const (
	modulus = 65521
	// maxRun is how many bytes can be summed before 32 bits might overflow (5552),
	// rounded down to whole steps of the vector kernel.
	maxRun = 5504
)

// Update returns the checksum of the bytes that gave sum, followed by b.
func Update(sum uint32, b []byte) uint32 {
	low, high := sum&0xffff, sum>>16
	for run := range slices.Chunk(b, maxRun) {
		low, high = add(low, high, run)
		low, high = low%modulus, high%modulus
	}
	return high<<16 | low
}

// addPortable advances the two sums over b without reducing them.
func addPortable(low, high uint32, b []byte) (_, _ uint32) {
	// With four bytes spread over the 16-bit fields of a word, one multiplication
	// leaves their weighted sum in the top field.
	const fields = 0x0001_0001_0001_0001
	for ; len(b) >= 8; b = b[8:] {
		word := binary.LittleEndian.Uint64(b)
		even, odd := word&(0xff*fields), word>>8&(0xff*fields)
		high += 8*low + uint32((even*0x0008_0006_0004_0002+odd*0x0007_0005_0003_0001)>>48)
		low += uint32((even + odd) * fields >> 48)
	}
	for _, c := range b {
		low += uint32(c)
		high += low
	}
	return low, high
}

// Combine returns the checksum of two byte strings joined, given the checksum
// of each and the length of the second.
func Combine(a, b uint32, lenB int64) uint32 {
	// The low half of b started from 1 rather than from the low half of a,
	// and the high half took in that difference once for every byte.
	shortfall := uint64(a&0xffff) + modulus - 1
	low := uint64(b&0xffff) + shortfall
	high := uint64(a>>16) + uint64(b>>16) + shortfall*uint64(lenB%modulus)
	return uint32(high%modulus<<16 | low%modulus)
}
