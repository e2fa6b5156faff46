package buffer

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

func makeResident(start unsafe.Pointer, size uintptr) {
	skip := -uintptr(start) % uintptr(os.Getpagesize())
	// It is only advice, which kernels before 5.14 refuse.
	_ = unix.Madvise(unsafe.Slice((*byte)(start), size)[skip:], unix.MADV_POPULATE_WRITE)
}
