package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/gamepak/gamepak/internal/fileio"
)

// maxWriters is how many replacements of one file may be under way at once.
const maxWriters = 64

// A Replacement is the next version of a file, which nobody sees until it is
// committed. It is not safe for concurrent use, except for ReadAt and WriteAt.
//
//	r, err := disk.Replace(fsys, name, 0o666)
//	if err != nil { ... }
//	defer r.Close()
//	// write to r
//	return r.Commit()
//
// Work that must come after the new bytes are durable, but before they are
// visible, goes between a call to Sync and Commit.
type Replacement struct {
	File
	fsys         FS
	temp, target string
	closed       bool
}

// Replace starts an empty replacement for target, which need not exist, in a
// hidden file beside it. The mode is perm before the umask. It deletes a temporary file that a crashed run left
// under the same name.
func Replace(fsys FS, target string, perm fs.FileMode) (*Replacement, error) {
	if info, err := fsys.Stat(target); err == nil && !fileio.IsFile(info.Mode()) {
		return nil, &fs.PathError{Op: "replace", Path: target, Err: errNotRegular}
	}
	for slot := range maxWriters {
		temp := tempName(target, slot)
		removeAbandoned(fsys, temp)
		f, err := fsys.Create(temp, perm)
		if err == nil {
			return &Replacement{File: f, fsys: fsys, temp: temp, target: target}, nil
		}
		if !errors.Is(err, fs.ErrExist) && !errors.Is(err, ErrLocked) {
			return nil, targetError("create", target, err)
		}
	}
	return nil, &fs.PathError{Op: "replace", Path: target, Err: ErrLocked}
}

// targetError puts the target's path in place of the temporary file's in err.
func targetError(op, target string, err error) error {
	if onTemp, ok := errors.AsType[*fs.PathError](err); ok {
		err = onTemp.Err
	}
	return &fs.PathError{Op: op, Path: target, Err: err}
}

// WriteAt implements [io.WriterAt].
func (r *Replacement) WriteAt(p []byte, off int64) (int, error) {
	n, err := r.File.WriteAt(p, off)
	if err != nil {
		return n, targetError("write", r.target, err)
	}
	return n, nil
}

// tempName is predictable so that leftover temporary files are found without listing the directory.
func tempName(target string, slot int) string {
	const room = 200 // most file systems end a name at 255 bytes
	dir, name := filepath.Split(target)
	name = strings.ToValidUTF8(name[:min(len(name), room)], "")
	return fmt.Sprintf("%s.%s.%d.tmp", dir, name, slot)
}

// Reclaim deletes what replacements of target left behind when they crashed.
func Reclaim(fsys FS, target string) {
	for slot := range maxWriters {
		removeAbandoned(fsys, tempName(target, slot))
	}
}

// removeAbandoned deletes a temporary file unless its writer is still alive.
// If that fails, Replace just tries the next name.
func removeAbandoned(fsys FS, temp string) {
	if _, err := fsys.Stat(temp); err != nil {
		return
	}
	if f, err := fsys.Edit(temp); err == nil {
		defer f.Close()
		_ = fsys.Remove(temp)
	}
}

// Commit durably puts the replacement in the target's place and closes it.
// Whatever fails, the target is wholly old or wholly new.
func (r *Replacement) Commit() error {
	defer r.Close()
	if err := r.Sync(); err != nil {
		return err
	}
	// The file stays open across the rename, or it would look abandoned.
	if err := r.fsys.Rename(r.temp, r.target); err != nil {
		return err
	}
	r.closed = true
	return errors.Join(r.File.Close(), r.fsys.SyncDir(filepath.Dir(r.target)))
}

// Close discards the replacement unless it was committed.
func (r *Replacement) Close() error {
	if r.closed {
		return nil
	}
	r.closed = true
	return errors.Join(r.fsys.Remove(r.temp), r.File.Close())
}

// WriteFile atomically and durably gives a file new contents.
func WriteFile(fsys FS, name string, data []byte, perm fs.FileMode) error {
	r, err := Replace(fsys, name, perm)
	if err != nil {
		return err
	}
	defer r.Close()
	if _, err := r.WriteAt(data, 0); err != nil {
		return err
	}
	return r.Commit()
}
