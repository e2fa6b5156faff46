package encode

import (
	"io"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/format"
)

// A sample is evenly spaced pieces of a file, the first and the last among them.
const (
	samplePieces = 8
	// minSampled is the size below which compressing all costs little more than a sample.
	minSampled = 32 << 10
)

// hopeless reports whether a sample shows that compressing the content will not
// pay. Levels above the default ask for every byte, and take no such shortcut.
func (r *run) hopeless(content io.ReaderAt, size int64) bool {
	if standard, _ := r.Format.Codec.Levels(); r.Gain >= 100 {
		return true
	} else if !r.Format.Sampled || size < minSampled || r.Level > standard {
		return false
	}
	piece := min(size/8, 1<<20) / samplePieces
	sample, scratch := buffer.Get(int(piece*samplePieces)), buffer.Get(int(piece*samplePieces))
	defer sample.Release()
	defer scratch.Release()
	for i := range int64(samplePieces) {
		if n, _ := content.ReadAt(sample.Bytes[i*piece:][:piece], (size-piece)/(samplePieces-1)*i); int64(n) < piece {
			return false // reading it all will tell why
		}
	}
	encoded := r.Format.Codec.Encode(scratch.Bytes[:0], sample.Bytes, 1)
	// A sample has less to match against than the whole, so it need save only half as much.
	return !format.Pays(int64(len(sample.Bytes)), int64(len(encoded)), r.Gain/2)
}

// hopelessLarge is hopeless for a source that is not in memory.
func (r *run) hopelessLarge(s *Source) bool {
	content, err := s.Open()
	if err != nil {
		return false // reading it all will tell why
	}
	defer content.Close()
	// To sample another pack's file would be to decode it.
	at, ok := content.(io.ReaderAt)
	return ok && (!s.Packed || s.Encoded != nil && !s.Encoded.Compressed) && r.hopeless(at, s.Size)
}
