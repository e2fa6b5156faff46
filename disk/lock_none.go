//go:build !windows && (!unix || aix || solaris)

package disk

import "os"

// These systems, WebAssembly among them, have no flock.

func lock(*os.File) error { return nil }
func unlock(*os.File)     {}
