// Package adler computes Adler-32, the checksum that ends a zlib stream.
// Begin with [Update]; [Combine] joins checksums that were computed apart.
package adler

// Seed is the checksum of no bytes.
const Seed uint32 = 1

const (
	modulus = 65521
	// maxRun is how many bytes can be summed before 32 bits might overflow.
	maxRun = 5552
)

// Update returns the checksum of the bytes that gave sum, followed by b.
func Update(sum uint32, b []byte) uint32 {
	low, high := sum&0xffff, sum>>16
	for len(b) > 0 {
		run := b[:min(len(b), maxRun)]
		b = b[len(run):]
		for _, c := range run {
			low += uint32(c)
			high += low
		}
		low, high = low%modulus, high%modulus
	}
	return high<<16 | low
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
