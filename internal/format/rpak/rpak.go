// Package rpak is version 2 of Renzora's format.
//
//	 0  "RPAK"
//	 4  u32 version
//	 8  u32 flags; bit 0 says that the index is compressed
//	12  u64 index offset
//	20  u32 index size, stored
//	24  u32 index size, decoded
//	28  u32 zero
//
// The index is a u32 count and a [format.Table].
package rpak

import (
	"bufio"
	"encoding/binary"

	"github.com/gamepak/gamepak/internal/codec"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/format/appended"
	"github.com/gamepak/gamepak/internal/packerr"
)

const (
	magic           = "RPAK"
	version         = 2
	headerSize      = 32
	countSize       = 4
	compressedIndex = 1
)

// Format holds the rules of .rpak.
var Format = &format.Format{
	Layout:      layout{},
	Name:        "rpak",
	Extensions:  []string{".rpak"},
	Magics:      []string{magic},
	HeaderSize:  headerSize,
	AppendStyle: appended.RPAK,

	Codec:       codec.Zstd,
	Checksum:    format.CRC32,
	OptionalSum: true,
	RawKeys:     true,

	MinCompressed: 1,
	StoredExtensions: []string{
		".basis", ".dds", ".flac", ".gif", ".jpeg", ".jpg", ".ktx2",
		".mp3", ".ogg", ".png", ".rmip", ".webp", ".zip", ".zst",
	},
	QuickLevel:      1,
	AnyLevel:        true,
	CompressedIndex: true,
}

var (
	le    = binary.LittleEndian
	table = format.Table{LengthSize: 4, CodecSize: 4}
)

type layout struct{}

func (layout) ParseHeader(b []byte, _ int64) (format.Header, error) {
	if v := le.Uint32(b[4:]); v != version {
		return format.Header{}, format.OtherVersion("rpak", v, version)
	}
	return format.Header{Index: format.Entry{
		Compressed: le.Uint32(b[8:])&compressedIndex != 0,
		Offset:     int64(le.Uint64(b[12:])),
		Stored:     int64(le.Uint32(b[20:])),
		Size:       int64(le.Uint32(b[24:])),
	}}, nil
}

func (layout) ParseIndex(index []byte, _ format.Header, limits format.Limits) ([]format.Entry, error) {
	if len(index) < countSize {
		return nil, packerr.Damaged("the index has no entry count")
	}
	return table.Parse(index[countSize:], le.Uint32(index), limits)
}

func (layout) ScreenIndex(r *bufio.Reader, h format.Header, limits format.Limits) error {
	var count uint32
	if err := binary.Read(r, le, &count); err != nil {
		return err
	}
	return table.Screen(r, h.Index.Size-countSize, count, limits, func(e *format.Entry) error {
		return Format.CheckEntry(e, headerSize, h.Index.Offset)
	})
}

func (layout) EncodeIndex(entries []format.Entry) []byte {
	return table.Append(le.AppendUint32(nil, uint32(len(entries))), entries)
}

func (layout) EncodeHeader(h format.Header, _ []format.Entry) []byte {
	b := le.AppendUint32([]byte(magic), version)
	b = le.AppendUint32(b, format.CodecNumber(h.Index.Compressed))
	b = le.AppendUint64(b, uint64(h.Index.Offset))
	b = le.AppendUint32(b, uint32(h.Index.Stored))
	b = le.AppendUint32(b, uint32(h.Index.Size))
	return le.AppendUint32(b, 0)
}
