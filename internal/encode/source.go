package encode

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/pack"
)

// A Source is a file to write. Its content comes from exactly one of DiskPath, From and Opener.
type Source struct {
	Path string
	Size int64

	DiskPath string
	From     pack.Record
	Opener   fileio.Opener

	// ModTime is, for a file on disk, when it last changed, in Unix nanoseconds.
	// If it is zero, opening the file sets it. Reading fails once it is out of date.
	ModTime int64
	OnDisk  bool // set once opening it has given a file of the operating system
	Stored  bool // it must stay uncompressed
}

// TotalSize adds up the sizes of sources.
func TotalSize(sources []Source) (total int64) {
	for i := range sources {
		total += sources[i].Size
	}
	return total
}

// IsPacked reports whether s comes from another pack, which checks the content as it is read.
func (s *Source) IsPacked() bool { return s.From.Entry != nil }

// Open returns the content as it is now. It is a [fileio.Opener].
func (s *Source) Open() (io.ReadCloser, error) {
	switch {
	case s.IsPacked():
		return s.From.Open()
	case s.Opener != nil:
		return s.Opener()
	}
	return os.OpenFile(s.DiskPath, os.O_RDONLY|fileio.NoPoll, 0)
}

// openChecked returns s's content. Reading it fails unless it is exactly s.Size bytes
// long and, if it is a file on disk, nothing has written to it meanwhile.
func (s *Source) openChecked() (io.ReadCloser, error) {
	r, err := s.Open()
	if err != nil {
		return nil, err
	}
	exact := &exactReader{ReadCloser: r, source: s, left: s.Size, file: osFile(r)}
	if s.OnDisk = exact.file != nil; s.OnDisk && s.ModTime == 0 {
		info, err := exact.file.Stat()
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
		s.ModTime = info.ModTime().UnixNano()
	}
	return exact, nil
}

// osFile returns the file that r is or wraps, or nil.
func osFile(r io.Reader) *os.File {
	if wrapper, ok := r.(interface{ OSFile() *os.File }); ok {
		return wrapper.OSFile()
	}
	file, _ := r.(*os.File)
	return file
}

// readAll fills content, which is s.Size bytes long.
func (s *Source) readAll(content []byte) error {
	r, err := s.openChecked()
	if err != nil {
		return err
	}
	defer r.Close()
	for filled := 0; ; {
		n, err := r.Read(content[filled:])
		if filled += n; err != nil || filled == len(content) {
			return err
		}
	}
}

type exactReader struct {
	io.ReadCloser
	source *Source
	file   *os.File // nil unless the content is on disk
	left   int64
	ended  bool
	extra  [1]byte
}

// Read checks for the end of the file before it returns the last bytes, because a caller such as io.ReadFull
// ignores an error that comes with them.
func (r *exactReader) Read(p []byte) (n int, err error) {
	if r.ended {
		return 0, io.EOF
	}
	if r.left > 0 {
		n, err = r.ReadCloser.Read(p[:min(int64(len(p)), r.left)])
		r.left -= int64(n)
	}
	if r.left == 0 && err == nil {
		err = r.checkEnd()
	}
	switch {
	case err == nil:
		return n, nil
	case !errors.Is(err, io.EOF):
		return 0, err
	case r.left > 0:
		return 0, r.resized("fewer")
	}
	r.ended = true
	return n, nil
}

// checkEnd returns io.EOF if the content ends here and has not changed.
func (r *exactReader) checkEnd() error {
	if r.file != nil {
		switch info, err := r.file.Stat(); {
		case err != nil:
			return err
		case !fileio.IsFile(info.Mode()) || info.Size() > r.source.Size: // the read below decides
		case info.ModTime().UnixNano() != r.source.ModTime:
			return r.changed("it was written to")
		case info.Size() > 0: // this spares a read, but files in /proc claim to be empty
			return io.EOF
		}
	}
	if _, err := io.ReadFull(r.ReadCloser, r.extra[:]); err != nil {
		return err
	}
	return r.resized("more")
}

func (r *exactReader) resized(how string) error {
	return r.changed(fmt.Sprintf("it has %s than the expected %d bytes", how, r.source.Size))
}

func (r *exactReader) changed(how string) error {
	return fmt.Errorf("%s changed while it was being packed: %s; try again once nothing writes to it",
		cmp.Or(r.source.DiskPath, r.source.Path), how)
}
