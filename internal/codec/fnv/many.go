package fnv

// lanes is how many hashes are interleaved: about the latency of one step, in CPU cycles.
const lanes = 4

// SumAll sets sums[i] to the hash of bufs[i]. On a CPU without a vector kernel it
// is faster than calling [Sum] for each: one hash waits on its multiplier most of
// the time, so several can be interleaved at no cost.
func SumAll(sums []uint64, bufs [][]byte) { best.sumAll(sums, bufs) }

// A lane is a hash in progress.
type lane struct {
	sum  *uint64
	rest []byte
}

func (k kernel) sumAll(sums []uint64, bufs [][]byte) {
	busy := make([]lane, 0, lanes)
	for i, b := range bufs {
		if k != portable {
			sums[i] = k.update(Seed, b)
			continue
		}
		sums[i] = Seed
		if busy = append(busy, lane{&sums[i], b}); len(busy) == lanes {
			busy = advance(busy)
		}
	}
	for len(busy) > 1 {
		busy = advance(busy)
	}
	for _, l := range busy {
		*l.sum = updateSerial(*l.sum, l.rest)
	}
}

// advance runs the lanes until the shortest ends, and returns the unfinished ones.
func advance(busy []lane) []lane {
	n := len(busy[0].rest)
	for _, l := range busy {
		n = min(n, len(l.rest))
	}
	// With too few lanes, some are run twice, to the same result.
	a, b, c, d := busy[0], busy[1], busy[2%len(busy)], busy[3%len(busy)]
	*a.sum, *b.sum, *c.sum, *d.sum = update4(*a.sum, *b.sum, *c.sum, *d.sum, a.rest[:n], b.rest, c.rest, d.rest)

	left := busy[:0]
	for _, l := range busy {
		if len(l.rest) > n {
			left = append(left, lane{l.sum, l.rest[n:]})
		}
	}
	return left
}

// update4 advances four hashes over len(b0) bytes each.
func update4(h0, h1, h2, h3 uint64, b0, b1, b2, b3 []byte) (_, _, _, _ uint64) {
	b1, b2, b3 = b1[:len(b0)], b2[:len(b0)], b3[:len(b0)]
	for i := range b0 {
		h0 = (h0 ^ uint64(b0[i])) * prime
		h1 = (h1 ^ uint64(b1[i])) * prime
		h2 = (h2 ^ uint64(b2[i])) * prime
		h3 = (h3 ^ uint64(b3[i])) * prime
	}
	return h0, h1, h2, h3
}
