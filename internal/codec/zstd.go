package codec

import (
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/gamepak/gamepak/internal/buffer"
)

// Zstd is the codec of RFC 8878. It writes one frame with no dictionary, and
// reads any number of frames.
var Zstd Codec = zstdCodec{}

type zstdCodec struct{}

const (
	// maxReadWindow is what Renzora declares at its highest level, and the most that it reads.
	maxReadWindow = 128 << 20
)

func (zstdCodec) Name() string                    { return "zstd" }
func (zstdCodec) Levels() (standard, highest int) { return 3, 22 }
func (zstdCodec) MaxRatio() int64                 { return (128 << 10) / 4 } // a run-length block

// Setting up a decoder fails only on bad options, and ours are fixed.
var zstdDecoders = sync.Pool{New: func() any {
	d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxReadWindow),
		zstd.WithDecodeAllCapLimit(true))
	return d
}}

func (zstdCodec) Decode(dst, src []byte) error {
	// Not deferred: a decoder that a memory fault interrupted must not be reused.
	d := zstdDecoders.Get().(*zstd.Decoder)
	out, err := d.DecodeAll(src, dst[:0:min(cap(dst), len(dst)+buffer.Slack)])
	zstdDecoders.Put(d)
	switch {
	case len(out) > len(dst) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return corrupt(errTooLong)
	case err != nil:
		return corrupt(err)
	case len(out) < len(dst) || len(src) == 0:
		return corrupt(errTooShort)
	}
	if len(out) > 0 && &out[0] != &dst[0] {
		copy(dst, out)
	}
	return nil
}

func frameHeader(payload io.ReaderAt) (h zstd.Header, raw []byte, err error) {
	raw = make([]byte, zstd.HeaderMaxSize)
	n, _ := payload.ReadAt(raw, 0) // a short read makes Decode fail
	return h, raw[:n], h.Decode(raw[:n])
}

func (zstdCodec) Portable(payload *io.SectionReader) bool {
	h, _, err := frameHeader(payload)
	if err != nil || h.Skippable || h.DictionaryID != 0 || h.WindowSize > maxReadWindow ||
		h.SingleSegment && h.FrameContentSize > maxReadWindow {
		return false
	}
	const runLengthBlock, checksumSize = 1, 4
	end := int64(h.HeaderSize)
	var b [3]byte
	for last := false; !last; {
		if n, _ := payload.ReadAt(b[:], end); n < len(b) {
			return false
		}
		block := int64(b[0]) | int64(b[1])<<8 | int64(b[2])<<16
		size := block >> 3
		if block>>1&3 == runLengthBlock {
			size = 1
		}
		end, last = end+int64(len(b))+size, block&1 != 0
	}
	if h.HasCheckSum {
		end += checksumSize
	}
	return end == payload.Size()
}
