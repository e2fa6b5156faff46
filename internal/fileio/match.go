package fileio

import (
	"bytes"
	"io"

	"github.com/gamepak/gamepak/internal/buffer"
)

// Match returns how many of the first bytes of p equal those that r has between off and end.
func Match(r io.ReaderAt, p []byte, off, end int64) (same int, err error) {
	if off >= end {
		return 0, nil
	}
	old := buffer.Get(int(min(int64(len(p)), end-off)))
	defer old.Release()
	if n, err := r.ReadAt(old.Bytes, off); n < len(old.Bytes) {
		return 0, err
	}
	if bytes.HasPrefix(p, old.Bytes) {
		return len(old.Bytes), nil
	}
	for p[same] == old.Bytes[same] {
		same++
	}
	return same, nil
}
