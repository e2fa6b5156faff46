package fores

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/gamepak/gamepak/internal/codec/fnv"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/packerr"
)

// A patch is a header and any number of commits, each of which lists every
// entry of the pair:
//
//	[header] [payloads][catalog][footer] [payloads][catalog][footer] ...
//
//	header                              footer
//	 0  "FORP"                           0  "FORT"
//	 4  version                          4  version
//	 8  u64 the base's PackHash          8  u64 the base's PackHash
//	16  u64 zero                        16  u64 ContentHash
//	24  u64 FNV-1a of the above         24  u64 catalog offset, stored size, decoded size
//	                                    48  u64 where this footer ends
//	                                    56  u32 catalog codec, u32 entry count
//	                                    64  u64 FNV-1a of the stored catalog
//	                                    72  u64 FNV-1a of the above
const (
	PatchMagic      = "FORP"
	PatchHeaderSize = 32
	footerSize      = 80
	footerMagic     = "FORT"
)

// The values of a catalog entry's Source.
const (
	InBase  = 0
	InPatch = 1
)

// PatchHeader returns the header of every patch to the base with this PackHash.
func PatchHeader(base uint64) []byte {
	return appendChecksum(le.AppendUint64(le.AppendUint64([]byte(PatchMagic+version), base), 0))
}

// PatchBase returns the PackHash of the base that a patch is bound to. It
// reports false if the header is torn or is no header.
func PatchBase(patch io.ReaderAt) (base uint64, ok bool, err error) {
	b, err := readUpTo(patch, make([]byte, PatchHeaderSize), 0)
	if len(b) < PatchHeaderSize {
		return 0, false, err
	}
	base = le.Uint64(b[8:])
	return base, bytes.Equal(b, PatchHeader(base)), nil
}

// IsPatchFor reports whether a patch's header names pack, which may be of any format.
func IsPatchFor(patch, pack io.ReaderAt) (bool, error) {
	base, ok, err := PatchBase(patch)
	if !ok {
		return false, err
	}
	start := le.AppendUint64([]byte(baseMagic+version), base)
	b, err := readUpTo(pack, make([]byte, len(start)), 0)
	return bytes.Equal(b, start), err
}

// readUpTo does not treat a short read as an error, since a writer may cut off a
// patch's uncommitted tail at any time.
func readUpTo(r io.ReaderAt, p []byte, off int64) ([]byte, error) {
	n, err := r.ReadAt(p, off)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return p[:n], err
}

// A Commit is a footer and the catalog before it.
type Commit struct {
	format.Header        // PackHash is the base's
	CatalogSum    uint64 // of Catalog
	Catalog       []byte // as stored
}

// NewCommit returns the commit of entries, whose encoded catalog lies at extent.
func NewCommit(base uint64, entries []format.Entry, extent format.Entry, catalog []byte) *Commit {
	h := format.Header{Index: extent, Count: uint32(len(entries)), PackHash: base, ContentHash: ContentHash(entries)}
	return &Commit{Header: h, CatalogSum: fnv.Sum(catalog), Catalog: catalog}
}

// FooterOffset is where the catalog ends.
func (c *Commit) FooterOffset() int64 { return c.Index.Offset + c.Index.Stored }

// End is the size of a patch that ends with this commit.
func (c *Commit) End() int64 { return c.FooterOffset() + footerSize }

// Footer returns the bytes that complete the commit.
func (c *Commit) Footer() []byte {
	b := le.AppendUint64([]byte(footerMagic+version), c.PackHash)
	b = le.AppendUint64(b, c.ContentHash)
	b = appendExtent(b, &c.Index)
	b = le.AppendUint64(b, uint64(c.End()))
	b = le.AppendUint32(b, format.CodecNumber(c.Index.Compressed))
	b = le.AppendUint32(b, c.Count)
	return appendChecksum(le.AppendUint64(b, c.CatalogSum))
}

// parseFooter returns the commit, less its catalog, whose footer is b at offset
// at, or nil if b is no footer that belongs there.
func parseFooter(b []byte, at int64) *Commit {
	if le.Uint64(b[48:]) != uint64(at+footerSize) || checkHeaderOrFooter(b[:footerSize]) != nil {
		return nil
	}
	extent, err := parseExtent(b[24:], le.Uint32(b[56:]))
	if err != nil || Format.CheckEntry(&extent, PatchHeaderSize, at) != nil || extent.Offset+extent.Stored != at {
		return nil
	}
	h := format.Header{
		Index: extent, Count: le.Uint32(b[60:]), PackHash: le.Uint64(b[8:]), ContentHash: le.Uint64(b[16:]),
	}
	return &Commit{Header: h, CatalogSum: le.Uint64(b[64:])}
}

// entries decodes the catalog and checks where each payload lies.
func (c *Commit) entries(base format.Header, limits format.Limits) ([]format.Entry, error) {
	extent := c.Index
	extent.Offset = 0
	catalog, err := Format.ReadIndex(bytes.NewReader(c.Catalog), &extent, limits, func(r *bufio.Reader) error {
		return Format.ScreenIndex(r, c.Header, limits)
	})
	if err != nil {
		return nil, err
	}
	entries, err := Format.ParseIndex(catalog, c.Header, limits)
	if err != nil {
		return nil, err
	}
	for i := range entries {
		if err := CheckExtent(&entries[i], 0, &base, c); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// CheckExtent checks that e lies among the payloads of the nth pair of an
// [Index], or of a pair on its own if n is 0. The commit may be nil.
func CheckExtent(e *format.Entry, n int, base *format.Header, c *Commit) error {
	var err error
	switch {
	case e.Source == SourceOf(n, InBase):
		err = Format.CheckEntry(e, headerSize, base.Index.Offset)
	case e.Source == SourceOf(n, InPatch) && c != nil:
		err = Format.CheckEntry(e, PatchHeaderSize, c.Index.Offset)
	default:
		err = packerr.Damaged("its source %d does not exist", e.Source)
	}
	if err != nil {
		return fmt.Errorf("%q: %w", e.Path, err)
	}
	return nil
}
