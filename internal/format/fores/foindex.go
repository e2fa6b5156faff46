package fores

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/gamepak/gamepak/internal/codec/fnv"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/tree/names"
)

// A .foindex is a header and a body, which is encoded like a catalog. The body
// is the pack records, the entry records sorted by path, and a string pool.
//
//	header                          pack
//	 0  "FOIX"                       0  u32 name offset, u32 length
//	 4  version                      8  u64 the base's PackHash
//	 8  u64 PackListHash            16  u64 the commit's catalog checksum
//	16  u64 body offset             24  u64 where the commit ends
//	24  u64 body size, stored
//	32  u64 body size, decoded      entry
//	40  u32 body codec               0  u32 path offset, u32 length
//	44  u32 entry count              8  u32 pack number, u32 codec
//	48  u32 pack count              16  u64 payload offset, stored size, decoded size
//	52  zeros                       40  u64 FNV-1a of the content
//	64  u64 FNV-1a of the above     48  u32 source, u32 zero
const (
	IndexMagic      = "FOIX"
	indexHeaderSize = 72
	packRecordSize  = 32
	indexRecordSize = 56
)

// An Identity changes whenever the offsets of a pair's payloads may have changed.
type Identity struct {
	PackHash      uint64
	CatalogSum    uint64 // zero without a commit
	CommittedSize int64  // likewise
}

// Identify returns the identity of a base with a commit, which may be nil.
func Identify(base uint64, c *Commit) Identity {
	if c == nil {
		return Identity{PackHash: base}
	}
	return Identity{base, c.CatalogSum, c.End()}
}

func (id Identity) append(b []byte) []byte {
	return le.AppendUint64(le.AppendUint64(le.AppendUint64(b, id.PackHash), id.CatalogSum), uint64(id.CommittedSize))
}

// An IndexedPack is a pair as it was when an [Index] was made.
type IndexedPack struct {
	Name string
	Identity
}

// An Index is the merged catalogs of several pairs. In its entries, Source
// counts through the files of all of them: see [SourceOf].
type Index struct {
	Packs   []IndexedPack
	Entries []format.Entry
}

// SourceOf numbers a pack's base or patch among the files of an [Index].
func SourceOf(pack int, inPair uint32) uint32 { return uint32(pack)<<1 | inPair }

// SplitSource undoes [SourceOf].
func SplitSource(source uint32) (pack int, inPair uint32) { return int(source >> 1), source & 1 }

// ValidPackName reports whether name plus an extension is a path inside a
// resource folder, as Core and DLC/One are.
func ValidPackName(name string) bool {
	return names.Valid(name) && !strings.Contains(name, forbiddenInPaths)
}

func packListHash(packs []IndexedPack) uint64 {
	var b []byte
	for _, p := range packs {
		b = p.append(append(b, p.Name...))
	}
	return fnv.Sum(b)
}

// Body returns the decoded body.
func (x *Index) Body() []byte {
	poolStart := len(x.Packs)*packRecordSize + len(x.Entries)*indexRecordSize
	b, pool := make([]byte, 0, poolStart), []byte(nil)
	appendText := func(text string) {
		b = le.AppendUint32(le.AppendUint32(b, uint32(poolStart+len(pool))), uint32(len(text)))
		pool = append(pool, text...)
	}
	for _, p := range x.Packs {
		appendText(p.Name)
		b = p.append(b)
	}
	for i := range x.Entries {
		e := &x.Entries[i]
		pack, inPair := SplitSource(e.Source)
		appendText(e.Path)
		b = le.AppendUint32(le.AppendUint32(b, uint32(pack)), format.CodecNumber(e.Compressed))
		b = le.AppendUint64(appendExtent(b, e), e.Sum)
		b = le.AppendUint64(b, uint64(inPair))
	}
	return append(b, pool...)
}

