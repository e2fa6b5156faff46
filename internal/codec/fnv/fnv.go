// Package fnv computes the 64-bit FNV-1a hash, several times faster than hash/fnv.
// Begin with [Sum].
//
// # Method
//
// The step h' = (h^b) * P looks serial, but the XOR only touches the low byte.
// Call that byte l, and let x = l^b and d = x-l. Then h^b = h+d, so n steps give
//
//	h*P^n + d[0]*P^n + d[1]*P^(n-1) + ... + d[n-1]*P
//
// which is a dot product with a fixed table. It remains to find every x. The low
// bytes form a chain of their own, l' = x*0xb3 mod 256, in which no bit depends
// on a higher one. The vector kernels split the input into eight bit planes and
// solve them from the lowest up, each with one prefix XOR over all positions.
// They are written by internal/codec/asmgen.
package fnv

//go:generate go run -C ../asmgen . -out ../fnv/blocks_amd64.s

// Seed is the hash of no bytes.
const Seed uint64 = 0xcbf29ce484222325

const prime = 0x100000001b3

// A kernel is one implementation of the hash.
type kernel int

const (
	portable kernel = iota
	avx2
	avx512
)

func (k kernel) String() string { return [...]string{"portable", "AVX2", "AVX-512"}[k] }

// Kernel names the implementation that this CPU runs.
func Kernel() string { return best.String() }

// Sum returns the hash of b.
func Sum(b []byte) uint64 { return Update(Seed, b) }

// Update returns the hash of the bytes that gave h, followed by b.
func Update(h uint64, b []byte) uint64 { return best.update(h, b) }

func updateSerial(h uint64, b []byte) uint64 {
	for _, c := range b {
		h = (h ^ uint64(c)) * prime
	}
	return h
}
