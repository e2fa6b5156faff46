//go:build !unix

package osfile

// NoPoll is not needed here.
const NoPoll = 0
