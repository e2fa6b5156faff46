//go:build !unix && !windows

package source

func mapFile(File, int64) (memory []byte, unmap func() error) { return nil, nil }
