package vfs

import (
	"archive/zip"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/gamepak/gamepak/internal/codec"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/tree/names"
)

// zipFS makes a ZIP file behave as a pack does: its claims are checked against
// the same limits, damage is ErrDamaged, and its files can seek.
type zipFS struct {
	zip      *zip.Reader
	readSize int64
}

func newZipFS(z *zip.Reader, size int64, limits format.Limits) (fs.FS, error) {
	limits = limits.OrDefaults()
	var served []*zip.File
	for _, f := range z.File {
		if err := limits.CheckPath(f.Name); err != nil {
			return nil, err
		}
		if f.Mode().IsDir() || strings.HasSuffix(f.Name, `\`) {
			continue
		}
		if err := checkMember(f, uint64(size)); err != nil {
			return nil, fmt.Errorf("ZIP member %q: %w", f.Name, err)
		}
		// Left to itself, archive/zip serves ../x as x and lists a\b under a name that does not open.
		if name, inside := names.Clean(f.Name); inside && name != "." {
			f.Name, served = name, append(served, f)
		}
	}
	z.File = served
	return zipFS{z, limits.ReadSize}, nil
}

func checkMember(f *zip.File, zipSize uint64) error {
	const encrypted = 1
	switch {
	case !utf8.ValidString(f.Name):
		return errors.New("its name is not UTF-8; zip the files again with UTF-8 names, or unpack them and mount the folder")
	case f.Flags&encrypted != 0 || f.Method != zip.Store && f.Method != zip.Deflate:
		return errors.New("it is encrypted, or compressed by another method than Deflate; unpack the files and mount the folder")
	case f.Mode()&fs.ModeSymlink != 0:
		return errors.New("it is a symbolic link; zip the file that it leads to")
	case f.CompressedSize64 > zipSize || f.UncompressedSize64/uint64(codec.Zlib.MaxRatio()) > f.CompressedSize64:
		return packerr.Damaged("its sizes do not fit the file")
	}
	return nil
}

func (z zipFS) Open(name string) (fs.File, error) {
	f, err := openMember(z.zip, name)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, errors.Join(packerr.Damaged("%w", err), f.Close())
	}
	if info.IsDir() {
		return f, nil
	}
	return &zipFile{File: f, zip: z.zip, name: name, size: info.Size()}, nil
}

func (z zipFS) ReadFile(name string) ([]byte, error) {
	if info, err := fs.Stat(z, name); err == nil && info.Size() > z.readSize {
		return nil, packerr.Limit("it is %d bytes, and the limit for one read is %d; open it as a stream", info.Size(), z.readSize)
	}
	return fs.ReadFile(struct{ fs.FS }{z}, name)
}

func openMember(z *zip.Reader, name string) (fs.File, error) {
	f, err := z.Open(name)
	if errors.Is(err, io.EOF) {
		return nil, packerr.Damaged("its header lies outside the file")
	}
	return f, zipError(err)
}

func zipError(err error) error {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	if corrupt || errors.Is(err, zip.ErrChecksum) || errors.Is(err, zip.ErrFormat) || errors.Is(err, io.ErrUnexpectedEOF) {
		return packerr.Damaged("%w", err)
	}
	return err
}

// zipFile seeks in constant memory by skipping ahead, from the start if it must.
type zipFile struct {
	fs.File
	zip    *zip.Reader
	name   string
	size   int64
	read   int64 // how far File has been read
	offset int64 // where the next Read begins
	closed bool
}

func (f *zipFile) Read(p []byte) (int, error) {
	if err := f.catchUp(); err != nil {
		return 0, err
	}
	n, err := f.File.Read(p)
	f.read += int64(n)
	f.offset = f.read
	return n, zipError(err)
}

func (f *zipFile) catchUp() error {
	if f.closed {
		return fs.ErrClosed
	}
	if f.offset < f.read {
		again, err := openMember(f.zip, f.name)
		if err != nil {
			return err
		}
		defer f.File.Close()
		f.File, f.read = again, 0
	}
	if f.offset == f.read {
		return nil
	}
	skipped, err := io.CopyN(io.Discard, f.File, f.offset-f.read)
	f.read += skipped
	return zipError(err)
}

func (f *zipFile) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += f.offset
	case io.SeekEnd:
		offset += f.size
	}
	if offset < 0 {
		return 0, &fs.PathError{Op: "seek", Path: f.name, Err: fs.ErrInvalid}
	}
	f.offset = offset
	return offset, nil
}

func (f *zipFile) Close() error {
	f.closed = true
	return f.File.Close()
}
