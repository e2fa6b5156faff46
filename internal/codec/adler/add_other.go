//go:build !amd64 || purego

package adler

// Kernel names the implementation that this CPU runs.
func Kernel() string { return "portable" }

func add(low, high uint32, b []byte) (_, _ uint32) { return addPortable(low, high, b) }
