package encode

import (
	"bytes"
	"io"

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
	offered := r.Earlier(s, sum)
	if offered == nil || offered.Compressed && !r.suits(offered, s) {
		return
	}
	open := s.open
	if content != nil {
		open = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	}
	// An earlier pack is only a cache, so a failure to read it just means more work.
	if equal, _ := compare.Contents(s.Size, open, offered.Open); equal {
		r.adopt(p, offered, s)
	}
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
