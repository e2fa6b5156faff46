//go:build !linux && !darwin && !windows

package osfile

// FreeSpace returns how much may still be written below dir, if the system tells.
func FreeSpace(string) (bytes uint64, known bool) { return 0, false }
