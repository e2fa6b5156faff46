package update

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// linkTarget returns the file that a pack in the writable folder is a symbolic
// link to, or "" if it is no link.
func (f *folder) linkTarget(name string) (string, error) {
	if !f.onOS {
		return "", nil
	}
	path := filepath.Join(f.dir, name)
	if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return "", nil //nolint:nilerr // opening the pack reports what matters
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", fmt.Errorf("%s is a link to a file that cannot be reached; connect its disk, or delete the link: %w",
			path, err)
	}
	return target, nil
}
