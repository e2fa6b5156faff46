//go:build unix

package source

import "golang.org/x/sys/unix"

func willNeed(mapped []byte) error { return unix.Madvise(mapped, unix.MADV_WILLNEED) }
