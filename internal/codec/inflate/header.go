package inflate

// codeLengths sorts a block's symbols by codeword length as its header is read,
// so that unused symbols cost nothing. As in the header, the distance symbols
// are numbered on from the literals and lengths.
type codeLengths struct {
	count   [maxCodeLength + 1]uint16
	symbols [maxCodeLength + 1][numLitLens + numDistances]uint16
}

func (l *codeLengths) reset() { clear(l.count[:]) }

func (l *codeLengths) add(symbol, length int) {
	length &= maxCodeLength
	l.symbols[length][l.count[length]] = uint16(symbol)
	l.count[length]++
}

func (l *codeLengths) addRun(from, to, length int) {
	for symbol := from; symbol < to; symbol++ {
		l.add(symbol, length)
	}
}

// split returns the symbols below boundary, and the rest.
func (l *codeLengths) split(boundary int) (low, high code) {
	for length := 1; length <= maxCodeLength; length++ {
		all := l.symbols[length][:l.count[length]]
		n := len(all)
		for n > 0 && int(all[n-1]) >= boundary {
			n--
		}
		low[length], high[length] = all[:n], all[n:]
	}
	return low, high
}

func (l *codeLengths) build(t *tables, litLens int) bool {
	litLen, distance := l.split(litLens)
	return litLen.build(t.litLen[:], litLenBits, litLenMeanings[:], 0) &&
		distance.build(t.distance[:], distanceBits, distanceMeanings[:], litLens)
}

// The header's own code has a symbol for each codeword length and three for runs.
const (
	repeatLast = maxCodeLength + 1 + iota
	fewZeros
	manyZeros
	numHeaderSymbols

	headerBits = 7
)

type headerTable [1 << headerBits]entry

var headerOrder = [numHeaderSymbols]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}

var headerMeanings = func() (m [numHeaderSymbols]entry) {
	for symbol := range m {
		m[symbol] = newEntry(symbol, 0)
	}
	return m
}()

// readTables reads the header of a dynamic block into d.dynamic.
func (d *decoder) readTables() error {
	litLens, distances, headerSymbols := int(d.take(5))+257, int(d.take(5))+1, d.take(4)+4
	if litLens > numLitLens-2 || distances > numDistances-2 {
		return errBlock
	}
	var table headerTable
	if !d.readHeaderCode(&table, headerSymbols) ||
		!d.readLengths(&table, litLens+distances) ||
		!d.lengths.build(&d.dynamic, litLens) {
		return errCode
	}
	return nil
}

func (d *decoder) readHeaderCode(table *headerTable, n uint) bool {
	var lengths [numHeaderSymbols]uint8
	for _, symbol := range headerOrder[:n] {
		if d.count < 3 {
			d.refill()
		}
		lengths[symbol] = uint8(d.take(3))
	}
	d.lengths.reset()
	for symbol, length := range lengths {
		d.lengths.add(symbol, int(length))
	}
	c, _ := d.lengths.split(numHeaderSymbols)
	return c.build(table[:], headerBits, headerMeanings[:], 0)
}

// readLengths reads the codeword lengths of n symbols into d.lengths.
func (d *decoder) readLengths(table *headerTable, n int) bool {
	d.lengths.reset()
	symbol, last := 0, 0
	for symbol < n {
		if d.count < 2*headerBits {
			d.refill()
		}
		e := table[d.bits%uint64(len(table))]
		d.take(e.width())
		switch e.base() {
		default:
			if e == invalid {
				return false
			}
			last = e.base()
			d.lengths.add(symbol, last)
			symbol++
		case repeatLast:
			end := symbol + 3 + int(d.take(2))
			if symbol == 0 || end > n {
				return false
			}
			d.lengths.addRun(symbol, end, last)
			symbol = end
		case fewZeros:
			symbol, last = symbol+3+int(d.take(3)), 0
		case manyZeros:
			symbol, last = symbol+11+int(d.take(7)), 0
		}
	}
	return symbol == n
}
