//go:build !linux || android

package fileio

// StartWriteback does nothing on this system.
func StartWriteback(any, int64, int64) {}
