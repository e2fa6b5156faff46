package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path/filepath"
	"strings"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/fileio"
)

// A Folder is a store in a directory, for any web server to serve as it is.
type Folder struct {
	Disk disk.FS
	Dir  string
}

func (f Folder) path(name string) string { return filepath.Join(f.Dir, filepath.FromSlash(name)) }

// stream lends a stored file to use.
func (f Folder) stream(name string, use func(io.Reader) error) error {
	file, err := f.Disk.Open(f.path(name))
	if err != nil {
		return err
	}
	defer file.Close()
	return use(io.NewSectionReader(file, 0, math.MaxInt64))
}

// Read implements [Store].
func (f Folder) Read(_ context.Context, name string, limit int64) (data []byte, version string, err error) {
	err = f.stream(name, func(r io.Reader) (err error) {
		if data, err = readAtMost(r, limit); err != nil {
			return fmt.Errorf("%s: %w", f.path(name), err)
		}
		version = manifest.RefOf(data).Sum.String()
		return nil
	})
	return data, version, err
}

func readAtMost(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%w: longer than %d bytes", manifest.ErrInvalid, limit)
	}
	return data, err
}

// ReadRange implements [Store].
func (f Folder) ReadRange(_ context.Context, name string, offset, size int64) ([]byte, error) {
	file, err := f.Disk.Open(f.path(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readUpTo(io.NewSectionReader(file, offset, size), size)
}

// readUpTo reads size bytes, or as many as r has.
func readUpTo(r io.Reader, size int64) ([]byte, error) {
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := data.ReadFrom(io.LimitReader(r, size))
	return data.Bytes(), err
}

// Check fails with [manifest.ErrMismatch] if the folder's copy of an object is damaged.
func (f Folder) Check(object manifest.Object) error { return f.stream(object.Path(), object.Check) }

// List implements [Store].
func (f Folder) List(_ context.Context, dir string) ([]Item, error) {
	entries, err := f.readDir(dir)
	var items []Item
	for _, e := range entries {
		// A file that is gone by now was another publisher's temporary one.
		if info, err := f.Disk.Stat(f.path(dir + "/" + e.Name())); err == nil && fileio.IsFile(info.Mode()) {
			items = append(items, Item{Name: e.Name(), Size: info.Size(), ModTime: info.ModTime()})
		}
	}
	return items, err
}

func (f Folder) readDir(dir string) ([]fs.DirEntry, error) {
	entries, err := f.Disk.ReadDir(f.path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// CheckLayout fails if a channel is not a plain file, or if the objects' folder is
// a link. Releases that this store does not list may then need its objects.
func (f Folder) CheckLayout() error {
	top, err := f.readDir(".")
	if err != nil {
		return err
	}
	for _, e := range top {
		if e.Name() == manifest.ObjectDir && !e.IsDir() {
			return fmt.Errorf("%s is a link, which another store may share; link the whole store instead",
				f.path(e.Name()))
		}
	}
	channels, err := f.readDir(manifest.ChannelDir)
	for _, e := range channels {
		if e.Type()&(fs.ModeSymlink|fs.ModeDir) != 0 && !strings.HasPrefix(e.Name(), ".") {
			return fmt.Errorf("%s is a link or a folder; put the channel's file there, or move it away",
				f.path(manifest.ChannelPath(e.Name())))
		}
	}
	return err
}

// Reclaim deletes the temporary files of writers that were killed. Failure costs only space.
func (f Folder) Reclaim() {
	for _, dir := range []string{manifest.ObjectDir, manifest.ChannelDir} {
		entries, _ := f.readDir(dir)
		for _, e := range entries {
			// disk.Replace writes NAME as .NAME.SLOT.tmp.
			if name, ok := strings.CutSuffix(e.Name(), ".tmp"); ok && strings.HasPrefix(name, ".") {
				name = name[1:]
				disk.Reclaim(f.Disk, f.path(dir+"/"+strings.TrimSuffix(name, filepath.Ext(name))))
			}
		}
	}
}

// Put implements [Store].
func (f Folder) Put(_ context.Context, name string, data []byte) error {
	if err := disk.MkdirAll(f.Disk, filepath.Dir(f.path(name))); err != nil {
		return err
	}
	return disk.WriteFile(f.Disk, f.path(name), data, 0o666)
}

// Swap implements [Store].
func (f Folder) Swap(ctx context.Context, name, version string, data []byte) error {
	dir := filepath.Dir(f.path(name))
	if err := disk.MkdirAll(f.Disk, dir); err != nil {
		return err
	}
	lock, err := disk.WaitLock(ctx, f.Disk, dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	_, current, err := f.Read(ctx, name, manifest.MaxSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if current != version {
		return ErrConflict
	}
	// A writer that was killed may have left objects or folders whose names are not yet durable.
	for _, dir := range []string{manifest.ObjectDir, ".", ".."} {
		err := f.Disk.SyncDir(f.path(dir))
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return disk.WriteFile(f.Disk, f.path(name), data, 0o666)
}

// Delete implements [Store].
func (f Folder) Delete(_ context.Context, name string) error {
	return disk.Discard(f.Disk, f.path(name))
}
