package encode

import (
	"context"
	"crypto/sha256"
	"io"

	"github.com/gamepak/gamepak/internal/compare"
	"github.com/gamepak/gamepak/internal/ctxio"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/parallel"
)

// planLarge plans source i, reading it through only if the plan depends on its content.
func (r *run) planLarge(ctx context.Context, i int, p *plan) error {
	s, e := &r.sources[i], &r.Entries[i]
	*e = format.Entry{Path: s.Path, Size: s.Size}
	if mayBeTwin := r.twins.possible(s.Size); mayBeTwin || s.Encoded != nil && s.Encoded.Compressed || r.Earlier != nil {
		digest := sha256.New()
		err := r.stream(ctx, i, nil, func(content io.Reader) error {
			if mayBeTwin {
				return pour(digest, content)
			}
			return pour(io.Discard, content)
		})
		if err != nil {
			return err
		}
		if mayBeTwin {
			p.twin = r.claim([sha256.Size]byte(digest.Sum(nil)), i)
		}
	}
	if _, found := r.twins.earlier(p.twin, i); found {
		return nil
	}
	r.decide(p, s, e.Sum, func(offered *Payload) bool { return r.equals(ctx, i, offered) })
	p.compress = p.compress && !r.hopelessLarge(s)
	if p.compress && s.Size <= r.aheadLimit() {
		return r.compressAhead(ctx, i, p)
	}
	return nil
}

// equals is [Payload.holds] for source i, which is not in memory. It sums the
// content again, so that the sum is that of the very bytes which were compared.
func (r *run) equals(ctx context.Context, i int, offered *Payload) (equal bool) {
	err := r.stream(ctx, i, nil, func(content io.Reader) (err error) {
		open := func() (io.ReadCloser, error) { return io.NopCloser(content), nil }
		equal, err = compare.Contents(r.sources[i].Size, open, offered.Open)
		return err
	})
	return equal && err == nil
}

// reporter returns a function to tell how far the work on p's source has come.
// A second pass over the content reports nothing twice.
func (r *run) reporter(p *plan) func(done int64) {
	return func(done int64) {
		if done > p.reported {
			r.Progress(done - p.reported)
			p.reported = done
		}
	}
}

func (r *run) writeLarge(ctx context.Context, i int, p *plan) error {
	defer p.ahead.release()
	e, reach := &r.Entries[i], r.reporter(p)
	defer reach(e.Size)
	if r.share(i, *p) {
		return nil
	}
	start := *r.out
	e.Offset = start.at
	if p.encoded != nil {
		e.Stored, e.Compressed = p.encoded.Size(), true
		r.Copied++
		return pour(r.out, ctxio.Reader(ctx, io.NewSectionReader(p.encoded, 0, e.Stored)))
	}
	if p.ahead != nil {
		return p.ahead.writeTo(r.out)
	}
	if p.compress && start.at < r.ResumeEnd {
		if err := r.compressLarge(ctx, i, r.cores, reach, newOutput(nowhere{}, 0, false)); err != nil {
			return err
		}
		p.compress = e.Compressed
	}
	if p.compress {
		if err := r.compressLarge(ctx, i, r.cores, reach, r.out); e.Compressed || err != nil {
			return err
		}
		*r.out = start
	}
	e.Stored = e.Size
	return r.stream(ctx, i, reach, func(content io.Reader) error { return pour(r.out, content) })
}

// compressLarge writes source i to out compressed, and notes in its entry whether that pays.
func (r *run) compressLarge(ctx context.Context, i, cores int, reach func(int64), out *output) error {
	e, start := &r.Entries[i], out.at
	err := r.stream(ctx, i, reach, func(content io.Reader) error {
		return r.Format.Codec.EncodeStream(ctx, out, content, e.Size, r.Level, cores)
	})
	e.Stored = out.at - start
	e.Compressed = format.Pays(e.Size, e.Stored, r.Gain)
	return err
}

// stream hands source i to use, and sets its entry's sum to that of the bytes
// read. If reach is not nil, it is told how far reading has come.
func (r *run) stream(ctx context.Context, i int, reach func(int64), use func(io.Reader) error) error {
	s, e := &r.sources[i], &r.Entries[i]
	content, err := s.open()
	if err != nil {
		return err
	}
	defer content.Close()
	e.Sum = r.Format.Checksum.Seed
	done, inspect := int64(0), r.Inspect(s)
	return use(observed{content, func(b []byte) error {
		if err := inspect(b); err != nil {
			return err
		}
		e.Sum = r.Format.Checksum.Update(e.Sum, b)
		if done += int64(len(b)); reach != nil {
			reach(done)
		}
		return ctx.Err()
	}})
}

// observed shows what is read to see, which can stop the reading.
type observed struct {
	r   io.Reader
	see func([]byte) error
}

func (o observed) Read(p []byte) (int, error) {
	n, err := o.r.Read(p)
	if err := o.see(p[:n]); err != nil {
		return 0, err
	}
	return n, err
}

// pour is a copy whose length is known already.
func pour(w io.Writer, r io.Reader) error {
	_, err := parallel.Copy(w, r)
	return err
}
