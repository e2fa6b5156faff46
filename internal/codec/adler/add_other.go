//go:build !amd64 || purego

package adler

func add(low, high uint32, b []byte) (_, _ uint32) { return addPortable(low, high, b) }
