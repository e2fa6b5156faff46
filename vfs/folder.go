package vfs

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gamepak/gamepak/internal/fsdir"
)

// folderFS serves the regular files of a folder on disk, and nothing outside it.
// A symbolic link that stays inside appears as its target. Names must be spelled
// exactly, as in a pack, even where the disk would take another spelling.
type folderFS struct {
	root   fs.FS
	listed sync.Map // from a folder's path to its names, sorted, when last listed
}

func openFolderLayer(dir string) (Layer, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Layer{}, err
	}
	return Layer{Name: dir, FS: &folderFS{root: root.FS()}, Closer: root}, nil
}

func (d *folderFS) Stat(name string) (fs.FileInfo, error) {
	// A name that this system cannot hold, such as aux.png on Windows, may still be in a pack beneath.
	if _, err := filepath.Localize(name); err != nil {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrInvalid}
	}
	info, err := fs.Stat(d.root, name)
	if err == nil && (!servable(info.Mode()) || !d.spelledExactly(name)) {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrNotExist}
	}
	return info, err
}

// spelledExactly reports whether a name that the disk has accepted is also what it lists.
func (d *folderFS) spelledExactly(name string) bool {
	for ; name != "."; name = parent(name) {
		if !d.lists(parent(name), path.Base(name)) {
			return false
		}
	}
	return true
}

// lists reads a folder only when asked for a name that it did not have the last time.
func (d *folderFS) lists(dir, name string) bool {
	if names, ok := d.listed.Load(dir); ok {
		if _, found := slices.BinarySearch(names.([]string), name); found {
			return true
		}
	}
	entries, err := d.read(dir)
	// A folder that can be entered but not listed has to be taken at its word.
	return err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
}

// read lists a folder as the disk has it, and remembers the names.
func (d *folderFS) read(dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(d.root, dir)
	if err == nil {
		names := make([]string, len(entries))
		for i, e := range entries {
			names[i] = e.Name()
		}
		d.listed.Store(dir, names)
	}
	return entries, err
}

// servable leaves out pipes and devices, which could block a reader for ever.
func servable(mode fs.FileMode) bool {
	return mode&(fs.ModeNamedPipe|fs.ModeDevice|fs.ModeSocket) == 0
}

func (d *folderFS) Open(name string) (fs.File, error) {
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

func (d *folderFS) ReadDir(dir string) ([]fs.DirEntry, error) {
	if _, err := d.Stat(dir); err != nil {
		return nil, err
	}
	entries, err := d.read(dir)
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
func (d *folderFS) follow(dir string, link fs.DirEntry) fs.DirEntry {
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
