// Package buffer recycles byte slices, so that steady reading and packing
// allocate nothing.
package buffer

import (
	"math/bits"
	"sync"
)

// Slack is the spare capacity that every Buffer has. Decoders copy in wide
// words, and so run faster, when they may write a little past the end.
const Slack = 32

// Sizes are rounded up to a power of two in this range; larger ones are not kept.
const (
	smallestClass = 12
	largestClass  = 24
)

var pools [largestClass + 1]sync.Pool

// A Buffer holds bytes of arbitrary content until Release.
type Buffer struct {
	Bytes []byte
	class int
}

// Get returns a Buffer of n bytes.
func Get(n int) *Buffer {
	class := max(smallestClass, bits.Len(uint(max(n, 1)-1)))
	if class > largestClass {
		return &Buffer{make([]byte, n, n+Slack), class}
	}
	b, ok := pools[class].Get().(*Buffer)
	if !ok {
		b = &Buffer{make([]byte, 1<<class+Slack), class}
	}
	b.Bytes = b.Bytes[:n]
	return b
}

// Release gives b back for reuse. A nil Buffer is ignored.
func (b *Buffer) Release() {
	if b != nil && b.class <= largestClass {
		pools[b.class].Put(b)
	}
}
