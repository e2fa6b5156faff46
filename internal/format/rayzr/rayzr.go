// Package rayzr is version 1 of Rayzr's format.
//
//	 0  "RYZ1", or "ORE1" from before the engine was renamed
//	 4  u32 version
//	 8  u32 entry count
//	12  u64 index offset
//	20  u64 index size
//	28  u32 flags, unused
//
// The index is a [format.Table], never compressed and in any order.
package rayzr

import (
	"bufio"
	"encoding/binary"

	"github.com/gamepak/gamepak/internal/codec"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/format/appended"
)

const (
	magic      = "RYZ1"
	version    = 1
	headerSize = 32
)

// Format holds the rules of .rayzr.
var Format = &format.Format{
	Layout:      layout{},
	Name:        "rayzr",
	Extensions:  []string{".rayzr", ".ore"},
	Magics:      []string{magic, "ORE1"},
	HeaderSize:  headerSize,
	AppendStyle: appended.Rayzr,

	Codec:       codec.Zlib,
	Checksum:    format.CRC32,
	OptionalSum: true, // the engine never checks it
	RawKeys:     true,

	MinCompressed: 65,
	Sampled:       true,
}

var (
	le    = binary.LittleEndian
	table = format.Table{LengthSize: 2, CodecSize: 1}
)

type layout struct{}

func (layout) ParseHeader(b []byte, _ int64) (format.Header, error) {
	if v := le.Uint32(b[4:]); v != version {
		return format.Header{}, format.OtherVersion("rayzr", v, version)
	}
	size := int64(le.Uint64(b[20:]))
	return format.Header{
		Count: le.Uint32(b[8:]),
		Index: format.Entry{Offset: int64(le.Uint64(b[12:])), Stored: size, Size: size},
	}, nil
}

func (layout) ParseIndex(index []byte, h format.Header, limits format.Limits) ([]format.Entry, error) {
	return table.Parse(index, h.Count, limits)
}

// ScreenIndex has nothing to do, since the index is never compressed.
func (layout) ScreenIndex(*bufio.Reader, format.Header, format.Limits) error { return nil }

func (layout) EncodeIndex(entries []format.Entry) []byte {
	return table.Append(nil, entries)
}

func (layout) EncodeHeader(h format.Header, entries []format.Entry) []byte {
	b := le.AppendUint32([]byte(magic), version)
	b = le.AppendUint32(b, uint32(len(entries)))
	b = le.AppendUint64(b, uint64(h.Index.Offset))
	b = le.AppendUint64(b, uint64(h.Index.Stored))
	return le.AppendUint32(b, 0)
}
