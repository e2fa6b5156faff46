package encode

import (
	"io"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/format"
)

// A sample is evenly spaced pieces of a file, the first and the last among
// them. A piece is long enough to show any match that deflate could find.
const (
	pieceSize    = 48 << 10
	pieceSpacing = 384 << 10
	maxPieces    = 1024
)

// hopeless reports whether compressing the content cannot pay, going by a
// sample. Levels above the default ask for every byte, and take no such shortcut.
func (r *run) hopeless(content io.ReaderAt, size int64) bool {
	if standard, _ := r.Format.Codec.Levels(); !r.Format.Sampled || size < pieceSpacing || r.Level > standard {
		return false
	}
	piece, scratch := buffer.Get(pieceSize), buffer.Get(pieceSize)
	defer piece.Release()
	defer scratch.Release()
	gaps := min(size/pieceSpacing+1, maxPieces)
	for i := range gaps + 1 {
		if n, _ := content.ReadAt(piece.Bytes, (size-pieceSize)/gaps*i); n < pieceSize {
			return false // reading it all will tell why
		}
		encoded := r.Format.Codec.Encode(scratch.Bytes[:0], piece.Bytes, r.Level)
		if format.Pays(pieceSize, int64(len(encoded)), r.Gain/2) {
			return false
		}
	}
	return true
}

// hopelessLarge is hopeless for a source that is not in memory.
func (r *run) hopelessLarge(s *Source) bool {
	content, err := s.Open()
	if err != nil {
		return false // reading it all will tell why
	}
	defer content.Close()
	// To sample another pack's compressed file would be to decode it.
	at, ok := content.(io.ReaderAt)
	return ok && (!s.Packed || s.Encoded != nil && !s.Encoded.Compressed) && r.hopeless(at, s.Size)
}
