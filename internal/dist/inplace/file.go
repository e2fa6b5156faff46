package inplace

import (
	"context"
	"errors"
	"io"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/encode"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/format/appended"
	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/source"
)

// A packFile is an rpak or rayzr that is open for appending.
//
// Both engines first look for the footer of an appended pack at the end of a file,
// and a payload can hold one. So the file is made longer before such bytes are
// written, and it is only ever cut at the end of an index.
type packFile struct {
	disk.File
	header    []byte
	index     format.Entry // as the header has it
	committed int64        // where that index ends
	size      int64
	oldEnd    int64 // the end of an earlier stage's bytes, as far as they may equal the new ones
}

func editPack(path string, o Options) (*packFile, error) {
	file, err := editExisting(o.fsys(), path)
	if err != nil {
		return nil, err
	}
	f, err := readPackFile(file, path, o.Limits)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	f.File = file
	return f, nil
}

func readPackFile(file disk.ReadOnlyFile, path string, limits format.Limits) (*packFile, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	size := info.Size()
	c, err := pack.ReadHeader(pack.Part{Source: source.Reader(file, size), Name: path}, limits)
	if err != nil {
		return nil, err
	}
	index := c.Parts[0].Header.Index
	if c.Host != nil {
		return nil, changed(path)
	}
	if err := c.Rules.CheckEntry(&index, int64(c.Rules.HeaderSize), size); err != nil {
		return nil, c.Parts[0].WrapErr(err)
	}
	header := make([]byte, c.Rules.HeaderSize)
	_, err = c.Parts[0].ReadAt(header, 0)
	committed := index.Offset + index.Stored
	return &packFile{header: header, index: index, committed: committed, size: size, oldEnd: size}, err
}

// editExisting is Edit, but creates no file.
func editExisting(fsys disk.FS, path string) (disk.File, error) {
	if _, err := fsys.Stat(path); err != nil {
		return nil, err
	}
	return fsys.Edit(path)
}

func (p *Plan) stageFile(ctx context.Context) (s Staged, err error) {
	f, err := editPack(p.pair.Base, p.options)
	if err != nil {
		return Staged{}, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	info, err := f.Stat()
	if err != nil {
		return Staged{}, err
	}
	if old := pack.Parts(p.old)[0]; !disk.SameFile(info, old.FileInfo) || f.index != old.Header.Index {
		return Staged{}, changed(p.pair.Base)
	}

	o := p.encoding()
	o.ResumeEnd = f.oldEnd
	end, err := p.update.WritePayloads(ctx, f, f.committed, 0, o)
	if err != nil {
		return Staged{}, err
	}
	extent, index, err := p.encodeIndex(o)
	if err != nil {
		return Staged{}, err
	}
	extent.Offset, end = end, end+extent.Stored
	if _, err := f.WriteAt(index, extent.Offset); err != nil {
		return Staged{}, err
	}
	if err := f.Sync(); err != nil {
		// The system's cache may hold bytes that the disk does not, and the next run would keep them.
		return Staged{}, errors.Join(err, f.cut(f.committed))
	}
	if err := f.cut(end); err != nil {
		return Staged{}, err
	}

	header := p.rules.EncodeHeader(format.Header{Index: extent}, p.update.Entries)
	copy(header, f.header[:len(p.rules.Magics[0])]) // an engine that wrote an older magic number knows no other
	// The sum takes in the old index, which identifies the payloads that are kept.
	s = Staged{Before: f.header, After: header, Start: f.index.Offset, End: end}
	s.Sum, err = s.checksum(ctx, f)
	return s, err
}

// encodeIndex returns the new index as it is stored, and its extent less the offset.
func (p *Plan) encodeIndex(o encode.Options) (format.Entry, []byte, error) {
	index := p.rules.EncodeIndex(p.update.Entries)
	if limit := p.options.Limits.OrDefaults().IndexSize; int64(len(index)) > limit {
		return format.Entry{}, nil, packerr.Limit("the index takes %d bytes, and the limit is %d", len(index), limit)
	}
	extent, stored := encode.Index(index, o)
	if appended.HasMagic(stored[max(0, len(stored)-appended.MagicSpan):]) {
		// An uncompressed index ends in numbers that cannot spell a magic number in that place.
		stored = p.rules.EncodeIndex(p.update.Entries)
		extent = format.Entry{Size: extent.Size, Stored: extent.Size}
	}
	return extent, stored, nil
}

// WriteAt skips the bytes that an earlier stage has written already.
func (f *packFile) WriteAt(p []byte, off int64) (int, error) {
	same, err := fileio.Match(f.File, p, off, f.oldEnd)
	if err != nil || same == len(p) {
		return same, err
	}
	p, off = p[same:], off+int64(same)
	if err := f.padPastMagic(p, off); err != nil {
		return same, err
	}
	n, err := f.File.WriteAt(p, off)
	f.size = max(f.size, off+int64(n))
	return same + n, err
}

// padPastMagic durably extends the file with zeros beyond the end of a write that holds, or completes,
// a footer's magic number. No part of that write, however it is torn, can then end the file.
func (f *packFile) padPastMagic(p []byte, off int64) error {
	const span = appended.MagicSpan
	const ahead = 4 << 20 // spares a sync for each of many such writes
	end := off + int64(len(p)) + span
	if end <= f.size {
		return nil
	}
	seam := make([]byte, span, 2*span)
	if _, err := io.ReadFull(io.NewSectionReader(f.File, off-span, span), seam); err != nil {
		return err
	}
	if !appended.HasMagic(p) && !appended.HasMagic(append(seam, p[:min(len(p), span)]...)) {
		return nil
	}
	if err := f.Truncate(end + ahead); err != nil {
		return err
	}
	f.size = end + ahead
	if err := f.Sync(); err != nil {
		return errors.Join(err, f.cut(f.committed))
	}
	return nil
}

// cut durably ends the file at an offset. Where Windows refuses because a reader has the
// file mapped, the bytes stay: readers ignore them, and the next stage overwrites them.
func (f *packFile) cut(at int64) error {
	if f.size <= at {
		return nil
	}
	if err := f.Truncate(at); isMapped(err) || errors.Is(err, disk.ErrInUse) {
		return nil
	} else if err != nil {
		return err
	}
	f.size = at
	return f.Sync()
}

func discardFileTail(path string, o Options) error {
	// A pack with nothing to cut off need not be writable.
	file, err := o.fsys().Open(path)
	if err != nil {
		return err
	}
	f, err := readPackFile(file, path, o.Limits)
	if err := errors.Join(err, file.Close()); err != nil || f.size == f.committed {
		return err
	}
	if f, err = editPack(path, o); err != nil {
		return err
	}
	return errors.Join(f.cut(f.committed), f.Close())
}
