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

// An Entry is both descriptions of a folder.
type Entry interface {
	fs.FileInfo
	fs.DirEntry
}

// Info describes the folder called name, which has no time or mode of its own.
func Info(name string) Entry { return entry(name) }

type entry string

func (e entry) Name() string               { return path.Base(string(e)) }
func (e entry) Size() int64                { return 0 }
func (e entry) Mode() fs.FileMode          { return fs.ModeDir | 0o555 }
func (e entry) ModTime() time.Time         { return time.Time{} }
func (e entry) IsDir() bool                { return true }
func (e entry) Sys() any                   { return nil }
func (e entry) Type() fs.FileMode          { return fs.ModeDir }
func (e entry) Info() (fs.FileInfo, error) { return e, nil }
func (e entry) String() string             { return fs.FormatFileInfo(e) }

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
