package update

import (
	"context"
	"errors"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/pack"
)

// connections is how many spans are downloaded at once.
const connections = 4

// download completes and verifies the staged file of every span. total is the
// number of bytes expected, for the progress report.
func download(ctx context.Context, h host, f folder, packs []*packPlan, total int64) error {
	var report func(gamepak.Progress)
	if f.progress != nil {
		report = func(p gamepak.Progress) {
			p.Total = max(p.Total, p.Done) // bytes that fail their hash are fetched again
			f.progress(p)
		}
	}
	done := pack.Counter(report, pack.StageDownload, total)
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(connections)
	for _, p := range packs {
		for _, s := range p.download.spans {
			g.Go(func() error { return p.wrapErr(downloadSpan(ctx, h, f, s, done)) })
		}
	}
	return g.Wait()
}

func downloadSpan(ctx context.Context, h host, f folder, s *span, done func(int64)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	path := f.stagingPath(s.file)
	file, err := f.disk.Edit(path)
	if err != nil {
		return err
	}
	defer file.Close()
	t := transfer{host: h, disk: f.disk, span: s, file: file, length: f.size(path), done: done}
	defer t.closeBody()
	var at int64
	for _, p := range s.parts {
		if err := t.fetchAndVerify(ctx, p, at); err != nil {
			return err
		}
		at += p.size
	}
	if t.length > at {
		return file.Truncate(at)
	}
	return nil
}

// A transfer fills the file of one span.
type transfer struct {
	host   host
	disk   disk.FS
	span   *span
	file   disk.File
	length int64         // of file
	body   io.ReadCloser // the open response, whose next byte belongs at length; or nil
	done   func(int64)
}

// fetchAndVerify makes the file hold part p at an offset. Bytes that an earlier
// run left there are used if they pass the check.
func (t *transfer) fetchAndVerify(ctx context.Context, p part, at int64) error {
	if p.localFile != "" && t.length < at+p.size {
		if err := t.copyUpTo(p.localFile, at+p.size); err != nil {
			return err
		}
	}
	for range hashAttempts {
		if err := t.fetchUpTo(ctx, at+p.size); err != nil {
			return err
		}
		if err := decodePart(ctx, io.Discard, p, t.file, at); !errors.Is(err, ErrCorrupt) {
			return err
		}
		t.closeBody()
		t.length = at
		if err := t.file.Truncate(at); err != nil {
			return err
		}
	}
	return t.host.errCorrupt(t.span.object)
}

// copyUpTo extends the file to end with the same range of a local file.
func (t *transfer) copyUpTo(path string, end int64) error {
	t.closeBody()
	f, err := t.disk.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	n, err := io.Copy(io.NewOffsetWriter(t.file, t.length), io.NewSectionReader(f, t.length, end-t.length))
	t.length += n
	return err
}

// fetchUpTo extends the file to end from the host.
func (t *transfer) fetchUpTo(ctx context.Context, end int64) error {
	if t.length >= end {
		return nil
	}
	s := t.span
	if t.body == nil {
		t.body = t.host.stream(ctx, s.object, s.offset+t.length, s.requestEnd(t.length)-t.length, s.needsRanges)
	}
	_, err := io.CopyN(t, t.body, end-t.length)
	return t.host.explain(ctx, s.object, err)
}

// Write appends to the file.
func (t *transfer) Write(p []byte) (int, error) {
	n, err := t.file.WriteAt(p, t.length)
	t.length += int64(n)
	t.done(int64(n))
	return n, err
}

func (t *transfer) closeBody() {
	if t.body != nil {
		_ = t.body.Close() // only read
		t.body = nil
	}
}

// decodePart writes to w the content of the part that f has at an offset. It fails
// with [ErrCorrupt] if that is not the signed content.
func decodePart(ctx context.Context, w io.Writer, p part, f io.ReaderAt, at int64) error {
	if p.isGap {
		return nil
	}
	r := io.NewSectionReader(f, at, p.size)
	if p.codec != nil {
		stream := p.codec.NewStream(r, p.content.Size)
		defer stream.Close()
		r = io.NewSectionReader(stream, 0, p.content.Size)
	}
	err := p.content.Check(io.TeeReader(fileio.Watch(ctx, r, nil), w))
	if errors.Is(err, gamepak.ErrDamaged) {
		return ErrCorrupt
	}
	return err
}
