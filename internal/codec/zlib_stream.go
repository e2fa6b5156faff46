package codec

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sort"

	"github.com/klauspost/compress/flate"

	"github.com/gamepak/gamepak/internal/codec/adler"
	"github.com/gamepak/gamepak/internal/codec/inflate"
)

// Each checkpoint holds a 32 KiB window, so a stream's checkpoints take at most 8 MiB.
const (
	maxCheckpoints       = 256
	minCheckpointSpacing = 512 << 10
)

func (zlibCodec) NewStream(payload *io.SectionReader, size int64) *Stream {
	input := &errorRecorder{payload: payload}
	return &Stream{input: input, size: size, at: -1, decoder: &zlibDecoder{
		input:       input,
		buffered:    bufio.NewReaderSize(nil, 64<<10),
		checkpoints: []flate.InflateCheckpoint{{}},
		spacing:     max(minCheckpointSpacing, size/maxCheckpoints),
		sum:         adler.Seed,
	}}
}

type zlibDecoder struct {
	input       *errorRecorder
	buffered    *bufio.Reader
	inflater    io.Reader
	checkpoints []flate.InflateCheckpoint
	spacing     int64
	at          int64
	sum         uint32 // Adler-32 of the first summed bytes
	summed      int64
}

func (d *zlibDecoder) restart(current, target int64) (int64, error) {
	// Never jump past bytes that are not summed yet, so that the Adler-32 can be checked at the end.
	limit := min(target, d.summed)
	next := sort.Search(len(d.checkpoints), func(i int) bool { return d.checkpoints[i].UncompressedOffset > limit })
	from := d.checkpoints[next-1]
	if from.UncompressedOffset <= current && current <= target {
		return current, nil
	}
	options := []flate.ReaderOpt{flate.WithEobCallback(d.addCheckpoint)}
	if next > 1 {
		options = append(options, flate.WithResumeFrom(from))
	} else if err := d.checkHeader(); err != nil {
		return 0, err
	}
	d.buffered.Reset(d.input.from(int64(len(zlibHeader)) + from.CompressedOffset))
	d.inflater, d.at = flate.NewReaderOpts(d.buffered, options...), from.UncompressedOffset
	return d.at, nil
}

func (d *zlibDecoder) checkHeader() error {
	var h [len(zlibHeader)]byte
	if _, err := d.input.ReadAt(h[:], 0); err != nil {
		return err
	}
	if !inflate.ValidHeader(binary.BigEndian.Uint16(h[:])) {
		return errors.New("bad zlib header")
	}
	return nil
}

func (d *zlibDecoder) addCheckpoint(c flate.InflateCheckpoint) {
	if !c.Final && c.UncompressedOffset >= d.checkpoints[len(d.checkpoints)-1].UncompressedOffset+d.spacing {
		c.Window = bytes.Clone(c.Window)
		d.checkpoints = append(d.checkpoints, c)
	}
}

func (d *zlibDecoder) Read(p []byte) (int, error) {
	n, err := d.inflater.Read(p)
	if d.at += int64(n); d.at > d.summed {
		d.sum, d.summed = adler.Update(d.sum, p[n-int(d.at-d.summed):n]), d.at
	}
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	switch trailer, _ := d.buffered.Peek(5); {
	case len(trailer) < 4 || binary.BigEndian.Uint32(trailer) != d.sum:
		return n, errors.New("the zlib stream does not end in its checksum")
	case len(trailer) > 4:
		return n, ErrTrailing
	}
	return n, io.EOF
}

func (*zlibDecoder) release() {}
