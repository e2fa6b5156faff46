package lua

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// folder is the part of the disk that scripts may reach.
type folder struct{ *os.Root }

// local returns a script's path as one from the folder, which it may also spell in full.
func (f folder) local(name string) (string, error) {
	local := filepath.Clean(strings.ReplaceAll(name, `\`, "/"))
	if filepath.IsAbs(local) {
		local, _ = filepath.Rel(f.Name(), local) // "" if it is on another drive
	}
	if name == "" || !filepath.IsLocal(local) {
		return "", fmt.Errorf("%q is outside the folder that scripts may use", name)
	}
	return local, nil
}

// onDisk returns a path for code that takes no os.Root, having checked that no
// link on it leads out. A script can make no link, so it cannot change that later.
func (f folder) onDisk(name string) (string, error) {
	local, err := f.local(name)
	if err != nil {
		return "", err
	}
	if _, err := f.Stat(local); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return filepath.Join(f.Name(), local), nil
}

// below is onDisk for a path that may be written, which the folder itself may not.
func (f folder) below(name string) (string, error) {
	path, err := f.onDisk(name)
	if err == nil && path == filepath.Clean(f.Name()) {
		return "", fmt.Errorf("%q is the folder itself; name a file in it", name)
	}
	return path, err
}
