package vfs

import (
	"errors"
	"os"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/tree/scan"
)

// OpenLayer opens a folder, or whatever [gamepak.Opener.Open] can, as a layer named path. Mount it or close it.
//
// A folder shows the files that [gamepak.ScanFolder] would find at the moment of each call, so edits show at once and
// nothing outside it is served. As in a pack, letter case counts, on Windows and macOS too. Folders are always read
// from the operating system, whatever o.Disk is.
func OpenLayer(path string, o gamepak.Opener) (Layer, error) {
	if isFolder(path) {
		return openFolderLayer(path)
	}
	pack, err := o.Open(path)
	return packLayer(path, pack, err)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func openFolderLayer(dir string) (Layer, error) {
	live, err := scan.NewLive(dir)
	if err != nil {
		return Layer{}, err
	}
	return Layer{Name: dir, FS: live}, nil
}

func packLayer(name string, pack *gamepak.Archive, err error) (Layer, error) {
	if err != nil {
		return Layer{}, err
	}
	return Layer{Name: name, FS: pack, Static: true, Closer: pack}, nil
}

// MountPath opens each path as [OpenLayer] does and mounts them in order: all of them or, if it fails, none. It suits
// the game's own files; [FS.MountMods] is for files that may be broken.
func (f *FS) MountPath(paths ...string) (err error) {
	var layers []Layer
	defer func() {
		if err != nil {
			for _, layer := range layers {
				err = errors.Join(err, layer.Close())
			}
		}
	}()
	for _, path := range paths {
		layer, err := OpenLayer(path, f.opener)
		if err != nil {
			return err
		}
		layers = append(layers, layer)
	}
	return f.Mount(layers...)
}
