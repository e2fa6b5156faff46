package update

import (
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/codec"
	"github.com/gamepak/gamepak/internal/ctxio"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/progress"
)

const connections = 4

// A piece is a range of an object, and the staged file that receives it. The
// file only grows, so its length is all that resuming needs to know.
type piece struct {
	object manifest.Ref
	offset int64
	parts  []part
	file   string
	// needsRanges means that it is not worth reading up to from the object's start.
	needsRanges bool
}

// A part is a run of a piece that is verified by itself.
type part struct {
	size    int64
	content manifest.Ref // what it decodes to
	codec   codec.Codec  // nil if it is not encoded
	isGap   bool         // it is fetched only to save a request, and never used
	// localFile, if set, has the part at the same offset.
	localFile string
}

func (p *piece) size() (n int64) {
	for _, part := range p.parts {
		n += part.size
	}
	return n
}

// owed is how many of the bytes from an offset on have to be downloaded.
func (p *piece) owed(from int64) (n int64) {
	var end int64
	for _, part := range p.parts {
		if end += part.size; part.localFile == "" {
			n += max(0, min(part.size, end-from))
		}
	}
	return n
}

// runEnd is where a request that starts at an offset stops: at the next local part.
func (p *piece) runEnd(from int64) (at int64) {
	for _, part := range p.parts {
		if at > from && part.localFile != "" {
			break
		}
		at += part.size
	}
	return at
}

// copy decodes the part at an offset of f to w, and checks it.
func (p part) copy(ctx context.Context, w io.Writer, f io.ReaderAt, at int64) error {
	if p.isGap {
		return nil
	}
	r := io.NewSectionReader(f, at, p.size)
	if p.codec != nil {
		stream := p.codec.NewStream(r, p.content.Size)
		defer stream.Close()
		r = io.NewSectionReader(stream, 0, p.content.Size)
	}
	err := p.content.Check(io.TeeReader(ctxio.Reader(ctx, r), w))
	if errors.Is(err, gamepak.ErrDamaged) {
		return ErrCorrupt
	}
	return err
}

// download completes and verifies every job's pieces.
func (w *work) download(ctx context.Context, total int64) error {
	report := w.Progress
	if report != nil {
		// What is fetched again must not push the bar past its end.
		report = func(p gamepak.Progress) {
			p.Total = max(p.Total, p.Done)
			w.Progress(p)
		}
	}
	done := progress.Counter(report, "download", total)
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(connections)
	for _, j := range w.jobs {
		for _, p := range j.pieces {
			g.Go(func() error { return j.blame(w.downloadPiece(ctx, p, done)) })
		}
	}
	return g.Wait()
}

// blame names the job's pack in err, unless that is nil.
func (j *job) blame(err error) error {
	if err == nil {
		return nil
	}
	if j.method == Delta {
		err = deltaError{err}
	}
	return fmt.Errorf("%s: %w", j.pack.Name, err)
}

func (u *updater) downloadPiece(ctx context.Context, p *piece, done func(int64)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	f, err := u.Disk.Edit(p.file)
	if err != nil {
		return err
	}
	defer f.Close()
	t := transfer{updater: u, piece: p, file: f, have: max(0, u.size(p.file)), done: done}
	defer t.hangUp()
	var at int64
	for _, part := range p.parts {
		if err := t.secure(ctx, part, at); err != nil {
			return err
		}
		at += part.size
	}
	if t.have > at {
		return f.Truncate(at)
	}
	return nil
}

// A transfer fills a piece's file.
type transfer struct {
	*updater
	piece *piece
	file  disk.File
	have  int64
	body  io.ReadCloser // positioned at have
	done  func(int64)
}

// secure makes the file hold a sound part at an offset. What an earlier run
// left counts for nothing until it has been checked.
func (t *transfer) secure(ctx context.Context, p part, at int64) error {
	if p.localFile != "" && t.have < at+p.size {
		if err := t.borrow(p.localFile, at+p.size); err != nil {
			return err
		}
	}
	for range hashAttempts {
		if err := t.fill(ctx, at+p.size); err != nil {
			return err
		}
		if err := p.copy(ctx, io.Discard, t.file, at); !errors.Is(err, ErrCorrupt) {
			return err
		}
		t.hangUp()
		t.have = at
		if err := t.file.Truncate(at); err != nil {
			return err
		}
	}
	return t.host.corrupt(t.piece.object)
}

// borrow fills the file up to end from another.
func (t *transfer) borrow(path string, end int64) error {
	t.hangUp()
	f, err := t.Disk.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	n, err := io.Copy(io.NewOffsetWriter(t.file, t.have), io.NewSectionReader(f, t.have, end-t.have))
	t.have += n
	return err
}

func (t *transfer) fill(ctx context.Context, end int64) error {
	if t.have >= end {
		return nil
	}
	if t.body == nil {
		p := t.piece
		t.body = t.host.stream(ctx, p.object, p.offset+t.have, p.runEnd(t.have)-t.have, p.needsRanges)
	}
	_, err := io.CopyN(t, t.body, end-t.have)
	return t.host.explain(ctx, t.piece.object, err)
}

func (t *transfer) Write(p []byte) (int, error) {
	n, err := t.file.WriteAt(p, t.have)
	t.have += int64(n)
	t.done(int64(n))
	return n, err
}

func (t *transfer) hangUp() {
	if t.body != nil {
		_ = t.body.Close() // only read
		t.body = nil
	}
}
