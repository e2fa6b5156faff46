package vfs

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/pairfile"
)

// OpenLayer opens a folder, a ZIP file, or whatever [gamepak.Opener.Open] can, as a
// layer named path. Mount it or close it.
//
// A folder shows edits at once and serves nothing from outside itself, even through
// a link. As in a pack, letter case counts, on Windows and macOS too. Folders are
// always the operating system's, whatever o.Disk is.
func OpenLayer(path string, o gamepak.Opener) (Layer, error) {
	if isFolder(path) {
		return openFolderLayer(path)
	}
	pack, err := o.Open(path)
	if errors.Is(err, gamepak.ErrNotPack) {
		if layer, zipErr := openZipLayer(path, o); !errors.Is(zipErr, errNoZip) {
			return layer, zipErr
		}
	}
	return packLayer(path, pack, err)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func packLayer(name string, pack *gamepak.Archive, err error) (Layer, error) {
	if err != nil {
		return Layer{}, err
	}
	return Layer{Name: name, FS: pack, Static: true, Closer: pack}, nil
}

var errNoZip = errors.New("no ZIP file")

func openZipLayer(path string, o gamepak.Opener) (Layer, error) {
	f, err := disk.OrOS(o.Disk).Open(path)
	if err != nil {
		return Layer{}, errNoZip // a ZIP member, which has been judged as a pack
	}
	files, err := readZip(f, format.Limits(o.Limits))
	if err != nil {
		return Layer{}, errors.Join(fmt.Errorf("%s: %w", path, err), f.Close())
	}
	return Layer{Name: path, FS: files, Static: true, Closer: f}, nil
}

func readZip(f disk.File, limits format.Limits) (fs.FS, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	// The section turns a claimed offset outside the file into an early end.
	z, err := zip.NewReader(io.NewSectionReader(f, 0, info.Size()), info.Size())
	if err == nil || errors.Is(err, zip.ErrInsecurePath) {
		return newZipFS(z, info.Size(), limits)
	}
	var magic [4]byte
	if _, err := f.ReadAt(magic[:], 0); err != nil || string(magic[:]) != "PK\x03\x04" {
		return nil, errNoZip
	}
	return nil, packerr.Damaged("it starts like a ZIP file, but its directory is cut short or broken: %w", err)
}

// MountPath opens each path as [OpenLayer] does and mounts them in order: all of
// them or, if it fails, none.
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

// FindMods returns the paths of the folders, packs and ZIP files directly in dir,
// for [FS.MountPath]. They are sorted by name, so that the same mod wins on every
// machine. Hidden names are left out, and a dir that is absent holds no mods.
func FindMods(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var mods []string
	for _, e := range entries {
		name, path := strings.ToLower(e.Name()), filepath.Join(dir, e.Name())
		if strings.HasPrefix(name, ".") || pairfile.IsPatch(name) { // a patch opens with its base
			continue
		}
		if _, err := gamepak.FormatFor(name); err == nil || strings.HasSuffix(name, ".zip") || isFolder(path) {
			mods = append(mods, path)
		}
	}
	return mods, nil
}
