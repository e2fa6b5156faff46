package encode

import (
	"bytes"
	"context"
	"crypto/sha256"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/parallel"
)

// A batch is consecutive small sources, or one large one.
type batch struct {
	first    int // the index of sources[0] in the run
	sources  []Source
	plans    []plan
	size     int64
	payloads *buffer.Buffer // those of small sources, back to back
}

func (b *batch) isLarge() bool { return b.sources[0].Size > maxSmallSize }

// prepare does all that can be done before the batch's place in the output is known.
func (r *run) prepare(ctx context.Context, b *batch) error {
	b.plans = make([]plan, len(b.sources))
	if b.isLarge() {
		return r.planLarge(ctx, b.first, &b.plans[0])
	}
	b.payloads = buffer.Get(int(b.size))
	contents, free := make([][]byte, len(b.sources)), b.payloads.Bytes
	for i := range b.sources {
		s := &b.sources[i]
		contents[i], free = free[:s.Size], free[s.Size:]
		if err := s.readAll(contents[i]); err != nil {
			return err
		}
	}
	free = b.payloads.Bytes
	for i, sum := range r.Format.Checksum.OfEach(contents) {
		if err := r.encodeSmall(ctx, b.first+i, &b.plans[i], contents[i], sum); err != nil {
			return err
		}
		free = free[copy(free, contents[i][:r.Entries[b.first+i].Stored]):]
	}
	return nil
}

// encodeSmall leaves the payload of source i at the start of its content. No
// payload is longer than its content.
func (r *run) encodeSmall(ctx context.Context, i int, p *plan, content []byte, sum uint64) error {
	s, e := &r.sources[i], &r.Entries[i]
	if err := r.Inspect(s)(content); err != nil {
		return err
	}
	if r.duplicates.possible(s.Size) {
		p.slot = r.registerContent(sha256.Sum256(content), i)
		if _, found := r.duplicates.earlier(p.slot, i); found {
			return nil
		}
	}
	*e = format.Entry{Path: s.Path, Size: s.Size, Stored: s.Size, Sum: sum}
	if r.decide(p, s) {
		r.reuse(p, s, sum, func(old pack.Record) bool { return old.Equals(content) })
	}
	switch {
	case p.encoded != nil:
		e.Stored, e.Compressed = p.encoded.Size(), true
		_, err := p.encoded.ReadAt(content[:e.Stored], 0)
		return err
	case p.compress && !r.incompressible(bytes.NewReader(content), s.Size):
		shrink := func() error {
			e.Stored, e.Compressed = r.compressInPlace(content, r.levelFor(content))
			return nil
		}
		if r.isSlow() { // one file can take seconds
			return parallel.RunCancelable(ctx, shrink)
		}
		return shrink()
	}
	return nil
}

// compressInPlace replaces the start of content with its compressed form, if that saves enough.
func (o *Options) compressInPlace(content []byte, level int) (stored int64, compressed bool) {
	scratch := buffer.Get(len(content))
	defer scratch.Release()
	encoded := o.Format.Codec.Encode(scratch.Bytes[:0], content, level)
	if !format.SavesEnough(int64(len(content)), int64(len(encoded)), o.Gain) {
		return int64(len(content)), false
	}
	return int64(copy(content, encoded)), true
}

func (r *run) writeBatch(b *batch) error {
	payloads, read, kept := b.payloads.Bytes, int64(0), int64(0)
	for i, p := range b.plans {
		e := &r.Entries[b.first+i]
		payload := payloads[read : read+e.Stored]
		read += e.Stored
		if r.share(b.first+i, p) {
			continue
		}
		if kept+e.Stored != read { // close the gap that a shared payload left
			copy(payloads[kept:], payload)
		}
		e.Offset = r.out.at + kept
		kept += e.Stored
		if p.encoded != nil {
			r.Copied++
		}
	}
	_, err := r.out.Write(payloads[:kept])
	b.payloads.Release()
	b.payloads, b.plans = nil, nil
	r.Progress(b.size)
	return err
}
