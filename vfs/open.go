package vfs

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/format/zipfile"
	"github.com/gamepak/gamepak/internal/tree/scan"
)

// OpenLayer opens a folder, a ZIP file, or whatever [gamepak.Opener.Open] can, as a layer named path. Mount it or
// close it.
//
// A folder shows the files that [gamepak.ScanFolder] would find at the moment of each call, so edits show at once and
// nothing outside it is served. As in a pack, letter case counts, on Windows and macOS too. Folders are always read
// from the operating system, whatever o.Disk is.
func OpenLayer(path string, o gamepak.Opener) (Layer, error) {
	if isFolder(path) {
		return openFolderLayer(path)
	}
	pack, err := o.Open(path)
	if errors.Is(err, gamepak.ErrNotPack) {
		if layer, zipErr := openZipLayer(path, o); !errors.Is(zipErr, zipfile.ErrNotZip) {
			return layer, zipErr
		}
	}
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

func openZipLayer(path string, o gamepak.Opener) (Layer, error) {
	f, err := cmp.Or[disk.Reader](o.Disk, disk.OS).Open(path)
	if err != nil {
		return Layer{}, zipfile.ErrNotZip // path is a member of a ZIP file, and those open only as packs
	}
	var files *zipfile.FS
	info, err := f.Stat()
	if err == nil {
		files, err = zipfile.Read(f, info.Size(), o.Limits)
	}
	if err != nil {
		return Layer{}, errors.Join(fmt.Errorf("%s: %w", path, err), f.Close())
	}
	return Layer{Name: path, FS: files, Static: true, Closer: f}, nil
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
