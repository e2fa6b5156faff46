package encode

import (
	"io"

	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/pack"
)

// A plan is what is to be written for one source.
type plan struct {
	slot     *int32            // its slot in duplicates.earliest; nil if no other source has its size
	encoded  *io.SectionReader // a compressed payload to copy, or nil
	compress bool              // try to compress, if there is no payload to copy
	ahead    *pagedBuffer      // the compressed payload of a large source, if compressAhead made it
	stored   pack.Record       // the uncompressed file that a large source probably equals, if any
	reported int64             // how much of a large source is counted as done
}

// mayCopy reports whether s comes with a compressed payload that the options allow to be copied.
func (r *run) mayCopy(s *Source) bool { return s.IsPacked() && s.From.Compressed && !r.Recompress }

// decide fills in how to write s, from the format's rules and from s's own payload, if it comes from a pack.
// It reports whether an earlier payload is worth looking for.
func (r *run) decide(p *plan, s *Source) (mayReuse bool) {
	if r.MustStore(s) {
		return false
	}
	p.compress = r.Gain < 100 && r.Format.Compresses(s.Path, s.Size)
	// A copy within one format keeps its payloads, whatever the settings were.
	if r.mayCopy(s) && (s.From.Rules() == r.Format || r.couldCompressTo(s.From, s)) && p.copyFrom(s.From) {
		return false
	}
	return r.Reuse != nil && p.compress
}

// reuse looks for the content of s, whose checksum is sum, in the earlier packs, and plans to store it the same
// way. equal reports whether a payload decodes to that content.
func (r *run) reuse(p *plan, s *Source, sum uint64, equal func(pack.Record) bool) {
	for old := range r.Reuse.Candidates(s.Path, s.Size, sum) {
		if r.wasLeftUncompressed(old) {
			p.compress = false // no bytes are copied, so they need not be compared
			return
		}
		if r.couldCompressTo(old, s) && equal(old) && p.copyFrom(old) {
			return
		}
	}
}

// wasLeftUncompressed reports whether old is an uncompressed file in a pack of the same format.
func (r *run) wasLeftUncompressed(old pack.Record) bool {
	return !old.Compressed && old.Rules() == r.Format
}

// couldCompressTo reports whether this run could have compressed s to the payload of old.
func (r *run) couldCompressTo(old pack.Record, s *Source) bool {
	return old.Compressed && old.Rules().Codec == r.Format.Codec &&
		r.Format.Compresses(s.Path, s.Size) && format.SavesEnough(s.Size, old.Stored, r.Gain)
}

// copyFrom plans to copy the compressed payload of old, which has been read
// once. It reports false if that saves nothing or an engine could not read it.
func (p *plan) copyFrom(old pack.Record) bool {
	if old.Stored >= old.Size || !old.IsPortable() {
		return false
	}
	p.encoded, p.compress = old.Payload(), false
	return true
}
