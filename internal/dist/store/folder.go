package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/parallel"
)

// A Folder is a store in a directory, for any web server to serve as it is.
type Folder string

func (f Folder) path(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

// Read implements [Store].
func (f Folder) Read(_ context.Context, name string, limit int64) ([]byte, string, error) {
	file, err := os.Open(f.path(name))
	if err != nil {
		return nil, "", err
	}
	defer file.Close()
	data, err := readAtMost(file, limit)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", file.Name(), err)
	}
	return data, manifest.RefOf(data).Sum.String(), nil
}

func readAtMost(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%w: longer than %d bytes", manifest.ErrInvalid, limit)
	}
	return data, err
}

// Local implements [Store].
func (f Folder) Local(ctx context.Context, name, _ string) (string, error) {
	_, err := f.Size(ctx, name)
	return f.path(name), err
}

// Size implements [Store].
func (f Folder) Size(_ context.Context, name string) (int64, error) {
	info, err := os.Stat(f.path(name))
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// Check implements [Store].
func (f Folder) Check(_ context.Context, object manifest.Ref) error {
	file, err := os.Open(f.path(object.Path()))
	if err != nil {
		return err
	}
	defer file.Close()
	return object.Check(file)
}

// List implements [Store].
func (f Folder) List(_ context.Context, dir string) ([]Item, error) {
	entries, err := os.ReadDir(f.path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var items []Item
	for _, e := range entries {
		// A file that is gone by now was another publisher's temporary one.
		if info, err := e.Info(); err == nil && info.Mode().IsRegular() {
			items = append(items, Item{e.Name(), info.Size(), info.ModTime()})
		}
	}
	return items, err
}

// Put implements [Store].
func (f Folder) Put(_ context.Context, name, local string) error {
	src, err := os.Open(local)
	if err != nil {
		return err
	}
	defer src.Close()
	if err := disk.MkdirAll(disk.OS, filepath.Dir(f.path(name))); err != nil {
		return err
	}
	dst, err := disk.Replace(disk.OS, f.path(name), 0o666)
	if err != nil {
		return err
	}
	defer dst.Close()
	if _, err := parallel.Copy(io.NewOffsetWriter(dst, 0), src); err != nil {
		return err
	}
	return dst.Commit()
}

// Swap implements [Store].
func (f Folder) Swap(ctx context.Context, name, version string, data []byte) error {
	dir := filepath.Dir(f.path(name))
	if err := disk.MkdirAll(disk.OS, dir); err != nil {
		return err
	}
	lock, err := disk.WaitLock(ctx, disk.OS, dir)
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
	return disk.WriteFile(disk.OS, f.path(name), data, 0o666)
}

// Delete implements [Store].
func (f Folder) Delete(_ context.Context, name string) error {
	return disk.Discard(disk.OS, f.path(name))
}
