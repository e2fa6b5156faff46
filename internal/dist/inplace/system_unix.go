//go:build unix

package inplace

import (
	"io"
	"io/fs"
	"syscall"
)

func linkCount(_ io.ReaderAt, info fs.FileInfo) int {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return int(stat.Nlink)
	}
	return 1
}

func isMapped(error) bool { return false }
