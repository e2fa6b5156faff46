package vfs

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/gamepak/gamepak/internal/fsdir"
)

// folderFS serves the regular files of a folder on disk, and nothing outside it.
// A symbolic link that stays inside appears as its target.
type folderFS struct {
	root fs.FS
}

func openFolderLayer(dir string) (Layer, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Layer{}, err
	}
	return Layer{Name: dir, FS: folderFS{root.FS()}, Closer: root}, nil
}

func (d folderFS) Stat(name string) (fs.FileInfo, error) {
	// A name that this system cannot hold, such as aux.png on Windows, may still be in a pack beneath.
	if _, err := filepath.Localize(name); err != nil {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrInvalid}
	}
	info, err := fs.Stat(d.root, name)
	if err == nil && !servable(info.Mode()) {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrNotExist}
	}
	return info, err
}

// servable leaves out pipes and devices, which could block a reader for ever.
func servable(mode fs.FileMode) bool {
	return mode&(fs.ModeNamedPipe|fs.ModeDevice|fs.ModeSocket) == 0
}

func (d folderFS) Open(name string) (fs.File, error) {
	info, err := d.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return d.root.Open(name)
	}
	entries, err := d.ReadDir(name)
	if err != nil {
		return nil, err
	}
	return fsdir.Open(name, info, entries), nil
}

func (d folderFS) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(d.root, dir)
	kept := entries[:0]
	for _, e := range entries {
		if e.Type()&fs.ModeSymlink != 0 {
			e = d.follow(dir, e)
		}
		if e != nil && servable(e.Type()) {
			kept = append(kept, e)
		}
	}
	return kept, err
}

// follow returns a link's target under the link's name, or nil where it dangles or
// would send a walk in circles. A link that leaves the folder stays as it is, so
// that reading it says why it is refused.
func (d folderFS) follow(dir string, link fs.DirEntry) fs.DirEntry {
	target, err := d.Stat(path.Join(dir, link.Name()))
	if err != nil {
		if unlessAbsent(err) == nil {
			return nil
		}
		return link
	}
	for more := target.IsDir(); more; dir, more = parent(dir), dir != "." {
		if ancestor, err := d.Stat(dir); err == nil && os.SameFile(ancestor, target) {
			return nil
		}
	}
	return fs.FileInfoToDirEntry(target)
}
