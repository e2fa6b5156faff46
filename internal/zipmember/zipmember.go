// Package zipmember resolves paths such as game.apk!/assets/game.rpak to a range
// of bytes, so that a pack inside a ZIP file is read where it lies.
//
// [Split] takes such a path apart and [Locate] finds the member.
package zipmember

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gamepak/gamepak/internal/packerr"
)

var (
	// ErrNotZip means that the outer file has no readable ZIP directory.
	ErrNotZip = fmt.Errorf("%w: it is no ZIP file, or one that is cut short", packerr.ErrNotPack)
	// ErrNotStored means that the member is compressed or encrypted.
	ErrNotStored = errors.New("only a stored member can be read in place")
)

// Split cuts path at the first "!/" that follows the name of an existing file.
// A folder whose name ends in "!" stays a folder.
func Split(path string, stat func(string) (fs.FileInfo, error)) (archive, member string, ok bool) {
	for i := 1; i+1 < len(path); i++ {
		if path[i] != '!' || !os.IsPathSeparator(path[i+1]) {
			continue
		}
		if info, err := stat(path[:i+1]); err == nil && info.IsDir() {
			continue
		}
		if info, err := stat(path[:i]); err == nil && !info.IsDir() {
			return path[:i], filepath.ToSlash(filepath.Clean("./" + path[i+2:])), true
		}
	}
	return "", "", false
}

// Locate returns where the bytes of a stored member lie in the ZIP file r.
// If there is no such member, the error matches fs.ErrNotExist.
func Locate(r io.ReaderAt, size int64, member string) (offset, length int64, err error) {
	f, err := find(r, size, member)
	if err != nil {
		return 0, 0, err
	}
	const encrypted = 1
	switch {
	case f.Flags&encrypted != 0:
		return 0, 0, fmt.Errorf("ZIP member %q is encrypted: %w; add it again without a password", member, ErrNotStored)
	case f.Method != zip.Store:
		return 0, 0, fmt.Errorf("ZIP member %q is compressed: %w; add it again with zip -0, or list its extension under noCompress in Gradle", member, ErrNotStored)
	}
	offset, err = f.DataOffset()
	if err != nil {
		return 0, 0, packerr.Damaged("the header of ZIP member %q: %w", member, err)
	}
	if f.CompressedSize64 != f.UncompressedSize64 || offset < 0 || offset > size || f.CompressedSize64 > uint64(size-offset) {
		return 0, 0, packerr.Damaged("the sizes of ZIP member %q do not fit the file", member)
	}
	return offset, int64(f.CompressedSize64), nil
}

func find(r io.ReaderAt, size int64, member string) (*zip.File, error) {
	z, err := zip.NewReader(r, size)
	switch {
	case errors.Is(err, zip.ErrFormat), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, ErrNotZip
	case err != nil && !errors.Is(err, zip.ErrInsecurePath): // other members' names are never used
		return nil, fmt.Errorf("reading the ZIP directory: %w", err)
	}
	var found *zip.File
	for _, f := range z.File {
		if f.Name != member {
			continue
		}
		if found != nil {
			return nil, packerr.Damaged("it has two members named %q", member)
		}
		found = f
	}
	if found == nil {
		return nil, fmt.Errorf("ZIP member %q: %w", member, fs.ErrNotExist)
	}
	return found, nil
}
