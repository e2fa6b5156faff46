package listing

import (
	"errors"
	"io"
	"io/fs"
)

// The errors for using a folder as a file, and a file as a folder.
var (
	ErrIsFolder  = errors.New("is a folder")
	ErrNotFolder = errors.New("not a folder")
)

// NewFolder returns an open folder that holds entries.
func NewFolder(name string, info fs.FileInfo, entries []fs.DirEntry) fs.ReadDirFile {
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
