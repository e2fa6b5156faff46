package format

import (
	"encoding/binary"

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
	le, fieldsSize := binary.LittleEndian, t.fieldsSize()
	if err := limits.CheckCount(b, count, t.LengthSize+fieldsSize); err != nil {
		return nil, err
	}
	lengthMask := uint64(1)<<(8*t.LengthSize) - 1
	entries := buffer.Make[Entry](int(count))
	for i := range entries {
		room := len(b) - t.LengthSize - fieldsSize
		if room < 0 || le.Uint64(b)&lengthMask > uint64(room) {
			return nil, packerr.Damaged("the index ends inside entry %d of %d", i+1, count)
		}
		pathEnd := t.LengthSize + int(le.Uint64(b)&lengthMask)
		e, fields := &entries[i], b[pathEnd:pathEnd+fieldsSize]
		e.Path, b = Text(b[t.LengthSize:pathEnd]), b[pathEnd+fieldsSize:]
		if err := limits.CheckPath(e.Path); err != nil {
			return nil, err
		}
		if fields[24] > 1 {
			return nil, packerr.Damaged("%q has the unknown codec %d", e.Path, fields[24])
		}
		e.Offset, e.Stored, e.Size = int64(le.Uint64(fields)), int64(le.Uint64(fields[8:])), int64(le.Uint64(fields[16:]))
		e.Compressed, e.Sum = fields[24] == 1, uint64(le.Uint32(fields[fieldsSize-4:]))
	}
	if len(b) > 0 {
		return nil, packerr.Damaged("the index goes on for %d bytes after its %d entries", len(b), count)
	}
	return entries, nil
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
