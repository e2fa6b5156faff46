package vfs

import (
	"io/fs"
	"strings"

	"github.com/gamepak/gamepak/internal/tree/listing"
)

// prefixed shows a file system inside the folder prefix: the reverse of fs.Sub.
// Only files are ever opened through it, so the prefix's own folders cannot be.
type prefixed struct {
	prefix string
	fsys   fs.FS
}

// inner returns the name that a path at or beneath the prefix has in p.fsys.
func (p prefixed) inner(name string) (string, bool) {
	if name == p.prefix {
		return ".", true
	}
	return cutFolder(name, p.prefix)
}

func cutFolder(name, dir string) (string, bool) {
	if dir == "." {
		return name, true
	}
	rest, ok := strings.CutPrefix(name, dir)
	if !ok {
		return "", false
	}
	return strings.CutPrefix(rest, "/")
}

func (p prefixed) Open(name string) (fs.File, error) {
	if inner, ok := p.inner(name); ok {
		return p.fsys.Open(inner)
	}
	return nil, fs.ErrNotExist
}

func (p prefixed) Stat(name string) (fs.FileInfo, error) {
	if inner, ok := p.inner(name); ok {
		return fs.Stat(p.fsys, inner)
	}
	if _, ok := cutFolder(p.prefix, name); ok {
		return listing.FolderInfo(name), nil
	}
	return nil, fs.ErrNotExist
}

func (p prefixed) ReadDir(name string) ([]fs.DirEntry, error) {
	if inner, ok := p.inner(name); ok {
		return fs.ReadDir(p.fsys, inner)
	}
	if rest, ok := cutFolder(p.prefix, name); ok {
		child, _, _ := strings.Cut(rest, "/")
		return []fs.DirEntry{listing.FolderInfo(child)}, nil
	}
	return nil, fs.ErrNotExist
}
