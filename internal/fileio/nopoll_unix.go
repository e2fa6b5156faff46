//go:build unix

package fileio

import "syscall"

// NoPoll is a flag for opening a regular file, on which it has no effect. It
// spares package os four system calls that set the flag and clear it again.
const NoPoll = syscall.O_NONBLOCK
