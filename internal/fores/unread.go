package fores

import (
	"crypto/sha256"
	"fmt"
	"io"
	"math"

	"github.com/gamepak/gamepak/disk"
	foresfmt "github.com/gamepak/gamepak/internal/format/fores"
)

// SetAside durably copies a patch, and returns the copy's path. The name comes from
// the content, so that a second run makes no second copy and replaces no other.
func SetAside(fsys disk.FS, patch string) (string, error) {
	f, err := fsys.Open(patch)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	size, err := io.Copy(sum, io.NewSectionReader(f, 0, math.MaxInt64))
	if err != nil {
		return "", err
	}
	path := fmt.Sprintf("%s.%x.unread", patch, sum.Sum(nil)[:6])
	out, err := disk.Replace(fsys, path, 0o666)
	if err != nil {
		return "", err
	}
	defer out.Close()
	if _, err := io.Copy(io.NewOffsetWriter(out, 0), io.NewSectionReader(f, 0, size)); err != nil {
		return "", err
	}
	return path, out.Commit()
}

// backUpIfCommitted sets the patch aside if its bytes from start to end, which are about
// to be removed, may hold a commit. It returns the copy's path, or "" if it made none.
func (a Appender) backUpIfCommitted(patch io.ReaderAt, start, end int64) (string, error) {
	if a.Patch.Staged {
		return "", nil
	}
	if may, err := foresfmt.MayHoldCommit(patch, start, end, a.Base); !may {
		return "", err
	}
	return SetAside(a.Disk, a.Path)
}
