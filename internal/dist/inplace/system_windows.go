package inplace

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

func linkCount(f io.ReaderAt, _ fs.FileInfo) int {
	var info windows.ByHandleFileInformation
	if file, ok := f.(*os.File); ok && windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &info) == nil {
		return int(info.NumberOfLinks)
	}
	return 1
}

// isMapped reports whether a truncation failed because a program has the file mapped.
func isMapped(err error) bool { return errors.Is(err, windows.ERROR_USER_MAPPED_FILE) }
