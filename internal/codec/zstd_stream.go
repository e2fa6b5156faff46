package codec

import (
	"bufio"
	"bytes"
	"io"

	"github.com/klauspost/compress/zstd"
)

func (zstdCodec) NewStream(payload *io.SectionReader, size int64) *Stream {
	input := &errorRecorder{payload: payload}
	return &Stream{input: input, size: size, at: -1, decoder: &zstdDecoder{
		Decoder:  zstdDecoders.Get().(*zstd.Decoder),
		input:    input,
		buffered: bufio.NewReaderSize(nil, 64<<10),
		size:     size,
	}}
}

type zstdDecoder struct {
	*zstd.Decoder
	input    *errorRecorder
	buffered *bufio.Reader
	size     int64
}

func (d *zstdDecoder) restart(current, target int64) (int64, error) {
	if 0 <= current && current <= target {
		return current, nil
	}
	h, start, err := frameHeader(d.input)
	if err != nil {
		return 0, err
	}
	// The decoder allocates the declared window, but no match can reach further
	// back than the content is long. Declare no more than that, or one block.
	const windowByte = 5
	if !h.SingleSegment && h.WindowSize > 0 && h.WindowSize <= maxReadWindow {
		start[windowByte] = min(start[windowByte], windowDescriptor(min(d.size, maxReadWindow)))
	}
	d.buffered.Reset(io.MultiReader(bytes.NewReader(start), d.input.from(int64(len(start)))))
	return 0, d.Reset(d.buffered)
}

func (d *zstdDecoder) release() {
	if d.Decoder != nil && d.Reset(nil) == nil {
		zstdDecoders.Put(d.Decoder)
	}
	d.Decoder = nil
}
