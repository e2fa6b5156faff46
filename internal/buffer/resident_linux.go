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

// preferHugePages marks every huge page that b touches. Those at its ends may reach into other
// memory of the Go heap, which is reserved in larger units, and the mark changes no content.
func preferHugePages(b []byte) {
	const hugePage = 2 << 20
	if len(b) < hugePage {
		return
	}
	address := uintptr(unsafe.Pointer(unsafe.SliceData(b)))
	start, end := address&^(hugePage-1), (address+uintptr(len(b))+hugePage-1)&^(hugePage-1)
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_HUGEPAGE) // only advice
}
