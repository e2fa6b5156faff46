package fores

import (
	"errors"
	"io"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/fileio"
	foresfmt "github.com/gamepak/gamepak/internal/format/fores"
)

// A tail is the part of a patch after its last commit. Writing to it resumes an
// interrupted append: bytes that are there already are not written again, and
// the first that differs cuts off all the old ones after it.
//
// The same files always encode to the same bytes, so this needs no journal.
type tail struct {
	appender Appender
	old      io.ReaderAt // the patch
	file     disk.File   // the same, or nil in a dry run
	oldEnd   int64       // the end of the old bytes that have not been cut off
	setAside string      // the path of a copy of the patch, once one is made
}

func (a Appender) newTail(file disk.File) *tail {
	t := &tail{appender: a, old: file, file: file}
	if t.oldEnd = t.start(); a.matchesBase() {
		t.oldEnd = a.Patch.Size
	}
	return t
}

func (t *tail) start() int64 { return max(t.appender.Patch.CommittedSize, foresfmt.PatchHeaderSize) }

func (t *tail) WriteAt(p []byte, off int64) (int, error) {
	same, err := fileio.Match(t.old, p, off, t.oldEnd)
	if err != nil {
		return 0, err
	}
	if at := off + int64(same); same < len(p) && at < t.oldEnd {
		if err := t.cut(at); err != nil {
			return 0, err
		}
	}
	if same == len(p) || t.file == nil {
		return len(p), nil
	}
	n, err := t.file.WriteAt(p[same:], off+int64(same))
	return same + n, err
}

// cut ends the patch at an offset. It syncs, so that no power loss can bring back an old footer behind new payloads.
func (t *tail) cut(at int64) (err error) {
	if t.file != nil && t.setAside == "" {
		if t.setAside, err = t.appender.backUpIfCommitted(t.old, at, t.oldEnd); err != nil {
			return err
		}
	}
	if t.oldEnd = at; t.file == nil {
		return nil
	}
	if err := t.file.Truncate(at); err != nil {
		return err
	}
	return t.sync()
}

// sync cuts off the whole tail if it fails. Bytes that never reached the disk
// can still be read from the system's cache, and the next run would keep them.
func (t *tail) sync() error {
	if err := t.file.Sync(); err != nil {
		return errors.Join(err, t.file.Truncate(t.appender.Patch.CommittedSize))
	}
	return nil
}
