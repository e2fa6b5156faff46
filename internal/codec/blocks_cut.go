package codec

import (
	"bytes"
	"io"
	"math"
	"math/rand/v2"

	"github.com/gamepak/gamepak/internal/buffer"
)

// A cutter splits content into blocks at places that the content itself picks,
// so that an insertion or a deletion changes only the blocks near it.
//
// A block has at least 3/4 of the nominal size and at most twice that size. It
// ends at the first place where a rolling hash of the last 64 bytes is below a
// threshold. The bytes before the least size are not hashed, which spares
// three quarters of the work.
type cutter struct {
	r       io.Reader
	unread  int64
	nominal int
	carried []byte // read already, but after the end of the last block
}

// gear has a random number for each byte value. Changing it moves every cut,
// so that no block of an earlier pack could be kept.
var gear = func() (table [256]uint64) {
	random := rand.NewPCG(1, 2)
	for i := range table {
		table[i] = random.Uint64()
	}
	return table
}()

func (c *cutter) more() bool { return c.unread > 0 || len(c.carried) > 0 }

// next returns the content of the next block.
func (c *cutter) next() (*buffer.Buffer, error) {
	const readStep = 64 << 10
	memory := buffer.Get(int(min(int64(2*c.nominal), int64(len(c.carried))+c.unread)))
	content, filled := memory.Bytes, copy(memory.Bytes, c.carried)
	hash := rollingHash{threshold: math.MaxUint64 / uint64(c.nominal/4)}
	end := min(c.nominal/4*3, len(content))
	for found := false; !found; {
		want := min(end+readStep, len(content))
		if _, err := io.ReadFull(c.r, content[filled:want]); err != nil {
			return nil, err
		}
		c.unread, filled = c.unread-int64(want-filled), want
		var n int
		n, found = hash.findCut(content[end:filled])
		end += n
		found = found || end == len(content)
	}
	c.carried, memory.Bytes = append(c.carried[:0], content[end:filled]...), content[:end]
	return memory, nil
}

// A rollingHash is a gear hash. Each byte shifts it by one bit, so it depends on the last 64.
type rollingHash struct{ value, threshold uint64 }

// findCut hashes b until the hash is below the threshold, and returns how many bytes that took.
func (h *rollingHash) findCut(b []byte) (n int, found bool) {
	const width = 64
	all := len(b)
	if all > width && bytes.Equal(b[1:], b[:all-1]) {
		b = b[:width] // more of the same byte would not change the hash
	}
	hash, limit, table := h.value, h.threshold, &gear
	// Four bytes at a time, so that only every second step waits for an earlier one.
	for ; n < len(b)-3; n += 4 {
		four := b[n : n+4 : n+4]
		g0, g2 := table[four[0]], table[four[2]]
		second := hash<<2 + (g0<<1 + table[four[1]])
		fourth := second<<2 + (g2<<1 + table[four[3]])
		if hash<<1+g0 < limit || second < limit || second<<1+g2 < limit || fourth < limit {
			break
		}
		hash = fourth
	}
	for ; n < len(b); n++ {
		if hash = hash<<1 + table[b[n]]; hash < limit {
			return n + 1, true
		}
	}
	h.value = hash
	return all, false
}