// File returns the whole .foindex, given its body as it is to be stored.
func (x *Index) File(extent format.Entry, body []byte) []byte {
	extent.Offset = indexHeaderSize
	b := le.AppendUint64([]byte(IndexMagic+version), packListHash(x.Packs))
	b = appendExtent(b, &extent)
	b = le.AppendUint32(b, format.CodecNumber(extent.Compressed))
	b = le.AppendUint32(b, uint32(len(x.Entries)))
	b = le.AppendUint32(b, uint32(len(x.Packs)))
	return append(appendChecksum(append(b, make([]byte, 12)...)), body...)
}

// ReadIndex reads a .foindex. Where the payloads may lie is for the caller to
// check, with [CheckExtent].
func ReadIndex(r io.ReaderAt, size int64, limits format.Limits) (*Index, error) {
	header, err := readUpTo(r, make([]byte, indexHeaderSize), 0)
	if err != nil {
		return nil, err
	}
	extent, err := parseIndexHeader(header, size)
	if err != nil {
		return nil, err
	}
	packs, count := le.Uint32(header[48:]), le.Uint32(header[44:])
	body, err := Format.ReadIndex(r, &extent, limits, func(r *bufio.Reader) error {
		return screen(r, extent.Size, limits, records{packs, packRecordSize}, records{count, indexRecordSize})
	})
	if err != nil {
		return nil, err
	}
	x, err := parseIndexBody(body, packs, count, limits)
	if err == nil && packListHash(x.Packs) != le.Uint64(header[8:]) {
		return nil, packerr.Damaged("the list of packs does not match its PackListHash")
	}
	return x, err
}

func parseIndexHeader(b []byte, size int64) (body format.Entry, err error) {
	if len(b) < indexHeaderSize || !bytes.HasPrefix(b, []byte(IndexMagic)) {
		return body, packerr.Damaged("it does not start with a .foindex header")
	}
	if err := checkHeaderOrFooter(b); err != nil {
		return body, err
	}
	if body, err = parseExtent(b[16:], le.Uint32(b[40:])); err != nil {
		return body, err
	}
	return body, Format.CheckEntry(&body, indexHeaderSize, size)
}

func parseIndexBody(body []byte, packs, count uint32, limits format.Limits) (*Index, error) {
	texts := pool{index: body, start: uint64(packs)*packRecordSize + uint64(count)*indexRecordSize, limits: limits}
	if texts.start > uint64(len(body)) {
		return nil, packerr.Damaged(
			"%d bytes cannot hold the declared %d packs and %d entries", len(body), packs, count)
	}
	if err := limits.CheckCount(int64(len(body)), count, indexRecordSize); err != nil {
		return nil, err
	}
	x := &Index{Packs: make([]IndexedPack, packs), Entries: make([]format.Entry, count)}
	for i := range x.Packs {
		name, err := texts.text(body)
		if err != nil {
			return nil, err
		}
		if !ValidPackName(name) {
			return nil, packerr.Damaged("%q is not a valid pack name", name)
		}
		x.Packs[i] = IndexedPack{name, Identity{le.Uint64(body[8:]), le.Uint64(body[16:]), int64(le.Uint64(body[24:]))}}
		body = body[packRecordSize:]
	}
	for i := range x.Entries {
		e, record := &x.Entries[i], body[i*indexRecordSize:][:indexRecordSize]
		path, err := texts.next(record)
		if err != nil {
			return nil, err
		}
		if *e, err = parseExtent(record[16:], le.Uint32(record[12:])); err != nil {
			return nil, fmt.Errorf("%q: %w", path, err)
		}
		pack, inPair := le.Uint32(record[8:]), le.Uint64(record[48:])
		if pack >= packs || inPair > InPatch {
			return nil, packerr.Damaged("%q lies in a file that the index does not list", path)
		}
		e.Path, e.Sum, e.Source = path, le.Uint64(record[40:]), SourceOf(int(pack), uint32(inPair))
	}
	return x, nil
}
