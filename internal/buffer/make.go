package buffer

import "unsafe"

// Make is like the built-in make, for a slice that is about to be filled. It asks
// for all of a large one's pages at once. Otherwise each page faults on first use, and twice while the garbage
// collector runs, whose write barrier reads before it writes.
func Make[T any](n int) []T {
	const large = 128 << 10
	s := make([]T, n)
	if size := uintptr(n) * unsafe.Sizeof(s[0]); size >= large {
		makeResident(unsafe.Pointer(unsafe.SliceData(s)), size)
	}
	return s
}
