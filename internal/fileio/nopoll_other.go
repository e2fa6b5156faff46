//go:build !unix

package fileio

// NoPoll is not needed here.
const NoPoll = 0
