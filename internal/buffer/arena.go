package buffer

const (
	// slabSize is the most memory that one small slice of an [Arena] keeps alive.
	slabSize = 16 << 20
	// alignment suits any type that a slice may be cast to, vectors included.
	alignment = 16
)

// An Arena hands out many slices from a few large, garbage-collected allocations, called slabs. It is for one
// goroutine at a time.
type Arena struct {
	free     []byte
	expected int64 // the estimated total of all calls to Take
	taken    int64
}

// NewArena returns an arena from which about expected bytes will be taken. It allocates nothing yet.
func NewArena(expected int64) *Arena { return &Arena{expected: expected} }

// Take returns n bytes of arbitrary content. Their capacity adds [Slack], which
// may be written to until the next call.
func (a *Arena) Take(n int) []byte {
	padded := (n + alignment - 1) &^ (alignment - 1)
	// Once the estimate is used up, a new slab is an eighth of the total so far.
	slab := int(min(max(a.expected-a.taken, a.taken/8), slabSize))
	a.taken += int64(n)
	if padded+Slack > len(a.free) {
		if padded >= slab/4 && len(a.free) > 0 {
			return Large(n)
		}
		a.free = Large(max(padded, slab+slab/64))
		a.free = a.free[:cap(a.free)]
	}
	taken := a.free[: n : n+Slack]
	a.free = a.free[padded:]
	return taken
}

// Large returns n new bytes, with [Slack] more capacity, that are about to be filled. Where
// the system has huge pages it asks for them, which spares most of the cost of touching new memory.
func Large(n int) []byte {
	b := make([]byte, n, n+Slack)
	preferHugePages(b)
	return b
}
