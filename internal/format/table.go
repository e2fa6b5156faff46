package format

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/packerr"
)

// A Table is the index that rpak and rayzr share: records of varying length,
// which differ between the two only in the width of two fields.
//
//	path length  LengthSize bytes
//	path
//	offset, stored size, size  u64 each
//	codec        one byte, padded with zeros to CodecSize
//	CRC-32       u32, of the content
type Table struct {
	LengthSize int // 2 or 4
	CodecSize  int
}

func (t Table) fieldsSize() int { return 3*8 + t.CodecSize + 4 }

// Parse reads count records.
func (t Table) Parse(b []byte, count uint32, limits Limits) ([]Entry, error) {
	if err := limits.CheckCount(int64(len(b)), count, t.LengthSize+t.fieldsSize()); err != nil {
		return nil, err
	}
	entries := buffer.Make[Entry](int(count))
	return entries, t.parse(entries, b, limits)
}

// parse fills entries from b, which must hold exactly their records.
func (t Table) parse(entries []Entry, b []byte, limits Limits) error {
	le, fieldsSize, count := binary.LittleEndian, t.fieldsSize(), len(entries)
	lengthMask := uint64(1)<<(8*t.LengthSize) - 1
	for i := range entries {
		room := len(b) - t.LengthSize - fieldsSize
		if room < 0 || le.Uint64(b)&lengthMask > uint64(room) {
			return packerr.Damaged("the index ends inside entry %d of %d", i+1, count)
		}
		pathEnd := t.LengthSize + int(le.Uint64(b)&lengthMask)
		e, fields := &entries[i], b[pathEnd:pathEnd+fieldsSize]
		e.Path, b = Text(b[t.LengthSize:pathEnd]), b[pathEnd+fieldsSize:]
		if err := limits.CheckPath(e.Path); err != nil {
			return err
		}
		if fields[24] > 1 {
			return packerr.Damaged("%q has the unknown codec %d", e.Path, fields[24])
		}
		e.Offset, e.Stored = int64(le.Uint64(fields)), int64(le.Uint64(fields[8:]))
		e.Size = int64(le.Uint64(fields[16:]))
		e.Compressed, e.Sum = fields[24] == 1, uint64(le.Uint32(fields[fieldsSize-4:]))
	}
	if len(b) > 0 {
		return packerr.Damaged("the index goes on for %d bytes after its %d entries", len(b), count)
	}
	return nil
}

// Screen is [Layout.ScreenIndex] for count records in size bytes. It parses one at a time.
func (t Table) Screen(r *bufio.Reader, size int64, count uint32, limits Limits, check func(*Entry) error) error {
	if err := limits.CheckCount(size, count, t.LengthSize+t.fieldsSize()); err != nil {
		return err
	}
	var record []byte
	var e [1]Entry
	var length [8]byte
	for i := range count {
		if _, err := io.ReadFull(r, length[:t.LengthSize]); err != nil {
			return err
		}
		pathSize := int64(binary.LittleEndian.Uint64(length[:]))
		if pathSize > int64(limits.PathLength) {
			return packerr.Limit("a path is %d bytes long, and the limit is %d", pathSize, limits.PathLength)
		}
		recordSize := t.LengthSize + int(pathSize) + t.fieldsSize()
		if size -= int64(recordSize); size < 0 {
			return packerr.Damaged("the index ends inside entry %d of %d", i+1, count)
		}
		record = append(slices.Grow(record[:0], recordSize), length[:t.LengthSize]...)[:recordSize]
		if _, err := io.ReadFull(r, record[t.LengthSize:]); err != nil {
			return err
		}
		if err := t.parse(e[:], record, limits); err != nil {
			return err
		}
		if err := check(&e[0]); err != nil {
			return fmt.Errorf("%q: %w", e[0].Path, err)
		}
	}
	if size > 0 {
		return packerr.Damaged("the index goes on for %d bytes after its %d entries", size, count)
	}
	return nil
}

// Append appends the records of entries to b.
func (t Table) Append(b []byte, entries []Entry) []byte {
	le, size := binary.LittleEndian, len(b)+8
	for i := range entries {
		size += t.LengthSize + len(entries[i].Path) + t.fieldsSize()
	}
	b = append(make([]byte, 0, size), b...)
	for i := range entries {
		e := &entries[i]
		b = le.AppendUint32(b, uint32(len(e.Path)))[:len(b)+t.LengthSize]
		b = append(b, e.Path...)
		b = le.AppendUint64(b, uint64(e.Offset))
		b = le.AppendUint64(b, uint64(e.Stored))
		b = le.AppendUint64(b, uint64(e.Size))
		b = le.AppendUint32(b, CodecNumber(e.Compressed))[:len(b)+t.CodecSize]
		b = le.AppendUint32(b, uint32(e.Sum))
	}
	return b
}
