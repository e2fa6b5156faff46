package codec

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"io"

	"github.com/klauspost/compress/flate"

	"github.com/gamepak/gamepak/internal/codec/inflate"
)

// A Decoder is the reading half of a [Codec], which documents its methods.
type Decoder interface {
	Name() string
	Decode(dst, src []byte) error
	NewStream(payload *io.SectionReader, size int64) *Stream
}

// The methods that only ZIP files use. Going back in one of their streams decodes it again from the start.
var (
	Deflate Decoder = &readOnlyCodec{"deflate", inflate.Raw, func(r io.Reader) io.Reader { return flate.NewReader(r) }}
	Bzip2   Decoder = &readOnlyCodec{"bzip2", nil, bzip2.NewReader}
)

type readOnlyCodec struct {
	name        string
	decodeWhole func(dst, src []byte) error // nil if there is no faster way than a stream
	newReader   func(io.Reader) io.Reader
}

func (c *readOnlyCodec) Name() string { return c.name }

func (c *readOnlyCodec) Decode(dst, src []byte) error {
	if c.decodeWhole == nil {
		payload := io.NewSectionReader(bytes.NewReader(src), 0, int64(len(src)))
		_, err := c.NewStream(payload, int64(len(dst))).ReadAt(dst, 0)
		return err
	}
	if err := c.decodeWhole(dst, src); err != nil {
		return corrupt(err)
	}
	return nil
}

func (c *readOnlyCodec) NewStream(payload *io.SectionReader, size int64) *Stream {
	input := &errorRecorder{payload: payload}
	return &Stream{input: input, size: size, at: -1, decoder: &forwardDecoder{input: input, newReader: c.newReader}}
}

// A forwardDecoder can start only at the beginning of its payload.
type forwardDecoder struct {
	io.Reader
	input     *errorRecorder
	newReader func(io.Reader) io.Reader
}

func (d *forwardDecoder) restart(current, target int64) (int64, error) {
	if 0 <= current && current <= target {
		return current, nil
	}
	d.Reader = d.newReader(bufio.NewReaderSize(d.input.from(0), 64<<10))
	return 0, nil
}

func (*forwardDecoder) release() {}
