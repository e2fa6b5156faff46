package lua

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// folder is the part of the disk that scripts may reach. It
// takes paths as scripts give them, and refuses each one that leads outside.
type folder struct{ root *os.Root }

// local returns a script's path, which may be absolute, as one relative to the folder.
func (f folder) local(name string) (string, error) {
	local := filepath.Clean(strings.ReplaceAll(name, `\`, "/"))
	if filepath.IsAbs(local) {
		local, _ = filepath.Rel(f.root.Name(), local) // "" if it is on another drive
	}
	if name == "" || !filepath.IsLocal(local) {
		return "", fmt.Errorf("%q is outside the folder that scripts may use", name)
	}
	return local, nil
}

func (f folder) openFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	local, err := f.local(name)
	if err != nil {
		return nil, err
	}
	return f.root.OpenFile(local, flag, perm)
}

func (f folder) Stat(name string) (fs.FileInfo, error) {
	local, err := f.local(name)
	if err != nil {
		return nil, err
	}
	return f.root.Stat(local)
}

func (f folder) Remove(name string) error {
	local, err := f.local(name)
	if err != nil {
		return err
	}
	return f.root.Remove(local)
}

func (f folder) Rename(oldName, newName string) error {
	from, fromErr := f.local(oldName)
	to, toErr := f.local(newName)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	return f.root.Rename(from, to)
}
