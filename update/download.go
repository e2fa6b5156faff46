package update

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/codec"
	"github.com/gamepak/gamepak/internal/content"
	"github.com/gamepak/gamepak/internal/manifest"
	"github.com/gamepak/gamepak/internal/progress"
	"github.com/gamepak/gamepak/remote"
)

const (
	connections = 4
	// tries is how often bytes that fail their hash are fetched.
	tries = 3
)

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
}

func (p *piece) size() (n int64) {
	for _, part := range p.parts {
		n += part.size
	}
	return n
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
	err := p.content.Check(io.TeeReader(content.Cancellable(ctx, r), w))
	if errors.Is(err, gamepak.ErrDamaged) {
		return ErrCorrupt
	}
	return err
}

// fetch returns a small object.
func (u *updater) fetch(ctx context.Context, ref manifest.Ref) ([]byte, error) {
	address := u.address(ref.Path())
	for range tries {
		var b bytes.Buffer
		body := u.Client.Stream(ctx, remote.Range{URL: address, Length: ref.Size, FileSize: ref.Size, MaySkip: true})
		_, err := b.ReadFrom(body)
		_ = body.Close() // only read
		if err != nil || manifest.RefOf(b.Bytes()) == ref {
			return b.Bytes(), err
		}
	}
	return nil, fmt.Errorf("%s: %w", remote.Redact(address), ErrCorrupt)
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
	t := transfer{client: u.Client, file: f, have: max(0, u.size(p.file)), done: done, source: remote.Range{
		URL: u.address(p.object.Path()), Offset: p.offset, Length: p.size(), FileSize: p.object.Size, MaySkip: !p.needsRanges,
	}}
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
	client *remote.Client
	source remote.Range
	file   disk.File
	have   int64
	body   io.ReadCloser // positioned at have
	done   func(int64)
}

// secure makes the file hold a sound part at an offset. What an earlier run
// left counts for nothing until it has been checked.
func (t *transfer) secure(ctx context.Context, p part, at int64) error {
	for range tries {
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
	return fmt.Errorf("%s: %w", remote.Redact(t.source.URL), ErrCorrupt)
}

func (t *transfer) fill(ctx context.Context, end int64) error {
	if t.have >= end {
		return nil
	}
	if t.body == nil {
		rest := t.source
		rest.Offset, rest.Length = rest.Offset+t.have, rest.Length-t.have
		t.body = t.client.Stream(ctx, rest)
	}
	_, err := io.CopyN(t, t.body, end-t.have)
	return err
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
