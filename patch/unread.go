package patch

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/gamepak/gamepak/disk"
)

// setAside durably copies a patch, and returns the copy's path. The name comes from
// the content, so that a second run makes no second copy and replaces no other.
func setAside(fsys disk.FS, patch string) (string, error) {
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

func truncate(fsys disk.FS, path string, size int64) error {
	f, err := fsys.Edit(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Truncate(size), f.Close())
}
