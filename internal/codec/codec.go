// Package codec compresses and decompresses payloads with [Zlib] and [Zstd].
//
// A payload's decoded size is always known, and a payload that decodes to any
// other size is damaged. Encoding gives the same bytes on any number of cores.
package codec

import (
	"context"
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
	// EncodeStream encodes the size bytes of r as one stream, on so many cores.
	// It returns soon after ctx ends, and does not touch w or r afterwards.
	EncodeStream(ctx context.Context, w io.Writer, r io.Reader, size int64, level, cores int) error
	// PieceSize is how much of a stream one core takes at a time.
	PieceSize(level int) int64
	// Portable reports whether every engine can decode a payload that Decode accepts.
	Portable(payload *io.SectionReader) bool

	// Decode fills dst exactly. It may overwrite up to buffer.Slack bytes of
	// dst's spare capacity, and reads src on the calling goroutine only.
	Decode(dst, src []byte) error
	// NewStream decodes a payload of any size in bounded memory.
	NewStream(payload *io.SectionReader, size int64) *Stream
}
