package gamepak

import (
	"cmp"
	"io/fs"
	"iter"
	"math"
	"path"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/fsdir"
)

// A listing is files sorted by path. Folders are only the prefixes of those
// paths, so a listing of any size is ready as soon as it is sorted.
type listing []format.Entry

// A statFunc describes one file of a listing.
type statFunc func(*format.Entry) *fileInfo

func entryPath(e *format.Entry) string { return e.Path }

// latestByPath sorts items by path, keeping only the last of those with one path.
func latestByPath[S ~[]T, T any](items S, path func(*T) string) S {
	type placed struct {
		path  string
		index int
	}
	order := make([]placed, len(items))
	for i := range items {
		order[i] = placed{path(&items[i]), i}
	}
	slices.SortFunc(order, func(a, b placed) int { return cmp.Or(strings.Compare(a.path, b.path), b.index-a.index) })
	order = slices.CompactFunc(order, func(a, b placed) bool { return a.path == b.path })
	latest := make(S, len(order))
	for i, p := range order {
		latest[i] = items[p.index]
	}
	return latest
}

// from returns the files whose paths sort at or after name.
func (l listing) from(name string) listing {
	return l[sort.Search(len(l), func(i int) bool { return l[i].Path >= name }):]
}

func (l listing) find(name string) *format.Entry {
	if rest := l.from(name); len(rest) > 0 && rest[0].Path == name {
		return &rest[0]
	}
	return nil
}

// below returns the files in and under a folder, and the prefix of their paths.
func (l listing) below(folder string) (files listing, prefix string) {
	if folder == "." {
		return l, ""
	}
	files = l.from(folder + "/")
	const afterSlash = string('/' + 1)
	return files[:len(files)-len(files.from(folder+afterSlash))], folder + "/"
}

func (l listing) isFolder(name string) bool {
	if name == "." {
		return true
	}
	files, _ := l.below(name)
	return len(files) > 0
}

// size is the total of the files' sizes, or the largest int64 if it is more.
func (l listing) size() (total int64) {
	for i := range l {
		total = addSizes(total, l[i].Size)
	}
	return total
}

func addSizes(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

func (l listing) paths() iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range l {
			if !yield(l[i].Path) {
				return
			}
		}
	}
}

// notFound is the error for a name that is not the kind of thing that op needs.
func (l listing) notFound(op, name string) error {
	err := fs.ErrNotExist
	switch {
	case !fs.ValidPath(name):
		err = fs.ErrInvalid
	case l.isFolder(name):
		err = fsdir.ErrIsFolder
	case l.find(name) != nil:
		err = fsdir.ErrNotFolder
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}

func (l listing) stat(name string, stat statFunc) (fs.FileInfo, error) {
	if e := l.find(name); e != nil {
		return stat(e), nil
	}
	if l.isFolder(name) {
		return fsdir.Info(name), nil
	}
	return nil, l.notFound("stat", name)
}

func (l listing) readDir(name string, stat statFunc) ([]fs.DirEntry, error) {
	if !l.isFolder(name) {
		return nil, l.notFound("readdir", name)
	}
	children := []fs.DirEntry{}
	for files, prefix := l.below(name); len(files) > 0; {
		first := &files[0]
		if child, _, nested := strings.Cut(first.Path[len(prefix):], "/"); nested {
			folder := first.Path[:len(prefix)+len(child)]
			inside, _ := files.below(folder)
			children, files = append(children, fsdir.Info(folder)), files[len(inside):]
		} else {
			children, files = append(children, stat(first)), files[1:]
		}
	}
	// The folder "a" belongs before "a.txt", although "a/b" sorts after it.
	slices.SortFunc(children, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return children, nil
}

func (l listing) openFolder(name string, stat statFunc) (fs.File, error) {
	if !l.isFolder(name) {
		return nil, l.notFound("open", name)
	}
	children, err := l.readDir(name, stat)
	return fsdir.Open(name, fsdir.Info(name), children), err
}

// A fileInfo is the fs.FileInfo and the fs.DirEntry of a file.
type fileInfo struct {
	path    string
	size    int64
	modTime time.Time
}

func (i *fileInfo) Name() string               { return path.Base(i.path) }
func (i *fileInfo) Size() int64                { return i.size }
func (i *fileInfo) Mode() fs.FileMode          { return 0o444 }
func (i *fileInfo) ModTime() time.Time         { return i.modTime }
func (i *fileInfo) IsDir() bool                { return false }
func (i *fileInfo) Sys() any                   { return nil }
func (i *fileInfo) Type() fs.FileMode          { return 0 }
func (i *fileInfo) Info() (fs.FileInfo, error) { return i, nil }
func (i *fileInfo) String() string             { return fs.FormatFileInfo(i) }
