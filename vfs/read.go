package vfs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/tree/listing"
)

var (
	_ fs.ReadFileFS = (*FS)(nil)
	_ fs.ReadDirFS  = (*FS)(nil)
	_ fs.StatFS     = (*FS)(nil)
)

// Open opens a file or a merged folder. A file can seek, and read at an offset,
// wherever its layer's files can.
func (f *FS) Open(name string) (fs.File, error) {
	return resolve(f, "open", name, func(s *snapshot, c *entry) (fs.File, error) {
		if c.kind == folder {
			entries, err := s.list(c.name)
			return listing.NewFolder(name, listing.FolderInfo(c.name), entries), err
		}
		if err := c.layer.acquire(); err != nil {
			return nil, err
		}
		opened, err := c.layer.files.Open(c.name)
		if err != nil {
			return nil, errors.Join(c.layer.wrapErr(err), c.layer.release())
		}
		return c.layer.releaseOnClose(opened), nil
	})
}

// ReadFile returns the content of a file.
func (f *FS) ReadFile(name string) ([]byte, error) { return f.ReadInto(nil, name) }

// ReadInto is ReadFile into the memory of buf, if the file fits its capacity. Any of that
// may be overwritten. A file of a pack then costs no allocation.
func (f *FS) ReadInto(buf []byte, name string) ([]byte, error) {
	return readWhole(f, name, func(fsys fs.FS, name string) ([]byte, error) {
		if a, ok := fsys.(*gamepak.Archive); ok {
			return a.ReadInto(buf, name)
		}
		content, err := fs.ReadFile(fsys, name)
		if err == nil && buf != nil && len(content) <= cap(buf) {
			content = append(buf[:0], content...)
		}
		return content, err
	})
}

// View lends the content of a file to use, and returns what that returns. A stored file of a
// pack is not copied. use must not change the content, keep it, or pass it to another goroutine.
func (f *FS) View(name string, use func(content []byte) error) error {
	var useErr error // kept apart, so that it is neither blamed on the layer nor retried
	_, err := readWhole(f, name, func(fsys fs.FS, name string) ([]byte, error) {
		if a, ok := fsys.(*gamepak.Archive); ok {
			return nil, a.View(name, func(content []byte) error {
				useErr = use(content)
				return nil
			})
		}
		content, err := fs.ReadFile(fsys, name)
		if err == nil {
			useErr = use(content)
		}
		return nil, err
	})
	return cmp.Or(useErr, err)
}

// readWhole calls read with the layer that serves a file, and the name that the file has there.
func readWhole(f *FS, name string, read func(fsys fs.FS, name string) ([]byte, error)) ([]byte, error) {
	return resolve(f, "read", name, func(_ *snapshot, c *entry) (content []byte, err error) {
		if c.kind == folder {
			return nil, listing.ErrIsFolder
		}
		if err := c.layer.acquire(); err != nil {
			return nil, err
		}
		defer func() { err = withReleased(err, c.layer) }()
		content, err = read(c.layer.FS, c.innerName())
		return content, c.layer.wrapErr(err)
	})
}

// innerName returns the name of a file in its layer's own file system, without the layer's prefix.
func (c *entry) innerName() string {
	name, _ := cutFolder(c.name, cmp.Or(c.layer.Prefix, "."))
	return name
}

// ReadDir lists a folder, merged from all layers and sorted by name.
func (f *FS) ReadDir(name string) ([]fs.DirEntry, error) {
	return resolve(f, "readdir", name, func(s *snapshot, c *entry) ([]fs.DirEntry, error) {
		if c.kind != folder {
			return nil, listing.ErrNotFolder
		}
		return s.list(c.name)
	})
}

// Stat describes a file or folder.
func (f *FS) Stat(name string) (fs.FileInfo, error) {
	return resolve(f, "stat", name, func(_ *snapshot, c *entry) (fs.FileInfo, error) {
		if c.kind == folder {
			return listing.FolderInfo(c.name), nil
		}
		info, err := fs.Stat(c.layer.files, c.name)
		return info, c.layer.wrapErr(err)
	})
}

// Which returns the name of the layer that serves a file.
func (f *FS) Which(name string) (layer string, err error) {
	return resolve(f, "which", name, func(_ *snapshot, c *entry) (string, error) {
		if c.kind == folder {
			return "", listing.ErrIsFolder
		}
		return c.layer.Name, nil
	})
}

// resolve finds name and calls use with the result. If a layer was unmounted and
// closed in the meantime, it starts again with the layers that remain.
func resolve[T any](f *FS, op, name string, use func(*snapshot, *entry) (T, error)) (T, error) {
	var none T
	if !fs.ValidPath(name) {
		return none, &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	for {
		s := f.snapshot()
		c, err := s.find(name)
		if err == nil {
			var result T
			if result, err = use(s, c); err == nil {
				return result, nil
			}
		}
		if !errors.Is(err, fs.ErrClosed) || s == f.snapshot() {
			return none, &fs.PathError{Op: op, Path: name, Err: err}
		}
	}
}

// wrapErr names the layer in an error that came from it.
func (m *mount) wrapErr(err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // only the outermost repeats the path
		err = pathErr.Err
	}
	return fmt.Errorf("layer %s: %w", m.Name, err)
}

// releaseOnClose makes closing a file release its layer, without hiding
// that the file can seek or read at an offset.
func (m *mount) releaseOnClose(opened fs.File) fs.File {
	if m.Closer == nil {
		return opened
	}
	wrapped := &layerFile{File: opened, layer: m}
	seeker, seeks := opened.(io.Seeker)
	readerAt, readsAt := opened.(io.ReaderAt)
	switch {
	case seeks && readsAt:
		return struct {
			*layerFile
			io.Seeker
			io.ReaderAt
		}{wrapped, seeker, readerAt}
	case seeks:
		return struct {
			*layerFile
			io.Seeker
		}{wrapped, seeker}
	case readsAt:
		return struct {
			*layerFile
			io.ReaderAt
		}{wrapped, readerAt}
	}
	return wrapped
}

// layerFile is an open file that keeps its layer open.
type layerFile struct {
	fs.File
	layer *mount
	once  sync.Once
}

func (h *layerFile) Close() error {
	err := h.File.Close()
	h.once.Do(func() { err = errors.Join(err, h.layer.release()) })
	return err
}
