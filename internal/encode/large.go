package encode

import (
	"cmp"
	"context"
	"crypto/sha256"
	"io"

	"github.com/gamepak/gamepak/internal/codec"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/pack"
)

// planLarge plans source i, reading it through only if the plan depends on its content.
func (r *run) planLarge(ctx context.Context, i int, p *plan) error {
	s, e := &r.sources[i], &r.Entries[i]
	*e = format.Entry{Path: s.Path, Size: s.Size}
	mayBeDuplicate := r.duplicates.possible(s.Size)
	summed := mayBeDuplicate || r.mayCopy(s)
	if summed {
		digest := sha256.New()
		err := r.stream(ctx, i, nil, func(content io.Reader) error {
			if mayBeDuplicate {
				return copyAll(digest, content)
			}
			return copyAll(io.Discard, content)
		})
		if err != nil {
			return err
		}
		if mayBeDuplicate {
			p.slot = r.registerContent([sha256.Size]byte(digest.Sum(nil)), i)
		}
	}
	if _, found := r.duplicates.earlier(p.slot, i); found {
		return nil
	}
	if r.decide(p, s) {
		if err := r.reuseLarge(ctx, i, p, summed); err != nil {
			return err
		}
	}
	p.compress = p.compress && !r.incompressibleLarge(s)
	if p.compress && p.stored.Entry == nil && s.Size <= r.aheadLimit() {
		return r.compressAhead(ctx, i, p)
	}
	return nil
}

// reuseLarge is [run.reuse] for source i. Unless its checksum is known already, it first tries
// the earlier file at the same path, so that an unchanged source is read only once.
func (r *run) reuseLarge(ctx context.Context, i int, p *plan, summed bool) error {
	s := &r.sources[i]
	var tried pack.Record
	if !summed {
		same, found := r.Reuse.SamePath(s.Path, s.Size)
		switch {
		case found && r.wasLeftUncompressed(same) && r.ResumeEnd == 0:
			p.stored = same
			return nil
		case found && r.couldCompressTo(same, s) && r.hasSameContent(ctx, i, same) && p.copyFrom(same):
			return nil
		case !r.Reuse.HasOther(s.Path, s.Size):
			return nil
		}
		tried = same
		err := r.stream(ctx, i, nil, func(content io.Reader) error { return copyAll(io.Discard, content) })
		if err != nil {
			return err
		}
	}
	r.reuse(p, s, r.Entries[i].Sum, func(old pack.Record) bool { return old != tried && r.hasSameContent(ctx, i, old) })
	return nil
}

// hasSameContent reports whether old decodes to the content of source i. It sums the
// content as it goes, so that the sum is that of the very bytes which were compared.
func (r *run) hasSameContent(ctx context.Context, i int, old pack.Record) (equal bool) {
	err := r.stream(ctx, i, nil, func(content io.Reader) error {
		equal = old.Holds(ctx, func() (io.ReadCloser, error) { return io.NopCloser(content), nil })
		return nil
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
	e, report := &r.Entries[i], r.reporter(p)
	defer report(e.Size)
	if r.share(i, *p) {
		return nil
	}
	start := *r.out
	e.Offset = start.at
	if p.encoded != nil {
		e.Stored, e.Compressed = p.encoded.Size(), true
		r.Copied++
		return copyAll(r.out, fileio.Watch(ctx, io.NewSectionReader(p.encoded, 0, e.Stored), nil))
	}
	if p.ahead != nil {
		return p.ahead.writeTo(r.out)
	}
	if p.compress && p.stored.Entry != nil {
		// The earlier pack left this file uncompressed. Store it, and compress it only if its checksum has changed.
		if err := r.storeLarge(ctx, i, report); err != nil || r.Format.Matches(p.stored.Entry, e.Sum) {
			return err
		}
		*r.out = start
	}
	if p.compress && start.at < r.ResumeEnd {
		if err := r.compressLarge(ctx, i, r.cores, report, newOutput(discard{}, 0, false)); err != nil {
			return err
		}
		p.compress = e.Compressed
	}
	if p.compress {
		if err := r.compressLarge(ctx, i, r.cores, report, r.out); e.Compressed || err != nil {
			return err
		}
		*r.out = start
	}
	return r.storeLarge(ctx, i, report)
}

// storeLarge writes source i uncompressed.
func (r *run) storeLarge(ctx context.Context, i int, report func(int64)) error {
	r.Entries[i].Stored = r.Entries[i].Size
	return r.stream(ctx, i, report, func(content io.Reader) error { return copyAll(r.out, content) })
}

// compressLarge writes source i to out compressed, and notes in its entry whether that saved enough.
func (r *run) compressLarge(ctx context.Context, i, cores int, report func(int64), out *output) error {
	e, start := &r.Entries[i], out.at
	options := codec.BlockOptions{Level: r.Level, Cores: cores, Earlier: r.previousBlocks(e.Path)}
	err := r.stream(ctx, i, report, func(content io.Reader) error {
		return codec.EncodeBlocks(ctx, r.Format.Codec, out, content, e.Size, options)
	})
	e.Stored = out.at - start
	e.Compressed = format.SavesEnough(e.Size, e.Stored, r.Gain)
	return err
}

// previousBlocks returns the blocks of the earlier file at path, or nil.
func (r *run) previousBlocks(path string) (blocks *codec.Blocks) {
	if r.Previous == nil {
		return nil
	}
	if old, found := pack.Find(r.Previous, path); found {
		blocks, _ = old.Blocks() // the earlier pack is only a cache, so a failure just means more work
	}
	return blocks
}

// stream hands source i to use, and sets its entry's sum to that of the bytes
// read. If report is not nil, it is told how far reading has come.
func (r *run) stream(ctx context.Context, i int, report func(int64), use func(io.Reader) error) error {
	s, e := &r.sources[i], &r.Entries[i]
	content, err := s.openChecked()
	if err != nil {
		return err
	}
	defer content.Close()
	e.Sum = r.Format.Checksum.Seed
	done, inspect := int64(0), r.Inspect(s)
	return use(fileio.ReaderFunc(func(p []byte) (int, error) {
		n, err := content.Read(p)
		if err := cmp.Or(inspect(p[:n]), ctx.Err()); err != nil {
			return 0, err
		}
		e.Sum = r.Format.Checksum.Update(e.Sum, p[:n])
		if done += int64(n); report != nil {
			report(done)
		}
		return n, err
	}))
}

func copyAll(w io.Writer, r io.Reader) error {
	_, err := fileio.Copy(w, r)
	return err
}
