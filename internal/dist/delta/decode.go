// Package delta describes one version of a component in terms of another. It
// works on decoded contents alone, so it does not matter how either side compressed.
//
// A delta is a [manifest.DeltaPlan] and segments. The plan names two streams: the
// sources, which are old contents end to end, and the fresh contents end to end.
// The segments make the second stream out of the first, each in bounded memory.
//
// A publisher calls [Diff] and then [Draft.WriteData]. A player calls [Decode].
package delta

import (
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/dist/wire"
)

// Decode writes the stream of fresh contents to w. stored returns the bytes of a
// segment, which the caller has checked against its hash.
func Decode(
	w io.Writer, segments []manifest.Segment, stored func(i int) ([]byte, error), sources *io.SectionReader,
) error {
	d := decoder{w: w, sources: sources, buf: make([]byte, 256<<10)}
	for i, s := range segments {
		b, err := stored(i)
		if err != nil {
			return err
		}
		if err := d.segment(b, s.Size); err != nil {
			return err
		}
	}
	return nil
}

type decoder struct {
	w                      io.Writer
	sources                *io.SectionReader
	dictionary, frame, buf []byte

	// How much of the segment is written, and the corrections still to make.
	written int64
	offsets []int64
	deltas  []byte
}

func (d *decoder) segment(stored []byte, size int64) error {
	h, count, frame, err := parseSegment(stored, d.sources.Size(), size)
	if err != nil {
		return err
	}
	if d.dictionary, err = h.loadDictionary(d.dictionary, d.sources); err != nil {
		return err
	}
	if d.frame, err = decompress(d.frame, frame, d.dictionary, count); err != nil {
		return err
	}
	if d.offsets, d.deltas, err = parseCorrections(d.frame[count:], size); err != nil {
		return err
	}
	d.written = 0
	literals := d.frame
	for _, s := range h.steps {
		if err := d.write(literals[:s.literals]); err != nil {
			return err
		}
		literals = literals[s.literals:]
		for left := s.copied; left.size > 0; {
			b := d.buf[:min(left.size, int64(len(d.buf)))]
			if err := readAt(d.sources, b, left.offset); err != nil {
				return err
			}
			if err := d.write(b); err != nil {
				return err
			}
			left = extent{left.offset + int64(len(b)), left.size - int64(len(b))}
		}
	}
	return nil
}

// write corrects b in place, and writes it.
func (d *decoder) write(b []byte) error {
	for len(d.offsets) > 0 && d.offsets[0] < d.written+int64(len(b)) {
		b[d.offsets[0]-d.written] += d.deltas[0]
		d.offsets, d.deltas = d.offsets[1:], d.deltas[1:]
	}
	d.written += int64(len(b))
	_, err := d.w.Write(b)
	return err
}

// decompress decodes a segment's frame, which holds at least so many literals, into the memory of buf.
func decompress(buf, frame, dictionary []byte, literals int64) ([]byte, error) {
	z, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(window),
		zstd.WithDecoderDictRaw(0, dictionary))
	if err != nil {
		return nil, err
	}
	defer z.Close()
	buf, err = z.DecodeAll(frame, slices.Grow(buf[:0], int(literals)))
	if err != nil || int64(len(buf)) < literals || len(buf) > maxFrame {
		return nil, fmt.Errorf("%w: a segment's literals do not decode", wire.ErrInvalid)
	}
	return buf, nil
}
