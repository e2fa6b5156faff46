// Package fsdir serves the folders of file systems in which they exist only as
// listings: [Info] describes one, and [Open] opens it.
package fsdir

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"time"
)

// The errors for using a folder as a file, and a file as a folder.
var (
	ErrIsFolder  = errors.New("is a folder")
	ErrNotFolder = errors.New("not a folder")
)

// Info is the fs.FileInfo and the fs.DirEntry of the folder at a path. It has no
// time or mode of its own.
type Info string

func (i Info) Name() string               { return path.Base(string(i)) }
func (i Info) Size() int64                { return 0 }
func (i Info) Mode() fs.FileMode          { return fs.ModeDir | 0o555 }
func (i Info) ModTime() time.Time         { return time.Time{} }
func (i Info) IsDir() bool                { return true }
func (i Info) Sys() any                   { return nil }
func (i Info) Type() fs.FileMode          { return fs.ModeDir }
func (i Info) Info() (fs.FileInfo, error) { return i, nil }
func (i Info) String() string             { return fs.FormatFileInfo(i) }

// Open returns the folder called name, which holds entries.
func Open(name string, info fs.FileInfo, entries []fs.DirEntry) fs.ReadDirFile {
	return &folder{name, info, entries}
}

type folder struct {
	path   string
	info   fs.FileInfo
	unread []fs.DirEntry
}

func (f *folder) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *folder) Close() error               { return nil }

func (f *folder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: f.path, Err: ErrIsFolder}
}

func (f *folder) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.unread) {
		n = len(f.unread)
	}
	entries := f.unread[:n:n]
	f.unread = f.unread[n:]
	return entries, nil
}
