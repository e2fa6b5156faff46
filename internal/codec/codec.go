// Package codec compresses and decompresses payloads with [Zlib] and [Zstd].
//
// A payload's decoded size is always known, and a payload that decodes to any
// other size is damaged. Encoding gives the same bytes on any number of cores.
//
// [EncodeBlocks] writes large content as blocks that decode independently, and
// [ReadBlocks] reads them. To any other decoder they are one ordinary stream.
package codec

import (
	"io"

	"github.com/gamepak/gamepak/internal/codec/inflate"
)

// ErrTrailing accompanies the error for a zlib stream that decoded correctly and
// is followed by other bytes. The engines ignore those, so a reader may too.
var ErrTrailing = inflate.ErrTrailing

// A Codec is one compression method. It is safe across goroutines.
type Codec interface {
	// Name is the method's usual name.
	Name() string
	// Levels returns the default and the highest level. The lowest is 1.
	Levels() (standard, highest int)
	// MaxRatio is the most bytes that one encoded byte can stand for.
	MaxRatio() int64

	// Encode appends the encoding of src to dst.
	Encode(dst, src []byte, level int) []byte
	// BlockSize is about how much content [EncodeBlocks] puts in one block.
	BlockSize(level int) int
	// Portable reports whether every engine can decode a payload that Decode accepts.
	Portable(payload *io.SectionReader) bool

	// Decode fills dst exactly. It may overwrite up to buffer.Slack bytes of
	// dst's spare capacity, and reads src on the calling goroutine only.
	Decode(dst, src []byte) error
	// NewStream decodes a payload of any size in bounded memory.
	NewStream(payload *io.SectionReader, size int64) *Stream

	blockFormat
}
