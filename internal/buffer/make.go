package buffer

import "unsafe"

// Make is make, for a slice that is about to be filled. It asks
// for all of a large one's pages at once. They otherwise fault in one by one,
// and twice each while the collector runs, since that reads before it writes.
func Make[T any](n int) []T {
	const large = 128 << 10
	s := make([]T, n)
	if size := uintptr(n) * unsafe.Sizeof(s[0]); size >= large {
		makeResident(unsafe.Pointer(unsafe.SliceData(s)), size)
	}
	return s
}
