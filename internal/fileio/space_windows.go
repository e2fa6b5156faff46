package fileio

import "golang.org/x/sys/windows"

// FreeSpace returns how much may still be written below dir, if the system tells.
func FreeSpace(dir string) (bytes uint64, known bool) {
	path, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(path, &bytes, nil, nil)
	}
	return bytes, err == nil
}
