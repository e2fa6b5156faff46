package gamepak

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/codec"
	"github.com/gamepak/gamepak/internal/ctxio"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/parallel"
	"github.com/gamepak/gamepak/internal/progress"
)

// maxInMemory is the largest entry that is decoded in one piece on the library's
// own account. That is about twice as fast as streaming it.
const maxInMemory = 16 << 20

// ReadFile returns a file's content, checked against its size and checksum.
func (a *Archive) ReadFile(name string) ([]byte, error) { return a.ReadInto(nil, name) }

// ReadInto is ReadFile into the memory of buf, and allocates nothing if cap(buf)
// is at least the file's size. Any of buf's capacity may be overwritten.
func (a *Archive) ReadInto(buf []byte, name string) ([]byte, error) {
	e := a.files.find(name)
	if e == nil {
		return nil, a.files.notFound("open", name)
	}
	if size := max(e.Size, e.Stored); size > a.limits.ReadSize {
		return nil, a.readError(e, packerr.Limit("the file has %d bytes, and at most %d are read in one piece; open and stream it", size, a.limits.ReadSize))
	}
	if buf == nil || int64(cap(buf)) < e.Size {
		return a.readNew(e)
	}
	if err := a.readWhole(e, buf[:e.Size]); err != nil {
		return nil, err
	}
	return buf[:e.Size], nil
}

// readNew reads e into new memory.
func (a *Archive) readNew(e *format.Entry) (content []byte, err error) {
	if p := a.parts[e.Source]; !e.Compressed && p.CopiesFromMemory(e.Size) {
		// Appending spares the new memory from being cleared first.
		err = a.view(e, func(b []byte) error {
			content = append([]byte{}, b...)
			return nil
		})
		return content, err
	}
	// A size that is both huge and surprising has to prove true before it is allocated.
	if e.Size > 4*maxInMemory && e.Size/64 > e.Stored {
		if err := a.copyTo(context.Background(), io.Discard, e, func(int64) {}); err != nil {
			return nil, err
		}
	}
	content = make([]byte, e.Size, e.Size+buffer.Slack)
	if err := a.readWhole(e, content); err != nil {
		return nil, err
	}
	return content, nil
}

// readWhole fills content, which is e.Size bytes long, and checks it.
func (a *Archive) readWhole(e *format.Entry, content []byte) error {
	err := a.decode(a.parts[e.Source], e, content)
	if err == nil {
		err = a.checkContent(e, content)
	}
	return a.readError(e, err)
}

func (a *Archive) decode(p part, e *format.Entry, content []byte) error {
	if !e.Compressed {
		_, err := p.ReadAt(content, e.Offset)
		return err
	}
	return p.View(e.Offset, int(e.Stored), func(payload []byte) error {
		return a.allowTrailing(e, a.rules.Codec.Decode(content, payload))
	})
}

// allowTrailing drops the error for bytes after the end of e's stream, which the
// engines ignore. It remembers the payload, which must not be copied as it is.
func (a *Archive) allowTrailing(e *format.Entry, err error) error {
	if err == nil || !errors.Is(err, codec.ErrTrailing) {
		return err
	}
	a.trailing.Store(nameless(e), true)
	return nil
}

// hasTrailing reports whether reading e has shown bytes after the end of its stream.
func (a *Archive) hasTrailing(e *format.Entry) bool {
	_, found := a.trailing.Load(nameless(e))
	return found
}

// view lends e's checked content to use. It must fit in memory.
func (a *Archive) view(e *format.Entry, use func([]byte) error) error {
	if e.Compressed {
		content := buffer.Get(int(e.Size))
		defer content.Release()
		if err := a.readWhole(e, content.Bytes); err != nil {
			return err
		}
		return use(content.Bytes)
	}
	var useErr error
	err := a.parts[e.Source].View(e.Offset, int(e.Size), func(content []byte) error {
		err := a.checkContent(e, content)
		if err == nil {
			useErr = use(content)
		}
		return err
	})
	if err != nil {
		return a.readError(e, err)
	}
	return useErr
}

// copyTo writes e's checked content to w in bounded memory, and tells done of its progress.
func (a *Archive) copyTo(ctx context.Context, w io.Writer, e *format.Entry, done func(int64)) error {
	if max(e.Size, e.Stored) <= maxInMemory {
		defer done(e.Size)
		return a.view(e, func(content []byte) error {
			_, err := w.Write(content)
			return err
		})
	}
	f := a.newFile(e)
	defer f.Close()
	_, err := parallel.Copy(w, progress.Reader(ctxio.Reader(ctx, f), done))
	return err
}

func (a *Archive) checkContent(e *format.Entry, content []byte) error {
	if a.rules.OptionalSum && e.Sum == 0 {
		return nil
	}
	return a.checkSum(e, a.rules.Checksum.Of(content))
}

func (a *Archive) checkSum(e *format.Entry, sum uint64) error {
	if !a.rules.Matches(e, sum) {
		return packerr.Damaged("the content does not match its %s", a.rules.Checksum.Name)
	}
	return nil
}

// readError names the entry and its pack in err, unless that is nil.
func (a *Archive) readError(e *format.Entry, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: "read", Path: e.Path, Err: a.parts[e.Source].blame(err)}
}

// OpenEncoded returns a file's payload as the pack stores it, unchecked. Like
// [Archive.OpenFile], it also takes an [Entry.Key].
func (a *Archive) OpenEncoded(name string) (*io.SectionReader, error) {
	e := a.byKey(name)
	if e == nil {
		return nil, a.files.notFound("open", name)
	}
	return a.payload(e), nil
}

func (a *Archive) payload(e *format.Entry) *io.SectionReader {
	return io.NewSectionReader(a.parts[e.Source].Source, e.Offset, e.Stored)
}
