package delta

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// seedSize is how many equal bytes start a near copy.
	seedSize = 12
	// maxSeedBits is the logarithm of the most slots for seeds.
	maxSeedBits = 22
	// minLead is by how many bytes an exact match must beat the current copy to end it.
	minLead = 12
	// minNearCopy is the shortest near copy that is worth a step.
	minNearCopy = 32
)

// A nearMatcher turns literals into copies that need only a few bytes corrected.
// A rebuilt program is like that: its code has moved, and so addresses differ
// throughout, but by the same few amounts.
type nearMatcher struct {
	seeds []int32 // a position in the dictionary, plus 1, for each hash

	dictionary []byte
	extents    []extent // where the dictionary lies in the sources
	starts     []int64  // where each of those begins in the dictionary

	// The segment so far.
	steps       []step
	literals    []byte
	pending     int64 // literals that no step has yet
	corrections corrections
	written     int64
}

// rewrite returns a segment with the same output as h and literals: its header,
// and the parts of its frame. It reports false if that would break the limits.
func (m *nearMatcher) rewrite(h header, literals, dictionary []byte) (header, [][]byte, bool) {
	if len(dictionary) < seedSize {
		return h, nil, false
	}
	*m = nearMatcher{seeds: m.seeds, dictionary: dictionary, extents: h.dictionary, literals: m.literals[:0]}
	m.index()
	for _, s := range h.steps {
		m.match(literals[:s.literals])
		m.addCopy(s.copied)
		literals = literals[s.literals:]
	}
	encoded := m.corrections.encode()
	split := len(encoded) - len(m.corrections.deltas)
	fits := len(m.steps) <= maxSteps && len(m.literals)+len(encoded) <= maxFrame
	return header{h.dictionary, m.steps}, [][]byte{m.literals, encoded[:split], encoded[split:]}, fits
}

func (m *nearMatcher) seedHash(b []byte) uint64 {
	h := binary.LittleEndian.Uint64(b)*multiplier + uint64(binary.LittleEndian.Uint32(b[8:]))
	return h * multiplier >> (65 - bits.Len(uint(len(m.seeds))))
}

func (m *nearMatcher) index() {
	slots := 1 << min(bits.Len(uint(len(m.dictionary)))+1, maxSeedBits)
	m.seeds = slices.Grow(m.seeds[:0], slots)[:slots]
	clear(m.seeds)
	for i := 0; i+seedSize <= len(m.dictionary); i += 2 {
		m.seeds[m.seedHash(m.dictionary[i:])] = int32(i + 1)
	}
	var start int64
	for _, e := range m.extents {
		m.starts, start = append(m.starts, start), start+e.size
	}
}

// equalAt reports whether data[i] is the dictionary's byte shift places further on.
func (m *nearMatcher) equalAt(data []byte, i, shift int) bool {
	return uint(i+shift) < uint(len(m.dictionary)) && m.dictionary[i+shift] == data[i]
}

// match keeps to one alignment of data with the dictionary until an exact match at another is clearly better.
func (m *nearMatcher) match(data []byte) {
	start, shift := 0, -len(data) // at first nothing is aligned
	for i := 0; i+seedSize <= len(data); i++ {
		if m.equalAt(data, i, shift) {
			continue
		}
		found := int(m.seeds[m.seedHash(data[i:])]) - 1
		if found < 0 {
			continue
		}
		end, lead := i, 0
		for ; end < len(data) && m.equalAt(data, end, found-i); end++ {
			if !m.equalAt(data, end, shift) {
				lead++
			}
		}
		if lead >= minLead {
			// Of the bytes in between, the old alignment takes some from the front, and the new from the back.
			copied := m.bestReach(data, start, i, 1, shift)
			next := i - m.bestReach(data, i-1, start+copied-1, -1, found-i)
			m.add(data[:next], start, copied, shift)
			start, shift = next, found-i
		}
		i = max(i, end-1)
	}
	m.add(data, start, m.bestReach(data, start, len(data), 1, shift), shift)
}

// bestReach goes from one position towards another, and returns the distance over
// which equal bytes outnumber the others by most.
func (m *nearMatcher) bestReach(data []byte, from, to, direction, shift int) (reach int) {
	score, best := 0, 0
	for i := from; i != to && uint(i+shift) < uint(len(m.dictionary)); i += direction {
		if data[i] != m.dictionary[i+shift] {
			score--
		} else if score++; score > best {
			best, reach = score, (i-from)*direction+1
		}
	}
	return reach
}

// add describes data[start:] as a near copy of so many bytes, and then literals.
func (m *nearMatcher) add(data []byte, start, copied, shift int) {
	if copied < minNearCopy {
		copied = 0
	}
	for i := start; i < start+copied; i++ {
		if delta := data[i] - m.dictionary[i+shift]; delta != 0 {
			m.corrections.add(m.written+int64(i-start), delta)
		}
	}
	// Neighbours in the dictionary need not be so in the sources.
	for at, left := int64(start+shift), int64(copied); left > 0; {
		i, _ := slices.BinarySearch(m.starts, at+1)
		within, e := at-m.starts[i-1], m.extents[i-1]
		size := min(left, e.size-within)
		m.addCopy(extent{e.offset + within, size})
		at, left = at+size, left-size
	}
	literals := data[start+copied:]
	m.literals = append(m.literals, literals...)
	m.pending, m.written = m.pending+int64(len(literals)), m.written+int64(len(literals))
}

func (m *nearMatcher) addCopy(e extent) {
	if last := len(m.steps) - 1; last >= 0 && m.pending == 0 && m.steps[last].copied.end() == e.offset {
		m.steps[last].copied.size += e.size
	} else {
		m.steps = append(m.steps, step{m.pending, e})
	}
	m.pending, m.written = 0, m.written+e.size
}
