package gamepak

import (
	"cmp"
	"slices"

	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/packerr"
)

const (
	// cheapSize is the size up to which reading a shared payload again costs
	// about as much as remembering it.
	cheapSize = 4 << 10
	// maxNeedless is how much more than its own size a pack may have its reader go through for nothing.
	maxNeedless = 16 << 20
)

// nameless stands for e's payload, whichever files share it.
func nameless(e *format.Entry) format.Entry {
	payload := *e
	payload.Path = ""
	return payload
}

func entrySize(e *format.Entry) int64 { return max(e.Size, e.Stored) }

// checkWhole says whether work that decodes total bytes of the pack may start.
func (a *Archive) checkWhole(total int64) error {
	err := a.unsafe
	switch {
	case err != nil:
	case total > a.limits.TotalSize:
		err = packerr.Limit("its files come to %d bytes, and the limit is %d", total, a.limits.TotalSize)
	case a.isWasteful():
		err = packerr.Damaged("its payloads overlap or are padded, so that reading its files would go over the same bytes again and again")
	}
	return a.parts[0].blame(err)
}

// isWasteful finds what no packer writes, and what would let a small pack keep
// its reader busy for days: many payloads cut from the same bytes, or many
// files that share a payload far longer than its content.
func (a *Archive) isWasteful() bool {
	room, stored := int64(maxNeedless), int64(0)
	for _, p := range a.parts {
		room = addSizes(room, p.Size())
	}
	const framing = 64
	padding := int64(0)
	for e := range a.stored() {
		stored = addSizes(stored, e.Stored)
		padding = addSizes(padding, max(0, e.Stored-addSizes(e.Size, e.Size)-framing))
	}
	if stored > room { // the usual pack is spared the sorting
		stored = 0
		for _, e := range a.distinctExtents() {
			stored = addSizes(stored, e.Stored)
		}
	}
	return max(stored, padding) > room
}

// distinctExtents returns one entry for each payload, in the order of the disk.
// Entries that make different claims about one payload each count.
func (a *Archive) distinctExtents() []*format.Entry {
	compare := func(a, b *format.Entry) int {
		if byPlace := cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Offset, b.Offset)); byPlace != 0 {
			return byPlace
		}
		return cmp.Or(cmp.Compare(a.Stored, b.Stored), cmp.Compare(a.Size, b.Size), cmp.Compare(a.Sum, b.Sum),
			cmp.Compare(format.CodecNumber(a.Compressed), format.CodecNumber(b.Compressed)))
	}
	extents := slices.AppendSeq(make([]*format.Entry, 0, len(a.files)), a.stored())
	slices.SortFunc(extents, compare)
	return slices.CompactFunc(extents, func(a, b *format.Entry) bool { return compare(a, b) == 0 })
}
