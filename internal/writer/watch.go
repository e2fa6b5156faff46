package writer

import (
	"io"

	"github.com/gamepak/gamepak/internal/encode"
	"github.com/gamepak/gamepak/internal/fileio"
)

// Inspect returns a writer for the content of a file on disk that ships outside
// any pack. It fails on what a [Writer] would refuse to pack.
func Inspect(path string, size int64, allowSecrets bool) io.Writer {
	inspect := Options{AllowSecrets: allowSecrets}.inspector(&encode.Source{Path: path, Size: size, OnDisk: true})
	return fileio.WriterFunc(func(piece []byte) (int, error) { return len(piece), inspect(piece) })
}
