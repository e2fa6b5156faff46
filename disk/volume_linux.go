//go:build !android

package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// syncVolume makes every change on the volume that holds name durable.
func syncVolume(name string) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	return os.NewSyscallError("syncfs", unix.Syncfs(int(f.Fd())))
}
