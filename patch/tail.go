package patch

import (
	"bytes"
	"errors"
	"io"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/format/fores"
)

// A tail is the part of a patch after its last commit. Writing to it resumes an
// interrupted append: bytes that are there already are not written again, and
// the first that differs cuts off all the old ones after it.
//
// The same target always encodes to the same bytes, so this needs no journal.
// And since it compares the bytes themselves, it cannot be fooled by a checksum.
type tail struct {
	old       io.ReaderAt // the patch, if it has earlier bytes
	file      disk.File   // the same, or nil in a dry run
	committed int64       // where the last commit ends, or zero
	oldEnd    int64       // of the earlier bytes that have not been found wrong
}

func (t *tail) start() int64 { return max(t.committed, fores.PatchHeaderSize) }

func (t *tail) WriteAt(p []byte, off int64) (int, error) {
	same, err := t.match(p, off)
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

// match returns how many of p's first bytes the earlier append left at off.
func (t *tail) match(p []byte, off int64) (same int, err error) {
	if off >= t.oldEnd {
		return 0, nil
	}
	old := buffer.Get(int(min(int64(len(p)), t.oldEnd-off)))
	defer old.Release()
	if n, err := t.old.ReadAt(old.Bytes, off); n < len(old.Bytes) {
		return 0, err
	}
	if bytes.HasPrefix(p, old.Bytes) {
		return len(old.Bytes), nil
	}
	for p[same] == old.Bytes[same] {
		same++
	}
	return same, nil
}

// cut syncs, so that no power loss can bring back an old footer behind new payloads.
func (t *tail) cut(at int64) error {
	if t.oldEnd = at; t.file == nil {
		return nil
	}
	if err := t.file.Truncate(at); err != nil {
		return err
	}
	return t.sync()
}

// sync gives up the whole tail if it fails. Bytes that never reached the disk
// can still be read from the system's cache, and the next run would keep them.
func (t *tail) sync() error {
	if err := t.file.Sync(); err != nil {
		return errors.Join(err, t.file.Truncate(t.committed))
	}
	return nil
}
