//go:build unix || windows

package source

import (
	"math"
	"os"

	"github.com/edsrzf/mmap-go"
)

// mapFile returns nil if f cannot be mapped.
func mapFile(f File, size int64) (memory []byte, unmap func() error) {
	file, ok := f.(*os.File)
	// A 32-bit game needs most of its address space for itself.
	if !ok || size > math.MaxInt/8 {
		return nil, nil
	}
	m, err := mmap.MapRegion(file, int(size), mmap.RDONLY, 0, 0)
	if err != nil {
		return nil, nil
	}
	return m, m.Unmap
}
