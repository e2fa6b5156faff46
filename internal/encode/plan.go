package encode

import (
	"bytes"
	"io"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/compare"
	"github.com/gamepak/gamepak/internal/format"
)

// A plan is what is to be written for one source.
type plan struct {
	twin     *twin             // shared with the sources of equal content, if there can be any
	encoded  *io.SectionReader // a compressed payload to copy, or nil
	compress bool              // failing that, compression is worth a try
}

// decide fills in how to write s. Its content is given if it is in memory.
func (r *run) decide(p *plan, s *Source, sum uint64, content []byte) {
	if r.Store(s.Path) {
		return
	}
	p.compress = r.Gain < 100 && r.Format.Compresses(s.Path, s.Size)
	// A copy within one format keeps its payloads, whatever the settings were.
	if held := s.Encoded; held != nil && (held.Format == r.Format || r.suits(held, s)) && r.adopt(p, held, s) {
		return
	}
	if r.Earlier == nil || !p.compress {
		return
	}
	// Only a payload that is copied needs proof. A stored one just spares the attempt to compress.
	if offered := r.Earlier(s, sum); offered != nil && (!offered.Compressed || r.suits(offered, s) && offered.holds(s, content)) {
		r.adopt(p, offered, s)
	}
}

// holds reports whether the payload decodes to the content of s. An earlier
// pack is only a cache, so a failure to read it just means more work.
func (p *Payload) holds(s *Source, content []byte) bool {
	if content == nil {
		equal, _ := compare.Contents(s.Size, s.open, p.Open)
		return equal
	}
	decoded := buffer.Get(len(content))
	defer decoded.Release()
	earlier := Source{Size: s.Size, Open: p.Open}
	return earlier.readAll(decoded.Bytes) == nil && bytes.Equal(decoded.Bytes, content)
}

// suits reports whether the rules could have compressed s to this payload.
func (r *run) suits(held *Payload, s *Source) bool {
	return held.Compressed && held.Format.Codec == r.Format.Codec &&
		r.Format.Compresses(s.Path, s.Size) && format.Pays(s.Size, held.Bytes.Size(), r.Gain)
}

// adopt plans to hold s the way that held does, and reports whether it may.
func (r *run) adopt(p *plan, held *Payload, s *Source) bool {
	switch {
	case !held.Compressed && held.Format == r.Format:
		p.compress = false
	case held.Compressed && held.Bytes.Size() < s.Size && r.Format.Codec.Portable(held.Bytes):
		p.encoded = held.Bytes
	default:
		return false
	}
	return true
}
