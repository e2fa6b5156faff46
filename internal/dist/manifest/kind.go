package manifest

import (
	"math"
	"slices"

	"github.com/gamepak/gamepak/internal/codec"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/pack"
)

// A Kind is a type of file.
type Kind uint8

// The kinds, with their numbers in a catalog. Those of packs follow the order of
// [pack.Formats], so a new format needs no constant here.
const (
	Plain Kind = iota
	Executable
	Folder // with nothing in it
	Link
	Rpak
	Rayzr
	Fores

	firstPack = Rpak
)

// Zip is the kind of a ZIP file that is found under a pack's name. No catalog holds it.
const Zip Kind = math.MaxUint8

// kindCount returns the number of kinds that a catalog can hold.
func kindCount() int { return int(firstPack) + len(pack.Formats) }

// KindOf returns the kind of a pack.
func KindOf(f pack.Format) Kind {
	i := slices.IndexFunc(pack.Formats, func(rules *format.Format) bool { return rules.Name == string(f) })
	if i < 0 {
		return Zip
	}
	return firstPack + Kind(i)
}

// IsValid reports whether k is a kind that this version knows.
func (k Kind) IsValid() bool { return int(k) < kindCount() || k == Zip }

// Format returns a pack's format, or "" for any other kind.
func (k Kind) Format() pack.Format {
	switch {
	case k == Zip:
		return pack.ZIP
	case k.IsPack() && k.IsValid():
		return pack.Format(pack.Formats[k-firstPack].Name)
	}
	return ""
}

// Codec returns the compression method of a pack's entries, or zlib for any other kind.
func (k Kind) Codec() codec.Codec {
	if k.IsPack() && int(k) < kindCount() {
		return pack.Formats[k-firstPack].Codec
	}
	return codec.Zlib
}

// IsPack reports whether such a file is identified by its entries.
func (k Kind) IsPack() bool { return k >= firstPack }

// HasBytes reports whether k is neither a folder nor a link.
func (k Kind) HasBytes() bool { return k != Folder && k != Link }
