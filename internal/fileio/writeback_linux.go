//go:build !android

package fileio

import "golang.org/x/sys/unix"

// StartWriteback has the system begin to write a range of a file to its disk, so
// that a later sync has less to wait for. It is only a hint.
func StartWriteback(file any, offset, size int64) {
	if f, ok := file.(interface{ Fd() uintptr }); ok {
		_ = unix.SyncFileRange(int(f.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE)
	}
}
