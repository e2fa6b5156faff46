//go:build !windows

package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/gamepak/gamepak/internal/fileio"
)

func (osFS) Open(name string) (ReadOnlyFile, error) {
	// Opening a pipe would otherwise wait for its writer.
	f, err := os.OpenFile(name, os.O_RDONLY|fileio.NoPoll, 0)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (osFS) Rename(oldName, newName string) error { return os.Rename(oldName, newName) }
func (osFS) Remove(name string) error             { return os.Remove(name) }

func (osFS) SyncDir(dir string) error { return syncWith(dir, (*os.File).Sync) }

// flush hands a file's or directory's changes to the drive.
func flush(name string) error {
	return syncWith(name, func(f *os.File) error { return os.NewSyscallError("fsync", syscall.Fsync(int(f.Fd()))) })
}

func syncWith(name string, sync func(*os.File) error) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	err = sync(f)
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil // shared folders and some FUSE mounts have nothing to flush
	}
	return err
}

func (osFS) Lock(dir string) (io.Closer, error) { return openLocked(dir, os.O_RDONLY, 0) }

func openWriter(name string, flag int, perm fs.FileMode) (File, error) {
	return openLocked(name, os.O_RDWR|os.O_CREATE|flag, perm)
}

func openLocked(name string, flag int, perm fs.FileMode) (File, error) {
	f, err := os.OpenFile(name, flag, perm)
	if err != nil {
		return nil, err
	}
	// The last holder may have renamed or removed the file just before it unlocked it.
	if err = lock(f); err == nil && !isStillAtPath(f) {
		err = ErrLocked
	}
	if err != nil {
		_ = f.Close()
		return nil, &fs.PathError{Op: "lock", Path: name, Err: err}
	}
	return lockedFile{f}, nil
}

func isStillAtPath(f *os.File) bool {
	held, err := f.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(f.Name())
	return err == nil && os.SameFile(held, named)
}

type lockedFile struct{ *os.File }

// Close unlocks first: a child between fork and exec shares the descriptor, and
// would keep the lock alive.
func (f lockedFile) Close() error {
	unlock(f.File)
	return f.File.Close()
}
