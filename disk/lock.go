package disk

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"
)

// WaitLock is [FS.Lock], but waits for another holder until ctx ends. The
// error is then both [ErrLocked] and the context's.
func WaitLock(ctx context.Context, fsys FS, dir string) (io.Closer, error) {
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		lock, err := fsys.Lock(dir)
		if !errors.Is(err, ErrLocked) {
			return lock, err
		}
		select {
		case <-ctx.Done():
			return nil, errors.Join(err, ctx.Err())
		case <-time.After(pause):
		}
	}
}

// Held is a file system on which one directory is already locked, so that
// locking it again succeeds at once. Pass it as the Disk of several calls to
// run them, one after another, under the one lock.
type Held struct {
	FS
	io.Closer // releases the lock
	dir       fs.FileInfo
}

// Hold locks a directory as [WaitLock] does.
func Hold(ctx context.Context, fsys FS, dir string) (*Held, error) {
	info, err := fsys.Stat(dir)
	if err != nil {
		return nil, err
	}
	lock, err := WaitLock(ctx, fsys, dir)
	if err != nil {
		return nil, err
	}
	return &Held{fsys, lock, info}, nil
}

// Lock implements [FS].
func (h *Held) Lock(dir string) (io.Closer, error) {
	if info, err := h.Stat(dir); err == nil && SameFile(info, h.dir) {
		return io.NopCloser(nil), nil
	}
	return h.FS.Lock(dir)
}
