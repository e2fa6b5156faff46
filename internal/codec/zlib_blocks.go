package codec

import (
	"encoding/binary"

	"github.com/gamepak/gamepak/internal/codec/adler"
	"github.com/gamepak/gamepak/internal/codec/inflate"
)

// A zlib payload in blocks is one stream, with a full flush after each block:
//
//	[header][block]...[table][empty final deflate block][Adler-32]
//
// FOnline allows no bytes after the stream, so the table is inside it. It is a
// run of empty stored deflate blocks, each with four bits of the table, low
// half first, in the padding that decoders skip after the 3-bit block header.
const (
	emptyStoredLength = "\x00\x00\xff\xff"
	emptyStoredSize   = 1 + len(emptyStoredLength)
	zlibEndSize       = emptyStoredSize + 4
)

func (zlibCodec) BlockSize(int) int              { return 512 << 10 }
func (zlibCodec) blockSum(content []byte) uint32 { return adler.Update(adler.Seed, content) }

func (zlibCodec) appendHeader(dst []byte, _ int64, _ int) []byte { return append(dst, zlibHeader...) }

func (zlibCodec) appendTrailer(dst, table []byte, blocks []block) []byte {
	for _, b := range table {
		dst = append(append(dst, b<<4), emptyStoredLength...)
		dst = append(append(dst, b&0xf0), emptyStoredLength...)
	}
	sum := adler.Seed
	for _, b := range blocks {
		sum = adler.Combine(sum, b.sum, int64(b.size))
	}
	const final = 1
	return binary.BigEndian.AppendUint32(append(append(dst, final), emptyStoredLength...), sum)
}

func (zlibCodec) trailerSize(tableSize int64) int64 {
	return tableSize*int64(2*emptyStoredSize) + int64(zlibEndSize)
}

func (c zlibCodec) tableEnd(tail []byte, n int) []byte {
	table, stored := make([]byte, n), tail[len(tail)-int(c.trailerSize(int64(n))):]
	for i := range table {
		table[i], stored = stored[0]>>4|stored[emptyStoredSize]&0xf0, stored[2*emptyStoredSize:]
	}
	return table
}

func (zlibCodec) encodeBlock(scratch, content []byte, level int) []byte {
	return deflate(scratch, content, level, false)
}

func (zlibCodec) decodeBlock(dst, encoded []byte) error {
	if err := inflate.Segment(dst, encoded); err != nil {
		return corrupt(err)
	}
	return nil
}
