// Package fores is version 2.0 of FOnline's format. A base pack starts with:
//
//	 0  "FORS"
//	 4  u16 major and u16 minor version
//	 8  u64 PackHash: FNV-1a of all that follows the header
//	16  u64 catalog offset
//	24  u64 catalog size, stored
//	32  u64 catalog size, decoded
//	40  u32 catalog codec
//	44  u32 entry count
//	48  u64 data offset
//	56  u64 data size
//	64  u64 ContentHash
//	72  u64 FNV-1a of the 72 bytes above
//
// The payloads and the catalog follow with no gap, and end the file.
package fores

import (
	"encoding/binary"
	"fmt"

	"github.com/gamepak/gamepak/internal/codec"
	"github.com/gamepak/gamepak/internal/codec/fnv"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/packerr"
)

const (
	baseMagic  = "FORS"
	version    = "\x02\x00\x00\x00"
	headerSize = 80
)

// Format holds the rules of .fores.
var Format = &format.Format{
	Layout:     layout{},
	Name:       "fores",
	Extensions: []string{".fores"},
	Magics:     []string{baseMagic},
	HeaderSize: headerSize,
	Companions: map[string]string{
		PatchMagic: "it is a patch; open its base, X.fores for X.patch.fores",
		IndexMagic: "it is an index, which opens only as a file beside its packs",
	},

	Codec:           codec.Zlib,
	Checksum:        format.FNV,
	HasPackHash:     true,
	ForbidsTrailing: true,

	ForbiddenInPaths: forbiddenInPaths,

	MinCompressed:   64,
	DefaultGain:     5,
	Sampled:         true,
	CompressedIndex: true,
}

var le = binary.LittleEndian

type layout struct{}

func (layout) ParseHeader(b []byte, packSize int64) (format.Header, error) {
	h := format.Header{PackHash: le.Uint64(b[8:]), Count: le.Uint32(b[44:]), ContentHash: le.Uint64(b[64:])}
	err := checkHeaderOrFooter(b[:headerSize])
	if err != nil {
		return h, err
	}
	if h.Index, err = parseExtent(b[16:], le.Uint32(b[40:])); err != nil {
		return h, err
	}
	if le.Uint64(b[48:]) != headerSize || h.Index.Offset != headerSize+int64(le.Uint64(b[56:])) {
		return h, packerr.Damaged("the data does not lie between the header and the catalog")
	}
	if end := h.Index.Offset + h.Index.Stored; end != packSize {
		return h, packerr.Damaged("it is %d bytes long, and its header says %d", packSize, uint64(end))
	}
	return h, nil
}

func (layout) EncodeHeader(h format.Header, entries []format.Entry) []byte {
	b := le.AppendUint64([]byte(baseMagic+version), h.PackHash)
	b = appendExtent(b, &h.Index)
	b = le.AppendUint32(b, format.CodecNumber(h.Index.Compressed))
	b = le.AppendUint32(b, uint32(len(entries)))
	b = le.AppendUint64(b, headerSize)
	b = le.AppendUint64(b, uint64(h.Index.Offset-headerSize))
	return appendChecksum(le.AppendUint64(b, ContentHash(entries)))
}

// checkHeaderOrFooter checks what every header and footer has: the version after the
// magic, and a checksum at the end.
func checkHeaderOrFooter(b []byte) error {
	end := len(b) - 8
	// If the checksum matches once our version is put in, then only the version field is damaged.
	fitsOurs := fnv.Update(fnv.Update(fnv.Sum(b[:4]), []byte(version)), b[8:end]) == le.Uint64(b[end:])
	switch isOurs := string(b[4:8]) == version; {
	case isOurs && fitsOurs:
		return nil
	case isOurs || fitsOurs || le.Uint32(b[4:]) == 0:
		return packerr.Damaged("the header does not match its checksum")
	}
	return format.OtherVersion("fores", fmt.Sprintf("%d.%d", le.Uint16(b[4:]), le.Uint16(b[6:])), "2.0")
}

// appendChecksum ends a header or footer with its checksum.
func appendChecksum(b []byte) []byte { return le.AppendUint64(b, fnv.Sum(b)) }

// parseExtent reads an offset, a stored size and a decoded size.
func parseExtent(b []byte, codecNumber uint32) (format.Entry, error) {
	if codecNumber > 1 {
		return format.Entry{}, packerr.Damaged("unknown codec %d", codecNumber)
	}
	return format.Entry{
		Offset:     int64(le.Uint64(b)),
		Stored:     int64(le.Uint64(b[8:])),
		Size:       int64(le.Uint64(b[16:])),
		Compressed: codecNumber == 1,
	}, nil
}

func appendExtent(b []byte, e *format.Entry) []byte {
	b = le.AppendUint64(b, uint64(e.Offset))
	b = le.AppendUint64(b, uint64(e.Stored))
	return le.AppendUint64(b, uint64(e.Size))
}
