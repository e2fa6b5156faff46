package encode

import (
	"bytes"
	"io"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/format"
)

// A plan is what is to be written for one source.
type plan struct {
	twin     *twin             // shared with the sources of equal content, if there can be any
	encoded  *io.SectionReader // a compressed payload to copy, or nil
	compress bool              // failing that, compression is worth a try
	ahead    *held             // the compressed payload of a large source, if it was made before its turn
	reported int64             // how much of a large source is counted as done
}

// decide fills in how to write s. proven says whether a payload decodes to its content.
func (r *run) decide(p *plan, s *Source, sum uint64, proven func(*Payload) bool) {
	if r.MustStore(s) {
		return
	}
	p.compress = r.Gain < 100 && r.Format.Compresses(s.Path, s.Size)
	// A copy within one format keeps its payloads, whatever the settings were.
	if other := s.Encoded; other != nil && (other.Format == r.Format || r.suits(other, s)) && r.adopt(p, other, s) {
		return
	}
	if r.Earlier == nil || !p.compress {
		return
	}
	// Only a payload that is copied needs proof. A stored one just spares the attempt to compress.
	if offered := r.Earlier(s, sum); offered != nil && (!offered.Compressed || r.suits(offered, s) && proven(offered)) {
		r.adopt(p, offered, s)
	}
}

// holds reports whether the payload decodes to content. An earlier pack is only
// a cache, so a failure to read it just means more work.
func (p *Payload) holds(content []byte) bool {
	decoded := buffer.Get(len(content))
	defer decoded.Release()
	earlier := Source{Size: int64(len(content)), Open: p.Open}
	return earlier.readAll(decoded.Bytes) == nil && bytes.Equal(decoded.Bytes, content)
}

// suits reports whether the rules could have compressed s to this payload.
func (r *run) suits(other *Payload, s *Source) bool {
	return other.Compressed && other.Format.Codec == r.Format.Codec &&
		r.Format.Compresses(s.Path, s.Size) && format.Pays(s.Size, other.Bytes.Size(), r.Gain)
}

// adopt plans to hold s the way that other does, and reports whether it may.
func (r *run) adopt(p *plan, other *Payload, s *Source) bool {
	switch {
	case !other.Compressed && other.Format == r.Format:
		p.compress = false
	case other.Compressed && other.Bytes.Size() < s.Size && r.Format.Codec.Portable(other.Bytes):
		p.encoded, p.compress = other.Bytes, false
	default:
		return false
	}
	return true
}
