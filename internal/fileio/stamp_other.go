//go:build !(linux || openbsd || dragonfly || solaris || darwin || freebsd || netbsd)

package fileio

import "io/fs"

func changeTimeAndInode(fs.FileInfo) (int64, uint64) { return 0, 0 }
