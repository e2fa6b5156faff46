package codec

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/gamepak/gamepak/internal/buffer"
)

// Zstd is the codec of RFC 8878. It writes one frame with no dictionary, and
// reads any number of frames.
var Zstd Codec = zstdCodec{}

type zstdCodec struct{}

const (
	// maxReadWindow is what Renzora declares at its highest level.
	maxReadWindow = 128 << 20
	// maxPortableWindow is what Renzora's web build accepts.
	maxPortableWindow = 64 << 20
)

func (zstdCodec) Name() string                    { return "zstd" }
func (zstdCodec) Levels() (standard, highest int) { return 3, 22 }
func (zstdCodec) MaxRatio() int64                 { return (128 << 10) / 4 } // a run-length block

// Setting up an encoder or decoder fails only on bad options, and ours are fixed.
var (
	zstdEncoders       [zstd.SpeedBestCompression + 1]sync.Pool
	zstdStreamEncoders [zstd.SpeedBestCompression + 1]sync.Pool
	zstdDecoders       = sync.Pool{New: func() any {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxReadWindow),
			zstd.WithDecodeAllCapLimit(true))
		return d
	}}
)

// encoderFor takes an encoder from pool, or makes one. Frames carry no checksum,
// because the entry has one.
func encoderFor(pool *sync.Pool, speed zstd.EncoderLevel, cores int) *zstd.Encoder {
	e, ok := pool.Get().(*zstd.Encoder)
	if !ok {
		// A narrow window stays in the cache, and on game data costs a thousandth in
		// size. A stream's encoder also holds some fifty windows, and gives a core four.
		window := 512 << 10
		if speed > zstd.SpeedDefault {
			window = 8 << 20
		}
		e, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(speed), zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true),
			zstd.WithWindowSize(window), zstd.WithLowerEncoderMem(true), zstd.WithAllLitEntropyCompression(true),
			zstd.WithEncoderConcurrency(cores), zstd.WithConcurrentBlocks(cores > 1))
	}
	return e
}

func (zstdCodec) Encode(dst, src []byte, level int) []byte {
	speed := zstd.EncoderLevelFromZstd(level)
	e := encoderFor(&zstdEncoders[speed], speed, 1)
	defer zstdEncoders[speed].Put(e)
	return e.EncodeAll(src, dst)
}

func (zstdCodec) EncodeStream(_ context.Context, w io.Writer, r io.Reader, size int64, level int) error {
	speed := zstd.EncoderLevelFromZstd(level)
	// With a concurrency of one the encoder would cut blocks elsewhere.
	e := encoderFor(&zstdStreamEncoders[speed], speed, max(2, runtime.GOMAXPROCS(0)))
	e.ResetContentSize(w, size)
	_, err := e.ReadFrom(io.LimitReader(r, size))
	if closeErr := e.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		zstdStreamEncoders[speed].Put(e)
	}
	return err
}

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
	if err != nil || h.Skippable || h.DictionaryID != 0 || h.WindowSize > maxPortableWindow ||
		h.SingleSegment && h.FrameContentSize > maxPortableWindow {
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
