package inflate

import (
	"math/bits"
	"math/rand/v2"
)

// A streamWriter writes valid deflate data that no real encoder would: lopsided
// codes, whose longest codewords are used as often as their shortest.
type streamWriter struct {
	*rand.Rand
	data    []byte
	bits    int
	decoded int
}

func randomStream(seed uint64) []byte {
	w := streamWriter{Rand: rand.New(rand.NewPCG(seed, 0))}
	for blocks := 1 + w.IntN(3); blocks > 0; blocks-- {
		w.put(1/blocks, 1) // set on the last
		w.put(2, 2)
		w.block()
	}
	return w.data
}

func (w *streamWriter) put(value, width int) {
	for i := range width {
		if w.bits%8 == 0 {
			w.data = append(w.data, 0)
		}
		w.data[w.bits/8] |= byte(value >> i & 1 << (w.bits % 8))
		w.bits++
	}
}

// A testCode gives each symbol's codeword and its length, which is 0 if it has none.
type testCode struct{ words, lengths, used []int }

// code returns a complete code over some of n symbols, the required one among them.
func (w *streamWriter) code(n, required int) testCode {
	leaves := []int{1, 1}
	for want := 2 + w.IntN(n-1); len(leaves) < want; {
		i := max(w.IntN(len(leaves)), w.IntN(2)*(len(leaves)-1))
		if leaves[i] < maxCodeLength {
			leaves[i]++
			leaves = append(leaves, leaves[i])
		}
	}
	c := testCode{words: make([]int, n), lengths: make([]int, n)}
	for i, offset := range append([]int{-1}, w.Perm(n-1)...)[:len(leaves)] {
		symbol := (required + 1 + offset) % n
		c.lengths[symbol], c.used = leaves[i], append(c.used, symbol)
	}
	for length, next := 1, 0; length <= maxCodeLength; length, next = length+1, next*2 {
		for symbol := range n {
			if c.lengths[symbol] == length {
				c.words[symbol] = int(bits.Reverse16(uint16(next)) >> (16 - length))
				next++
			}
		}
	}
	return c
}

// symbol writes a codeword with random extra bits, and returns their value.
func (w *streamWriter) symbol(c testCode, symbol int, meaning entry) int {
	extra := w.IntN(1 << meaning.width())
	w.put(c.words[symbol], c.lengths[symbol])
	w.put(extra, int(meaning.width()))
	return meaning.base() + extra
}

func (w *streamWriter) block() {
	litLen, distance := w.code(286, endOfBlock), w.code(30, 0)
	w.put(286-257, 5)
	w.put(30-1, 5)
	w.put(numHeaderSymbols-4, 4)
	for _, symbol := range headerOrder {
		w.put(4*(1-int(symbol)/repeatLast), 3) // four bits for a length, none for a run
	}
	for _, length := range append(litLen.lengths, distance.lengths...) {
		w.put(int(bits.Reverse8(uint8(length))>>4), 4)
	}

	for range w.IntN(1500) {
		l, d := litLen.used[w.IntN(len(litLen.used))], distance.used[w.IntN(len(distance.used))]
		if w.IntN(2) == 0 {
			l = max(l, litLen.used[w.IntN(len(litLen.used))])
		}
		farthest := distanceMeanings[d].base() + 1<<distanceMeanings[d].width() - 1
		switch {
		case l < endOfBlock:
			w.symbol(litLen, l, 0)
			w.decoded++
		case l > endOfBlock && farthest <= w.decoded:
			w.decoded += w.symbol(litLen, l, litLenMeanings[l])
			w.symbol(distance, d, distanceMeanings[d])
		}
	}
	w.symbol(litLen, endOfBlock, 0)
}
