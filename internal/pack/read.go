package pack

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/codec"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/packerr"
)

// maxInMemory is the largest entry that bulk jobs decode in one call, which is
// about twice as fast as streaming it.
const maxInMemory = 16 << 20

// ReadFile returns a file's content, checked against its size and checksum.
// A large compressed file with a block table is decoded on all cores.
func (a *Archive) ReadFile(name string) ([]byte, error) { return a.ReadInto(nil, name) }

// ReadInto is ReadFile into the memory of buf, and allocates nothing if cap(buf)
// is at least the file's size. Any of buf's capacity may be overwritten.
func (a *Archive) ReadInto(buf []byte, name string) ([]byte, error) {
	r, err := a.findWhole(name)
	if err != nil {
		return nil, err
	}
	if buf == nil || int64(cap(buf)) < r.Size {
		return r.readNew()
	}
	if err := r.readAll(buf[:r.Size]); err != nil {
		return nil, err
	}
	return buf[:r.Size], nil
}

// findWhole returns the record of a file that is to be held in memory whole.
func (a *Archive) findWhole(name string) (Record, error) {
	r := Record{a, a.index.files.Find(name)}
	if r.Entry == nil {
		return Record{}, a.index.files.NotFound("open", name)
	}
	if size := r.readCost(); size > a.limits.ReadSize {
		return Record{}, r.wrapErr(packerr.Limit(
			"the file has %d bytes, and at most %d are read in one piece; open and stream it", size, a.limits.ReadSize))
	}
	return r, nil
}

// readNew reads the content into new memory.
func (r Record) readNew() (content []byte, err error) {
	if !r.Compressed && r.part().CopiesFromMemory(r.Size) {
		// Appending spares the new memory from being cleared first.
		err = r.view(func(b []byte) error {
			content = append([]byte{}, b...)
			return nil
		})
		return content, err
	}
	if err := r.checkDeclaredSize(context.Background()); err != nil {
		return nil, err
	}
	content = make([]byte, r.Size, r.Size+buffer.Slack)
	if err := r.readAll(content); err != nil {
		return nil, err
	}
	return content, nil
}

// checkDeclaredSize comes before r.Size bytes are allocated. Over 64 MiB and 64:1, it decodes the file once.
func (r Record) checkDeclaredSize(ctx context.Context) error {
	if r.Size > 4*maxInMemory && r.Size/64 > r.Stored {
		return r.CopyTo(ctx, io.Discard, nil)
	}
	return nil
}

// readAll fills content, which is r.Size bytes long, and checks it.
func (r Record) readAll(content []byte) error {
	if blocks, err := r.scan(codec.ScanOptions{Into: content}); err != nil {
		return err
	} else if blocks != nil {
		return blocks.copyTo(context.Background(), io.Discard, nil)
	}
	err := r.decode(content)
	if err == nil {
		err = r.checkContent(content)
	}
	return r.wrapErr(err)
}

// decode is readAll on one core, without the checksum, and without a name in the error.
func (r Record) decode(content []byte) error {
	if !r.Compressed {
		_, err := r.part().ReadAt(content, r.Offset)
		return err
	}
	return r.part().View(r.Offset, int(r.Stored), func(payload []byte) error {
		return r.allowTrailing(r.decoder().Decode(content, payload))
	})
}

// allowTrailing drops the error for bytes after the end of the compressed stream,
// which the engines ignore. It remembers the payload, which must not be copied as it is.
func (r Record) allowTrailing(err error) error {
	if err == nil || !errors.Is(err, codec.ErrTrailing) {
		return err
	}
	r.archive.trailing.Store(r.ID(), true)
	return nil
}

// hasTrailing reports whether a read has found bytes after the end of the compressed stream.
func (r Record) hasTrailing() bool {
	_, found := r.archive.trailing.Load(r.ID())
	return found
}

// view lends the checked content to use. It must fit in memory.
func (r Record) view(use func([]byte) error) error {
	if r.Compressed {
		content := buffer.Get(int(r.Size))
		defer content.Release()
		if err := r.readAll(content.Bytes); err != nil {
			return err
		}
		return use(content.Bytes)
	}
	var useErr error
	err := r.part().View(r.Offset, int(r.Size), func(content []byte) error {
		err := r.checkContent(content)
		if err == nil {
			useErr = use(content)
		}
		return err
	})
	if err != nil {
		return r.wrapErr(err)
	}
	return useErr
}

// CopyTo writes the checked content to w in bounded memory. progress, which may
// be nil, is told of the bytes as they are done.
func (r Record) CopyTo(ctx context.Context, w io.Writer, progress func(int64)) error {
	if blocks, err := r.scan(codec.ScanOptions{}); err != nil {
		return err
	} else if blocks != nil {
		return blocks.copyTo(ctx, w, progress)
	}
	if r.readCost() > maxInMemory {
		f := r.newFile()
		defer f.Close()
		_, err := fileio.Copy(w, fileio.Watch(ctx, f, progress))
		return err
	}
	if progress != nil {
		defer progress(r.Size)
	}
	return r.view(func(content []byte) error {
		_, err := w.Write(content)
		return err
	})
}

func (r Record) checkContent(content []byte) error {
	if r.Rules().OptionalSum && r.Sum == 0 {
		return nil
	}
	return r.checkSum(r.Rules().Checksum.Of(content))
}

func (r Record) checkSum(sum uint64) error {
	if !r.Rules().Matches(r.Entry, sum) {
		return packerr.Damaged("the content does not match its %s", r.Rules().Checksum.Name)
	}
	return nil
}

// wrapErr names the file and its pack in err, unless that is nil.
func (r Record) wrapErr(err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: "read", Path: r.Path, Err: r.part().WrapErr(err)}
}
