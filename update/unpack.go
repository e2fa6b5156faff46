package update

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/ctxio"
	"github.com/gamepak/gamepak/internal/dist/content"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/progress"
)

// A spool is a staged file of decoded contents, which lasts until it is closed.
type spool struct {
	fsys disk.FS
	path string
	file disk.File
	// offsets says where each content lies.
	offsets map[manifest.Ref]int64
	end     int64
}

// newSpool makes an empty spool, in place of any that a crash left.
func (j *job) newSpool(suffix string) (*spool, error) {
	s := &spool{fsys: j.Disk, path: j.stagingPath(suffix), offsets: map[manifest.Ref]int64{}}
	if err := disk.Discard(s.fsys, s.path); err != nil {
		return nil, err
	}
	var err error
	s.file, err = s.fsys.Create(s.path, 0o666)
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

// note records which content comes next in the file.
func (s *spool) note(c manifest.Ref) {
	s.offsets[c] = s.end
	s.end += c.Size
}

func (s *spool) opener(c manifest.Ref) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(s.file, s.offsets[c], c.Size)), nil
	}
}

// Close deletes the file. If that fails, the clearing of the staging folder will.
func (s *spool) Close() error { return errors.Join(s.file.Close(), s.fsys.Remove(s.path)) }

// A meter reports what is written through it, and stops when ctx ends.
type meter struct {
	ctx  context.Context
	w    io.Writer
	done func(int64)
}

func (m meter) Write(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	m.done(int64(len(p)))
	return m.w.Write(p)
}

// unpack fills fresh with every content that the old pack lacks, each checked
// against a signed hash.
func (j *job) unpack(ctx context.Context, fresh *spool) error {
	err := fresh.fill(func(w io.Writer) error {
		w = meter{ctx, w, progress.Counter(j.Progress, "unpack", j.freshSize)}
		if j.method == Delta {
			return j.applyDelta(ctx, w)
		}
		return j.gather(ctx, w, fresh)
	})
	if err != nil || j.method != Delta {
		return err
	}
	contents := make([]manifest.Ref, len(j.delta.Fresh))
	for i, size := range j.delta.Fresh {
		if contents[i], err = manifest.Measure(ctxio.Reader(ctx, io.NewSectionReader(fresh.file, fresh.end, size))); err != nil {
			return err
		}
		fresh.note(contents[i])
	}
	if j.target = j.delta.Apply(contents); j.target.ID() != j.pack.ID {
		return fmt.Errorf("what the delta makes: %w", ErrCorrupt)
	}
	return nil
}

func (j *job) applyDelta(ctx context.Context, w io.Writer) error {
	// A delta reads its sources in any order, which compressed entries are slow at.
	sources, err := j.newSpool(".sources")
	if err != nil {
		return err
	}
	defer sources.Close()
	err = sources.fill(func(w io.Writer) error { return content.Concat(ctx, w, j.old.archive, j.old.listing, j.delta.Sources) })
	if err != nil {
		return err
	}
	data, err := j.Disk.Open(j.pieces[0].file)
	if err != nil {
		return err
	}
	defer data.Close()
	return j.delta.ReadData(w, io.NewSectionReader(data, 0, j.pieces[0].size()), sources.file)
}

// gather writes what was borrowed from other packs, and what was downloaded.
func (j *job) gather(ctx context.Context, w io.Writer, fresh *spool) error {
	for _, c := range j.borrowed {
		from := j.contents()[c]
		if err := content.Copy(ctx, w, from.pack.archive, manifest.Entry{Key: from.key, Content: c}); err != nil {
			return err
		}
		fresh.note(c)
	}
	for _, p := range j.pieces {
		if err := j.decodePiece(ctx, w, p, fresh); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) decodePiece(ctx context.Context, w io.Writer, p *piece, fresh *spool) error {
	f, err := j.Disk.Open(p.file)
	if err != nil {
		return err
	}
	defer f.Close()
	var at int64
	for _, part := range p.parts {
		if err := part.copy(ctx, w, f, at); err != nil {
			return err
		}
		if at += part.size; !part.isGap {
			fresh.note(part.content)
		}
	}
	return nil
}
