package codec

import "math/bits"

// An fseTable decodes one field of zstd's sequences (RFC 8878, 4.1). The zstd
// library has its own, but does not export it.
type fseTable struct {
	defined bool
	log     int // there are 1<<log states
	states  [1 << 9]fseState
}

// An fseState yields a code. The next state is base plus so many bits of input.
type fseState struct {
	code, bits uint8
	base       uint16
}

// read sets up the table for a field as mode says, and reports whether its description is valid.
func (t *fseTable) read(in *bitCursor, field, mode int) bool {
	const predefined, runLength, described = 0, 1, 2
	limits := &sequenceFields[field]
	switch mode {
	case predefined:
		t.build(limits.defaultLog, limits.defaultCounts)
	case runLength:
		code := in.next(8)
		t.defined, t.log, t.states[0] = code <= limits.maxCode, 0, fseState{code: uint8(code)}
	case described:
		var memory [64]int16
		log, counts := in.next(4)+5, memory[:limits.maxCode+1]
		if log > limits.maxLog || !readCounts(in, log, counts) {
			return false
		}
		t.build(log, counts)
	}
	// The fourth mode keeps the table of the block before.
	return t.defined && in.at < 8*len(in.data)
}

// readCounts reads how many of the 1<<log states each code has. -1 stands for one state of a rare code.
func readCounts(in *bitCursor, log int, counts []int16) bool {
	left := 1 << log
	for code := 0; left > 0 && code < len(counts); code++ {
		// The value is at most left+1, and the lowest ones take one bit less.
		width := bits.Len(uint(left + 1))
		short := 1<<width - 1 - (left + 1)
		value := in.next(width - 1)
		if value >= short && in.next(1) == 1 {
			value += 1<<(width-1) - short
		}
		counts[code] = int16(value - 1)
		left -= max(value-1, 1-value)
		for more := value == 1; more; { // a count of zero is followed by how many more there are
			zeros := in.next(2)
			code, more = code+zeros, zeros == 3
		}
	}
	in.at = (in.at + 7) &^ 7
	return left == 0
}

func (t *fseTable) build(log int, counts []int16) {
	t.defined, t.log = true, log
	size := 1 << log
	var next [64]int
	common := size // rare codes take the states from here on
	for code, count := range counts {
		if next[code] = int(count); count < 0 {
			common--
			t.states[common].code, next[code] = uint8(code), 1
		}
	}
	at, step := 0, size>>1+size>>3+3
	for code, count := range counts {
		for range count {
			t.states[at].code = uint8(code)
			for at = (at + step) % size; at >= common; {
				at = (at + step) % size
			}
		}
	}
	for i := range size {
		s := &t.states[i]
		n := next[s.code]
		next[s.code]++
		s.bits = uint8(log + 1 - bits.Len(uint(n)))
		s.base = uint16(n<<s.bits - size)
	}
}
