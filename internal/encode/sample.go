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
	if !r.Format.Sampled || size < pieceSpacing || r.isSlow() {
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

// levelFor returns the level for content. For zstd the default one takes twice
// the time of the quick one, and saves about 4% on text and sound but 17% on meshes.
func (r *run) levelFor(content io.ReaderAt, size int64) int {
	const (
		minPiece, maxPiece = 4 << 10, 16 << 10
		sampleShare        = 16
		spacing, maxCount  = 1 << 20, 256
		tolerance          = 6 // percent
	)
	quick := r.Format.QuickLevel
	if standard, _ := r.Format.Codec.Levels(); quick == 0 || r.Level != standard {
		return r.Level
	}
	length := int(min(size/sampleShare, maxPiece))
	if length < minPiece {
		return quick
	}
	piece, scratch := buffer.Get(length), buffer.Get(length)
	defer piece.Release()
	defer scratch.Release()
	count, quickly, carefully := min(size/spacing+1, maxCount), 0, 0
	for i := range count {
		if n, _ := content.ReadAt(piece.Bytes, size/count*i+(size/count-int64(length))/2); n < length {
			return r.Level // reading it all will tell why
		}
		quickly += len(r.Format.Codec.Encode(scratch.Bytes[:0], piece.Bytes, quick))
		carefully += len(r.Format.Codec.Encode(scratch.Bytes[:0], piece.Bytes, r.Level))
	}
	if 100*quickly > (100+tolerance)*carefully {
		return r.Level
	}
	return quick
}

// sample settles whether and how hard to compress content.
func (r *run) sample(p *plan, content io.ReaderAt, size int64) {
	p.compress, p.level = !r.hopeless(content, size), r.levelFor(content, size)
}

// sampleLarge is sample for a source that is not in memory.
func (r *run) sampleLarge(p *plan, s *Source) {
	content, err := s.Open()
	if err != nil {
		return // reading it all will tell why
	}
	defer content.Close()
	// To sample another pack's compressed file would be to decode it.
	if at, ok := content.(io.ReaderAt); ok && (!s.Packed || s.Encoded != nil && !s.Encoded.Compressed) {
		r.sample(p, at, s.Size)
	}
}
