//go:build !linux

package buffer

import "unsafe"

func makeResident(unsafe.Pointer, uintptr) {}

func preferHugePages([]byte) {}
