// Package zipfile reads a ZIP file as a file system that behaves like a pack: the same limits apply, damage is
// packerr.ErrDamaged, and open files can seek and read at an offset. Begin with [Read].
package zipfile

import (
	"archive/zip"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/gamepak/gamepak/internal/codec"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/tree/names"
)

// ErrNotZip means that a file is of some other kind. A ZIP file that is cut short gives packerr.ErrDamaged.
var ErrNotZip = fmt.Errorf("%w, nor a ZIP file", packerr.ErrNotPack)

// Compression methods that archive/zip has no name for.
const (
	methodDeflate64 = 9
	methodBzip2     = 12
	methodLZMA      = 14
	methodZstd      = 93
	methodXZ        = 95
	methodPPMd      = 98
)

// Skipped is a member that is not served.
type Skipped struct {
	Path   string
	Reason string // a clause, such as "it is a symbolic link"
	Litter bool   // an operating system or an editor left it, so nobody will miss it
}

// FS is the files of a ZIP file. It is safe across goroutines.
type FS struct {
	// Skipped lists the members that are not served, other than folders.
	Skipped []Skipped

	source   *io.SectionReader
	zip      *zip.Reader // holds only the served members, under their cleaned names, sorted
	members  map[string]*zip.File
	readSize int64
}

// Read reads the directory of the ZIP file r, which must stay open while the result is in use.
func Read(r io.ReaderAt, size int64, limits format.Limits) (*FS, error) {
	// The section turns a declared offset outside the file into an early EOF.
	source := io.NewSectionReader(r, 0, size)
	directory, err := zip.NewReader(source, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		var magic [4]byte
		if _, err := source.ReadAt(magic[:], 0); err != nil || string(magic[:]) != "PK\x03\x04" {
			return nil, ErrNotZip
		}
		return nil, packerr.Damaged("it starts like a ZIP file, but its directory is cut short or broken: %w", err)
	}
	directory.RegisterDecompressor(methodZstd, zstd.ZipDecompressor())
	directory.RegisterDecompressor(methodBzip2, func(r io.Reader) io.ReadCloser {
		return io.NopCloser(bzip2.NewReader(r))
	})
	limits = limits.OrDefaults()
	if n := len(directory.File); n > limits.MaxEntries() {
		return nil, packerr.Limit("it has %d members, and the limit is %d", n, limits.MaxEntries())
	}
	z := &FS{source: source, zip: directory, members: map[string]*zip.File{}, readSize: limits.ReadSize}
	for _, member := range directory.File {
		if err := z.add(member, &limits); err != nil {
			return nil, err
		}
	}
	if err := z.dropFolderMarkers(); err != nil {
		return nil, err
	}
	directory.File = slices.DeleteFunc(directory.File, func(m *zip.File) bool { return z.members[m.Name] != m })
	slices.SortFunc(directory.File, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	return z, nil
}

// add serves a member under its cleaned name, or records why it is skipped.
func (z *FS) add(member *zip.File, limits *format.Limits) error {
	decoded := decodeName(&member.FileHeader)
	if err := limits.CheckPath(decoded); err != nil {
		return err
	}
	if member.Mode().IsDir() || strings.HasSuffix(decoded, `\`) {
		return nil
	}
	name, inside := cleanName(decoded)
	switch {
	case !inside:
		z.Skipped = append(z.Skipped, Skipped{Path: decoded, Reason: "its path is not inside the ZIP file's root"})
		return nil
	case names.Litter(name):
		z.Skipped = append(z.Skipped, Skipped{name, "an operating system or an editor left it", true})
		return nil
	case member.Mode()&fs.ModeSymlink != 0:
		z.Skipped = append(z.Skipped, Skipped{Path: name, Reason: "it is a symbolic link; zip the file it leads to"})
		return nil
	case z.members[name] != nil: // tools that append to a ZIP file leave the old member in it
		z.Skipped = append(z.Skipped, Skipped{Path: name, Reason: "a later member has the same name, and is used"})
	}
	if err := checkMember(member, uint64(z.source.Size())); err != nil {
		return fmt.Errorf("ZIP member %q: %w", name, err)
	}
	member.Name = name
	member.SetMode(0o444) // zip marks what it read from a pipe as a pipe
	z.members[name] = member
	return nil
}

func checkMember(m *zip.File, zipSize uint64) error {
	const encrypted = 1
	if m.Flags&encrypted != 0 {
		return errors.New("it is encrypted; zip the files again without a password")
	}
	if m.UncompressedSize64 == 0 && m.CRC32 != 0 {
		return packerr.Damaged("it declares no content, but the checksum of some")
	}
	fits := m.CompressedSize64 <= zipSize && int64(m.UncompressedSize64) >= 0
	switch m.Method {
	case zip.Store:
		fits = fits && m.UncompressedSize64 == m.CompressedSize64
	case zip.Deflate:
		fits = fits && m.UncompressedSize64/uint64(codec.Zlib.MaxRatio()) <= m.CompressedSize64
	case methodBzip2, methodZstd:
	default:
		return fmt.Errorf("it is compressed with %s; zip the files again with Deflate", methodName(m.Method))
	}
	if !fits {
		return packerr.Damaged("its sizes do not fit the file")
	}
	return nil
}

func methodName(method uint16) string {
	known := map[uint16]string{methodDeflate64: "Deflate64", methodLZMA: "LZMA", methodXZ: "XZ", methodPPMd: "PPMd"}
	if name, ok := known[method]; ok {
		return name
	}
	return fmt.Sprint("method ", method)
}

// dropFolderMarkers removes each empty member that has the name of a folder: some tools write a folder without its
// final slash. Such a member with content is an error.
func (z *FS) dropFolderMarkers() error {
	seen := map[string]bool{".": true}
	for _, member := range z.zip.File {
		if z.members[member.Name] != member {
			continue
		}
		for dir := path.Dir(member.Name); !seen[dir]; dir = path.Dir(dir) {
			if marker := z.members[dir]; marker != nil && marker.UncompressedSize64 > 0 {
				return packerr.Damaged("%q is both a file and a folder in it", dir)
			}
			delete(z.members, dir)
			seen[dir] = true
		}
	}
	return nil
}

// Paths yields the name of every file, sorted.
func (z *FS) Paths() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, member := range z.zip.File {
			if !yield(member.Name) {
				return
			}
		}
	}
}

// Open implements [fs.FS]. A file is an [io.Seeker] and an [io.ReaderAt].
func (z *FS) Open(name string) (fs.File, error) {
	member := z.members[name]
	if member == nil {
		return z.zip.Open(name) // a folder, or an error
	}
	f, err := openFile(member, z.source)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return f, nil
}

// Stat implements [fs.StatFS].
func (z *FS) Stat(name string) (fs.FileInfo, error) {
	if member := z.members[name]; member != nil {
		return member.FileInfo(), nil
	}
	return fs.Stat(z.zip, name)
}

// ReadFile implements [fs.ReadFileFS].
func (z *FS) ReadFile(name string) ([]byte, error) {
	member := z.members[name]
	if member == nil {
		return fs.ReadFile(z.zip, name)
	}
	size := int64(member.UncompressedSize64)
	if size > z.readSize {
		err := packerr.Limit("it is %d bytes, and the limit for one read is %d; open it as a stream", size, z.readSize)
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	if member.Method == zip.Store || member.Method == zip.Deflate {
		return fs.ReadFile(struct{ fs.FS }{z}, name)
	}
	// The other methods have no useful bound on their ratio, so the buffer grows only as content arrives.
	f, err := z.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(f)
}
