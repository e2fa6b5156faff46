package buffer

import "runtime"

// Collect is called once a table of so many entries is garbage. A job goes through several
// in turn, and for a huge pack the heap would otherwise grow to twice all of them together.
func Collect(entries int) {
	if entries >= 200_000 {
		runtime.GC()
	}
}
