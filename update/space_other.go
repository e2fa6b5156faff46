//go:build !linux && !darwin && !windows

package update

func freeSpace(string) (bytes uint64, known bool) { return 0, false }
