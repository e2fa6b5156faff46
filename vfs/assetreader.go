package vfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gamepak/gamepak"
)

// AssetReader reads paths as scenes and scripts spell them, in the order of
// Renzora's asset reader:
//
//  1. an absolute path, from the disk;
//  2. the pack;
//  3. the project's folder, the program's, and the working folder, trying
//     assets/PATH and then PATH in each.
//
// Loose files never override the pack. Since it reads any absolute path, it is not
// an fs.FS and is not for paths from untrusted mods; Layers is both.
type AssetReader struct {
	// Layers is steps 2 and 3. What is mounted on it overrides the pack.
	Layers *FS
}

// NewAssetReader returns a reader over a pack, which may be nil and stays the
// caller's to close, and a project folder, which may be empty.
func NewAssetReader(pack fs.FS, project string, o Options) (*AssetReader, error) {
	dirs := []string{"."} // lowest first
	if program := locateProgram(""); program != "" {
		dirs = append(dirs, filepath.Dir(program))
	}
	if project != "" {
		if _, err := os.Stat(project); err != nil {
			return nil, err
		}
		dirs = append(dirs, project)
	}
	r := &AssetReader{New(o)}
	var err error
	for _, dir := range dirs {
		failure := errors.Join(r.mountFolder(dir), r.mountFolder(filepath.Join(dir, "assets")))
		// A game may well be started in a folder that it cannot list.
		if dir == project || !errors.Is(failure, fs.ErrPermission) {
			err = errors.Join(err, failure)
		}
	}
	if pack != nil {
		err = errors.Join(err, r.Layers.Mount(Layer{Name: "pack", FS: pack}))
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// mountFolder puts a folder on top if it exists, moving it there if it is already mounted.
func (r *AssetReader) mountFolder(dir string) error {
	if !isFolder(dir) {
		return nil
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	return errors.Join(ignoreNotExist(r.Layers.Unmount(dir)), r.Layers.MountPath(dir))
}

// Open opens an asset. It takes the spellings that [gamepak.CleanPath] does.
func (r *AssetReader) Open(path string) (fs.File, error) {
	if filepath.IsAbs(path) {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		return f, nil
	}
	return r.Layers.Open(cleanOrKeep(path))
}

// ReadFile returns the content of an asset. It takes the same paths as Open.
func (r *AssetReader) ReadFile(path string) ([]byte, error) {
	if filepath.IsAbs(path) {
		return os.ReadFile(path)
	}
	return r.Layers.ReadFile(cleanOrKeep(path))
}

// Close releases the folders, and whatever else was mounted on Layers.
func (r *AssetReader) Close() error { return r.Layers.Close() }

// cleanOrKeep returns path unchanged if it cannot be cleaned, so that the error from the FS shows it.
func cleanOrKeep(path string) string {
	if name, ok := gamepak.CleanPath(path); ok {
		return name
	}
	return path
}
