package update

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/old/content"
	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/pack"
)

// A spool is a temporary file of decoded contents, end to end.
type spool struct {
	disk    disk.FS
	path    string
	file    disk.File
	offsets map[manifest.Ref]int64
	end     int64 // of the last content in offsets
}

// newSpool makes an empty spool in the staging folder, in place of any that a crash left.
func (f folder) newSpool(name string) (s *spool, err error) {
	s = &spool{disk: f.disk, path: f.stagingPath(name), offsets: map[manifest.Ref]int64{}}
	if err := disk.Discard(f.disk, s.path); err != nil {
		return nil, err
	}
	s.file, err = f.disk.Create(s.path, 0o666)
	return s, err
}

// fill writes the file from its start.
func (s *spool) fill(write func(io.Writer) error) error {
	w := bufio.NewWriterSize(io.NewOffsetWriter(s.file, 0), 256<<10)
	if err := write(w); err != nil {
		return err
	}
	return w.Flush()
}

// add records that c is the next content in the file.
func (s *spool) add(c manifest.Ref) {
	s.offsets[c] = s.end
	s.end += c.Size
}

func (s *spool) opener(c manifest.Ref) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(s.file, s.offsets[c], c.Size)), nil
	}
}

// Close deletes the file. If that fails, it goes when the staging folder is cleared.
func (s *spool) Close() error { return errors.Join(s.file.Close(), s.disk.Remove(s.path)) }

// A progressWriter reports what is written through it, and fails once ctx has ended.
type progressWriter struct {
	ctx  context.Context
	w    io.Writer
	done func(int64)
}

func (p progressWriter) Write(b []byte) (int, error) {
	if err := p.ctx.Err(); err != nil {
		return 0, err
	}
	p.done(int64(len(b)))
	return p.w.Write(b)
}

// unpack fills fresh with every content that the old pack lacks, and returns the
// new listing. All of it has been checked against signed hashes.
func unpack(ctx context.Context, f folder, p *packPlan, fresh *spool) (manifest.Listing, error) {
	d := p.download
	err := fresh.fill(func(w io.Writer) error {
		w = progressWriter{ctx, w, pack.Counter(f.progress, pack.StageUnpack, d.freshSize)}
		if d.method == Delta {
			return applyDelta(ctx, f, p, w)
		}
		return copyContents(ctx, f, d, w, fresh.add)
	})
	if err != nil || d.method != Delta {
		return d.target, err
	}
	contents := make([]manifest.Ref, len(d.delta.Fresh))
	for i, size := range d.delta.Fresh {
		contents[i], err = manifest.Measure(fileio.Watch(ctx, io.NewSectionReader(fresh.file, fresh.end, size), nil))
		if err != nil {
			return nil, err
		}
		fresh.add(contents[i])
	}
	listing := d.delta.Apply(contents)
	if listing.ID() != p.pack.ID {
		return nil, fmt.Errorf("what the delta makes: %w", ErrCorrupt)
	}
	return listing, nil
}

func applyDelta(ctx context.Context, f folder, p *packPlan, w io.Writer) error {
	// A delta reads its sources in any order, which is slow in compressed entries.
	sources, err := f.newSpool(stagingName(p.pack, ".sources"))
	if err != nil {
		return err
	}
	defer sources.Close()
	plan, s := p.download.delta, p.download.spans[0]
	err = sources.fill(func(w io.Writer) error {
		return content.Concat(ctx, w, p.old.archive, p.old.listing, plan.Sources)
	})
	if err != nil {
		return err
	}
	data, err := f.disk.Open(f.stagingPath(s.file))
	if err != nil {
		return err
	}
	defer data.Close()
	return plan.ReadData(w, io.NewSectionReader(data, 0, s.size()), sources.file)
}

// copyContents writes the contents that other local packs have and those that were
// downloaded, and calls wrote after each.
func copyContents(ctx context.Context, f folder, d downloadPlan, w io.Writer, wrote func(manifest.Ref)) error {
	for _, from := range d.borrowed {
		if err := content.Copy(ctx, w, from.pack.archive, from.entry); err != nil {
			return err
		}
		wrote(from.entry.Content)
	}
	for _, s := range d.spans {
		if err := decodeSpan(ctx, f, s, w, wrote); err != nil {
			return err
		}
	}
	return nil
}

func decodeSpan(ctx context.Context, f folder, s *span, w io.Writer, wrote func(manifest.Ref)) error {
	file, err := f.disk.Open(f.stagingPath(s.file))
	if err != nil {
		return err
	}
	defer file.Close()
	var at int64
	for _, p := range s.parts {
		if err := decodePart(ctx, w, p, file, at); err != nil {
			return err
		}
		if at += p.size; !p.isGap {
			wrote(p.content)
		}
	}
	return nil
}
