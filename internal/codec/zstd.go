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

// maxReadWindow is what Renzora declares at its highest level, and the most that it reads.
const maxReadWindow = 128 << 20

func (zstdCodec) Name() string                    { return "zstd" }
func (zstdCodec) Levels() (standard, highest int) { return 3, 22 }
func (zstdCodec) MaxRatio() int64                 { return zstdMaxBlock / 4 } // a run-length block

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
	const checksumSize = 4
	end := int64(h.HeaderSize)
	var raw [zstdBlockHeaderSize]byte
	for last := false; !last; {
		if n, _ := payload.ReadAt(raw[:], end); n < len(raw) {
			return false
		}
		block := parseZstdBlockHeader(raw[:])
		end, last = end+int64(len(raw)+block.size), block.last
	}
	if h.HasCheckSum {
		end += checksumSize
	}
	if end >= payload.Size() {
		return end == payload.Size()
	}
	// The engines accept one skippable frame after the first, and nothing else.
	rest := io.NewSectionReader(payload, end, payload.Size()-end)
	h, _, err = frameHeader(rest)
	return err == nil && h.Skippable && int64(h.HeaderSize)+int64(h.SkippableSize) == rest.Size()
}

// A zstdBlockHeader starts each of the format's own blocks, which hold up to
// zstdMaxBlock bytes. One block of [EncodeBlocks] is a run of those.
type zstdBlockHeader struct {
	last, compressed bool
	size             int // of what follows the header
}

const (
	zstdBlockHeaderSize = 3
	zstdMaxBlock        = 128 << 10
)

func parseZstdBlockHeader(b []byte) zstdBlockHeader {
	const runLength, compressed = 1, 2
	bits := int(b[0]) | int(b[1])<<8 | int(b[2])<<16
	h := zstdBlockHeader{last: bits&1 != 0, compressed: bits>>1&3 == compressed, size: bits >> 3}
	if bits>>1&3 == runLength {
		h.size = 1
	}
	return h
}
