package fores

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/codec/fnv"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/tree/names"
)

// A catalog is one record for each entry, sorted by path, and then the paths:
//
//	 0  u32 path offset, from the start of the catalog
//	 4  u32 path length
//	 8  u64 payload offset, in its own file
//	16  u64 stored size
//	24  u64 decoded size
//	32  u32 codec
//	36  u32 source: 0 for the base, 1 for the patch
//	40  u64 FNV-1a of the content
const recordSize = 48

const forbiddenInPaths = ":"

// ParseIndex reads a base's catalog or a patch's. Which sources exist, and
// where their payloads may lie, is for the caller to check.
func (layout) ParseIndex(index []byte, h format.Header, limits format.Limits) ([]format.Entry, error) {
	if err := limits.CheckCount(int64(len(index)), h.Count, recordSize); err != nil {
		return nil, err
	}
	entries := buffer.Make[format.Entry](int(h.Count))
	paths := pool{index: index, start: uint64(h.Count) * recordSize, limits: limits}
	for i := range entries {
		e, record := &entries[i], index[i*recordSize:][:recordSize]
		path, err := paths.next(record)
		if err != nil {
			return nil, err
		}
		if *e, err = parseExtent(record[8:], le.Uint32(record[32:])); err != nil {
			return nil, fmt.Errorf("%q: %w", path, err)
		}
		e.Path, e.Source, e.Sum = path, le.Uint32(record[36:]), le.Uint64(record[40:])
	}
	if ContentHash(entries) != h.ContentHash {
		return nil, packerr.Damaged("the catalog does not match its ContentHash")
	}
	return entries, nil
}

func (layout) ScreenIndex(r *bufio.Reader, h format.Header, limits format.Limits) error {
	return screen(r, h.Index.Size, limits, records{h.Count, recordSize})
}

// records is a run of equal-sized records, each starting with the offset and length of a text.
type records struct {
	count uint32
	size  int
}

// screen checks the records that start an index of size bytes. Each must name a
// new text inside the pool, and together they must account for the pool.
func screen(r *bufio.Reader, size int64, limits format.Limits, runs ...records) error {
	poolStart := int64(0)
	for _, run := range runs {
		if err := limits.CheckCount(size-poolStart, run.count, run.size); err != nil {
			return err
		}
		poolStart += int64(run.count) * int64(run.size)
	}
	unnamed := size - poolStart
	for _, run := range runs {
		record, previous := make([]byte, run.size), uint64(0)
		for range run.count {
			if _, err := io.ReadFull(r, record); err != nil {
				return err
			}
			offset, length := int64(le.Uint32(record)), int64(le.Uint32(record[4:]))
			switch {
			case offset < poolStart || offset+length > size || length == 0:
				return packerr.Damaged("a path is empty or lies outside the string pool")
			case length > int64(limits.PathLength):
				return packerr.Limit("a path is %d bytes long, and the limit is %d", length, limits.PathLength)
			case le.Uint64(record) == previous:
				return packerr.Damaged("a path is repeated")
			}
			unnamed, previous = unnamed-length, le.Uint64(record)
		}
	}
	if unnamed > 0 {
		return packerr.Damaged("%d bytes of the string pool belong to no path", unnamed)
	}
	for range size - poolStart {
		if b, err := r.ReadByte(); err != nil {
			return err
		} else if b == 0 {
			return packerr.Damaged("a path holds a zero byte")
		}
	}
	return nil
}

// A pool is the string pool at the end of an index, which holds the paths.
type pool struct {
	index    []byte
	start    uint64
	limits   format.Limits
	previous string
	total    int64 // of the texts so far, which may overlap
}

// text resolves the offset and length that start a record.
func (p *pool) text(record []byte) (string, error) {
	offset, length := uint64(le.Uint32(record)), uint64(le.Uint32(record[4:]))
	if offset < p.start || offset+length > uint64(len(p.index)) {
		return "", packerr.Damaged("a path lies outside the string pool")
	}
	if p.total += int64(length); p.total > p.limits.IndexSize {
		return "", packerr.Limit("its paths come to more than the %d bytes that an index may take", p.limits.IndexSize)
	}
	text := format.Text(p.index[offset : offset+length])
	return text, p.limits.CheckPath(text)
}

// next resolves a path, which must be canonical and follow the one before.
func (p *pool) next(record []byte) (string, error) {
	path, err := p.text(record)
	switch {
	case err != nil:
		return "", err
	case !names.Valid(path) || strings.Contains(path, forbiddenInPaths):
		return "", packerr.Damaged("the path %q is not canonical", path)
	case path <= p.previous:
		return "", packerr.Damaged("the path %q is repeated or out of order", path)
	}
	p.previous = path
	return path, nil
}

func (layout) EncodeIndex(entries []format.Entry) []byte {
	poolSize := 0
	for i := range entries {
		poolSize += len(entries[i].Path)
	}
	b := make([]byte, len(entries)*recordSize, len(entries)*recordSize+poolSize)
	for i := range entries {
		e := &entries[i]
		record := le.AppendUint32(b[:i*recordSize], uint32(len(b)))
		record = le.AppendUint32(record, uint32(len(e.Path)))
		record = appendExtent(record, e)
		record = le.AppendUint32(record, format.CodecNumber(e.Compressed))
		record = le.AppendUint32(record, e.Source)
		le.AppendUint64(record, e.Sum)
		b = append(b, e.Path...)
	}
	return b
}

// ContentHash identifies sorted entries by their paths, sizes and sums,
// however and wherever they are stored.
func ContentHash(entries []format.Entry) uint64 {
	// The fields are gathered first, because the hash is far faster on long runs.
	const run = 16 << 10
	sum := fnv.Seed
	b := le.AppendUint32(make([]byte, 0, min(2*run, 128*len(entries))), uint32(len(entries)))
	for i := range entries {
		e := &entries[i]
		b = le.AppendUint32(b, uint32(len(e.Path)))
		b = le.AppendUint64(b, uint64(e.Size))
		b = le.AppendUint64(b, e.Sum)
		if b = append(b, e.Path...); len(b) >= run {
			sum, b = fnv.Update(sum, b[:run]), append(b[:0], b[run:]...)
		}
	}
	return fnv.Update(sum, b)
}
