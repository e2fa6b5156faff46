//go:build !unix && !windows

package inplace

import (
	"io"
	"io/fs"
)

func linkCount(io.ReaderAt, fs.FileInfo) int { return 1 }

func isMapped(error) bool { return false }
