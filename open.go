package gamepak

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/osfile"
	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/pairfile"
	"github.com/gamepak/gamepak/internal/source"
)

// Open opens the pack at path, whose format it tells from its bytes. It reads
// the index and no payload.
//
// The path may also name a program with a pack appended, or a stored member of a
// ZIP file, as in game.apk!/assets/game.rpak. Both are read in place.
// X.fores opens with X.patch.fores applied. A .foindex opens as the packs that it
// lists, or fails with [ErrStaleIndex].
func Open(path string) (*Archive, error) { return Opener{}.Open(path) }

// OpenBytes opens a pack in memory, such as one embedded with go:embed. It does
// not copy b, which must not change while the pack is open.
func OpenBytes(b []byte) (*Archive, error) { return Opener{}.OpenBytes(b) }

// OpenReaderAt opens the pack of size bytes that r reads. Closing the pack does
// not close r.
func OpenReaderAt(r io.ReaderAt, size int64) (*Archive, error) { return Opener{}.OpenReaderAt(r, size) }

// An Opener opens packs with other settings than the defaults.
type Opener struct {
	Limits Limits
	NoMmap bool    // use positional reads, even where a file can be mapped
	Disk   disk.FS // where paths are looked up; nil for the operating system

	zips *zipCache // set while a pack set is mounted
}

// Open is like the function [Open].
func (o Opener) Open(path string) (*Archive, error) { return o.OpenPair(PairOf(path)) }

// OpenBytes is like the function [OpenBytes].
func (o Opener) OpenBytes(b []byte) (*Archive, error) {
	return o.mount(part{name: "pack", Source: source.Bytes(b)})
}

// OpenReaderAt is like the function [OpenReaderAt].
func (o Opener) OpenReaderAt(r io.ReaderAt, size int64) (*Archive, error) {
	return o.mount(part{name: "pack", Source: source.Reader(r, max(size, 0))})
}

// A part is a file that holds payloads.
type part struct {
	*source.Source
	name    string // what errors call it
	modTime time.Time

	filePath string // of the file on disk that is or holds the part, if any
	fileInfo fs.FileInfo
}

func (o Opener) openFile(path string) (part, error) {
	fsys := disk.OrOS(o.Disk)
	// Opening a pipe would wait for a writer, so this comes first.
	if info, err := fsys.Stat(path); err == nil && info.IsDir() {
		return part{}, fmt.Errorf("%s: %w: it is a folder", path, ErrNotPack)
	} else if err == nil && !osfile.IsFile(info.Mode()) {
		return part{}, fmt.Errorf("%s: %w: it is a pipe or a device; save the pack to a file first", path, ErrNotPack)
	}
	f, err := fsys.Open(path)
	if err != nil {
		return part{}, err
	}
	info, err := f.Stat()
	if err != nil {
		return part{}, errors.Join(err, f.Close())
	}
	return part{Source: source.Own(f, info.Size(), !o.NoMmap), name: path, modTime: info.ModTime(), filePath: path, fileInfo: info}, nil
}

// mount reads the pack that p is, or that is appended to p. It closes p if it fails.
func (o Opener) mount(p part) (*Archive, error) {
	return o.mountWith(p, (*Archive).readHeader, (*Archive).readEntries)
}

func (o Opener) mountWith(p part, steps ...func(*Archive) error) (*Archive, error) {
	a := &Archive{parts: []part{p}, limits: format.Limits(o.Limits).OrDefaults()}
	for _, step := range steps {
		if err := step(a); err != nil {
			_ = p.Close() // only read from
			return nil, p.blame(err)
		}
	}
	if a.Format() == Fores {
		a.pairs = []mountedPair{{base: a.header}}
	}
	return a, nil
}

// blame puts the part's name before err, unless err is nil or has a name already.
func (p part) blame(err error) error {
	if _, named := errors.AsType[*fs.PathError](err); named || err == nil {
		return err
	}
	return fmt.Errorf("%s: %w", p.name, err)
}

// longestHeader is enough to tell any format and read its header in one go.
const longestHeader = 128

// magicAndVersion is the size of the two fields with which every header starts.
const magicAndVersion = 8

// start returns the part's first bytes.
func (p part) start() ([]byte, error) {
	b := make([]byte, min(p.Size(), longestHeader))
	_, err := p.ReadAt(b, 0)
	return b, err
}

func (a *Archive) readHeader() error {
	p := a.parts[0]
	b, err := p.start()
	if err != nil {
		return err
	}
	// The start decides, since a pack's last bytes may happen to look like a footer.
	if a.rules = formatStarting(b); a.rules == nil {
		if err := explainCompanion(b); err != nil {
			return err
		}
		err := a.narrowToAppended(b)
		if _, unnamed := FormatFor(strings.TrimSuffix(p.name, pairfile.BackupSuffix)); errors.Is(err, ErrNotPack) &&
			unnamed == nil && len(bytes.Trim(b[:min(len(b), magicAndVersion)], "\x00")) == 0 {
			return packerr.Damaged("its header is empty or zeroed, as after a power loss or an unfinished download")
		}
		if err != nil {
			return err
		}
		return a.readHeader()
	}
	if len(b) < a.rules.HeaderSize {
		return packerr.Damaged("it is cut short inside its header")
	}
	a.header, err = a.rules.ParseHeader(b[:a.rules.HeaderSize], p.Size())
	return err
}

func (a *Archive) readEntries() error {
	begin, end := int64(a.rules.HeaderSize), a.header.Index.Offset
	if extent, size := &a.header.Index, a.parts[0].Size(); end >= begin && extent.Stored > size-end {
		return packerr.Damaged("it is cut short: its index lies past its %d bytes", size)
	}
	if err := a.rules.CheckEntry(&a.header.Index, begin, a.parts[0].Size()); err != nil {
		return fmt.Errorf("index: %w", err)
	}
	index, err := a.rules.ReadIndex(a.parts[0], &a.header.Index, a.limits, func(r *bufio.Reader) error {
		return a.rules.ScreenIndex(r, a.header, a.limits)
	})
	if err != nil {
		return err
	}
	entries, err := a.rules.ParseIndex(index, a.header, a.limits)
	if err != nil {
		return err
	}
	for i := range entries {
		e := &entries[i]
		if e.Source != 0 {
			return packerr.Damaged("%q has source %d in a base pack", e.Path, e.Source)
		}
		if err := a.rules.CheckEntry(e, begin, end); err != nil {
			return fmt.Errorf("%q: %w", e.Path, err)
		}
	}
	a.serve(entries)
	return nil
}
