// Package fnv computes the 64-bit FNV-1a hash. Begin with [Sum].
package fnv

// Seed is the hash of no bytes.
const Seed uint64 = 0xcbf29ce484222325

const prime = 0x100000001b3

// Sum returns the hash of b.
func Sum(b []byte) uint64 { return Update(Seed, b) }

// Update returns the hash of the bytes that gave h, followed by b.
func Update(h uint64, b []byte) uint64 {
	for _, c := range b {
		h = (h ^ uint64(c)) * prime
	}
	return h
}

// Kernel names the implementation that this CPU runs.
func Kernel() string { return "portable" }
