package delta

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/gamepak/gamepak/internal/dist/wire"
)

// The bounds of one segment, and so of a player's memory.
const (
	maxLiterals   = 4 << 20
	maxDictionary = 8 << 20
	maxSteps      = 1 << 16
	maxStored     = 8 << 20
	window        = 16 << 20 // reaches from the last literal to the dictionary's start
)

// An extent is a part of the stream of sources.
type extent struct{ offset, size int64 }

func (e extent) end() int64 { return e.offset + e.size }

// A step makes output: first some of the literals, then a copy from the sources.
type step struct {
	literals int64
	copied   extent
}

// A header leads a segment. One zstd frame of literals follows it.
//
//	count, then that many extents    the frame's raw dictionary
//	count, then that many steps      literal count, extent
//
// An extent is its distance from the end of the one before, and its size.
type header struct {
	dictionary []extent
	steps      []step
}

func (h *header) encode() []byte {
	var w wire.Writer
	var end int64
	write := func(e extent) {
		w.Signed(e.offset - end)
		w.Int(e.size)
		end = e.end()
	}
	w.Len(len(h.dictionary))
	for _, e := range h.dictionary {
		write(e)
	}
	w.Len(len(h.steps))
	for _, s := range h.steps {
		w.Int(s.literals)
		write(s.copied)
	}
	return w
}

// parseHeader checks that a segment stays within its bounds and the sources,
// and that it makes size bytes.
func parseHeader(segment []byte, sourceSize, size int64) (h header, literals int64, frame []byte, err error) {
	r := wire.NewReader(segment)
	var end, dictionary int64
	read := func() extent {
		e := extent{end + r.Signed(), r.Int()}
		end = e.end()
		r.Require(e.offset >= 0 && end <= sourceSize, "a segment reads outside its sources")
		return e
	}
	for range r.Index(maxSteps + 1) {
		e := read()
		dictionary += e.size
		r.Require(dictionary <= maxDictionary, "a segment's dictionary is too large")
		h.dictionary = append(h.dictionary, e)
	}
	for range r.Index(maxSteps + 1) {
		s := step{r.Int(), read()}
		literals += s.literals
		size -= s.literals + s.copied.size
		r.Require(literals <= maxLiterals && size >= 0, "a segment makes too much")
		h.steps = append(h.steps, s)
	}
	r.Require(size == 0, "a segment makes too little")
	return h, literals, r.Rest(), r.Err()
}

// loadDictionary gathers the dictionary's extents into buf.
func (h *header) loadDictionary(buf []byte, sources io.ReaderAt) ([]byte, error) {
	var size int
	for _, e := range h.dictionary {
		size += int(e.size)
	}
	buf = slices.Grow(buf[:0], size)
	for _, e := range h.dictionary {
		n := len(buf)
		buf = buf[:n+int(e.size)]
		if err := readAt(sources, buf[n:], e.offset); err != nil {
			return nil, err
		}
	}
	return buf, nil
}

// merge sorts extents and joins those that touch.
func merge(extents []extent) []extent {
	slices.SortFunc(extents, func(a, b extent) int { return cmp.Compare(a.offset, b.offset) })
	merged := extents[:0]
	for _, e := range extents {
		if n := len(merged) - 1; n >= 0 && e.offset <= merged[n].end() {
			merged[n].size = max(merged[n].size, e.end()-merged[n].offset)
		} else {
			merged = append(merged, e)
		}
	}
	return merged
}

// ReadData writes the stream of fresh contents to w. The caller has checked
// data against the hashes in p.Segments.
func (p *Plan) ReadData(w io.Writer, data io.Reader, sources io.ReaderAt) error {
	d := decoder{w: w, sources: io.NewSectionReader(sources, 0, p.SourceSize()), buf: make([]byte, 256<<10)}
	var stored []byte
	for _, s := range p.Segments {
		stored = slices.Grow(stored[:0], int(s.Stored.Size))[:s.Stored.Size]
		if _, err := io.ReadFull(data, stored); err != nil {
			return err
		}
		if err := d.segment(stored, s.Size); err != nil {
			return err
		}
	}
	return nil
}

type decoder struct {
	w                         io.Writer
	sources                   *io.SectionReader
	dictionary, literals, buf []byte
}

func (d *decoder) segment(stored []byte, size int64) error {
	h, count, frame, err := parseHeader(stored, d.sources.Size(), size)
	if err != nil {
		return err
	}
	if d.dictionary, err = h.loadDictionary(d.dictionary, d.sources); err != nil {
		return err
	}
	literals, err := d.decompress(frame, int(count))
	if err != nil {
		return err
	}
	for _, s := range h.steps {
		if _, err := d.w.Write(literals[:s.literals]); err != nil {
			return err
		}
		literals = literals[s.literals:]
		for left := s.copied; left.size > 0; {
			b := d.buf[:min(left.size, int64(len(d.buf)))]
			if err := readAt(d.sources, b, left.offset); err != nil {
				return err
			}
			if _, err := d.w.Write(b); err != nil {
				return err
			}
			left = extent{left.offset + int64(len(b)), left.size - int64(len(b))}
		}
	}
	return nil
}

func (d *decoder) decompress(frame []byte, size int) ([]byte, error) {
	z, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(window),
		zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderDictRaw(0, d.dictionary))
	if err != nil {
		return nil, err
	}
	defer z.Close()
	d.literals, err = z.DecodeAll(frame, slices.Grow(d.literals[:0], size))
	if err != nil || len(d.literals) != size {
		return nil, fmt.Errorf("%w: a segment's literals do not decode", wire.ErrInvalid)
	}
	return d.literals, nil
}
