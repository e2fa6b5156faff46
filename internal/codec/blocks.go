package codec

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"sort"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/packerr"
)

// A payload in blocks is a header, the blocks, and a trailer that holds the
// table. Each codec has its own header and trailer. The table is little-endian:
//
//	for each block: [u32 content size][u32 encoded size][u32 checksum of the content]
//	then:           [u32 number of blocks][u32 CRC-32 of the records]["gpkB"]
const (
	recordSize = 12
	footerSize = 12
	tableMagic = "gpkB"
)

const (
	// MaxUnblocked is the size of the largest content that is written and read without blocks.
	MaxUnblocked = 4 << 20
	// Limits on what a table may claim, which bound the memory that it can ask for:
	// the average size of its blocks' content, and the size of any one.
	minAverageBlockSize, maxBlockSize = 64 << 10, 16 << 20
)

// ErrBadTable means that a payload has a block table which is damaged or does
// not fit it. The payload may still decode as a stream.
var ErrBadTable = packerr.Damaged("its block table is damaged")

// A blockFormat is how one codec joins blocks into a single stream.
type blockFormat interface {
	// appendHeader appends the start of a stream of size bytes. Its length is always the same.
	appendHeader(dst []byte, size int64, largestBlock int) []byte
	// appendTrailer appends all that follows the blocks, given their encoded table.
	appendTrailer(dst, table []byte, blocks []block) []byte
	// trailerSize is the length of the trailer for a table of so many bytes.
	trailerSize(tableSize int64) int64
	// tableEnd returns the last n bytes of the table, given the last trailerSize(n) of the payload.
	tableEnd(tail []byte, n int) []byte

	// blockSum returns the checksum that the table holds for a block.
	blockSum(content []byte) uint32
	// encodeBlock encodes content, which is not empty, using the capacity of the empty slice scratch.
	encodeBlock(scratch, content []byte, level int) []byte
	// decodeBlock is like Decode. It fails if the block could decode differently inside a stream.
	decodeBlock(dst, encoded []byte) error
}

// A block is one record of the table, with the offsets that follow from those before it.
type block struct {
	start, encodedStart int64 // in the content, and in the payload
	size, encodedSize   int
	sum                 uint32
}

// encodeTrailer returns the bytes that end a payload of these blocks.
func encodeTrailer(c Codec, blocks []block) []byte {
	le := binary.LittleEndian
	table := make([]byte, 0, recordSize*len(blocks)+footerSize)
	for _, b := range blocks {
		table = le.AppendUint32(le.AppendUint32(le.AppendUint32(table, uint32(b.size)), uint32(b.encodedSize)), b.sum)
	}
	table = le.AppendUint32(le.AppendUint32(table, uint32(len(blocks))), crc32.ChecksumIEEE(table))
	return c.appendTrailer(nil, append(table, tableMagic...), blocks)
}

// Blocks is a payload with a block table. It is safe across goroutines.
type Blocks struct {
	codec   Codec
	payload *io.SectionReader
	size    int64
	list    []block
	largest int // the size of the largest block
}

// ReadBlocks reads the block table of a payload that decodes to size bytes. It
// returns nil and no error if there is none. See also [ErrBadTable].
func ReadBlocks(c Codec, payload *io.SectionReader, size int64) (*Blocks, error) {
	if size <= MaxUnblocked || payload.Size() < c.trailerSize(footerSize) {
		return nil, nil
	}
	tail, err := readTail(payload, c.trailerSize(footerSize))
	if err != nil {
		return nil, err
	}
	footer := c.tableEnd(tail, footerSize)
	if !bytes.HasSuffix(footer, []byte(tableMagic)) {
		return nil, nil
	}
	// A longer table, as of a terabyte of content, is ignored so that a forged count costs little memory.
	const maxBlocks = 1 << 21
	count := int64(binary.LittleEndian.Uint32(footer))
	tableSize := count*recordSize + footerSize
	if count > size/minAverageBlockSize+1 || c.trailerSize(tableSize) > payload.Size() {
		return nil, ErrBadTable
	} else if count > maxBlocks {
		return nil, nil
	}
	trailer, err := readTail(payload, c.trailerSize(tableSize))
	if err != nil {
		return nil, err
	}
	b := &Blocks{codec: c, payload: payload, size: size}
	records := c.tableEnd(trailer, int(tableSize))[:tableSize-footerSize]
	// Encoding the trailer again checks its CRC-32, and every other byte of it.
	if !b.parse(records, payload.Size()-int64(len(trailer))) || !bytes.Equal(trailer, encodeTrailer(c, b.list)) {
		return nil, ErrBadTable
	}
	return b, nil
}

func readTail(payload *io.SectionReader, n int64) ([]byte, error) {
	tail := make([]byte, n)
	return tail, readFull(payload, tail, payload.Size()-n)
}

func readFull(r io.ReaderAt, p []byte, off int64) error {
	if n, err := r.ReadAt(p, off); n < len(p) {
		return err
	}
	return nil
}

// parse reads the records, and reports whether they cover exactly the content and the payload up to end.
func (b *Blocks) parse(records []byte, end int64) bool {
	le := binary.LittleEndian
	b.list = make([]block, 0, len(records)/recordSize)
	start, encodedStart := int64(0), int64(len(b.codec.appendHeader(nil, 0, 0)))
	for ; len(records) > 0; records = records[recordSize:] {
		size, encodedSize := le.Uint32(records), le.Uint32(records[4:])
		if size == 0 || size > maxBlockSize || encodedSize > 2*size+1024 {
			return false
		}
		b.list = append(b.list, block{start, encodedStart, int(size), int(encodedSize), le.Uint32(records[8:])})
		b.largest = max(b.largest, int(size))
		start, encodedStart = start+int64(size), encodedStart+int64(encodedSize)
	}
	return start == b.size && encodedStart == end
}

// checkHeader checks that the payload starts with a header that suits its blocks.
func (b *Blocks) checkHeader() error {
	header := make([]byte, b.list[0].encodedStart)
	if err := readFull(b.payload, header, 0); err != nil {
		return err
	}
	for limit := maxBlockSize; limit >= b.largest; limit /= 2 {
		if bytes.Equal(header, b.codec.appendHeader(nil, b.size, limit)) {
			return nil
		}
	}
	return packerr.Damaged("bad compressed data: the stream's header does not match its block table")
}

// find returns the index of the block that holds the content at off.
func (b *Blocks) find(off int64) int {
	return sort.Search(len(b.list), func(i int) bool { return b.list[i].start > off }) - 1
}

// decode fills dst with the checked content of block i. Like Decode, it may overwrite spare capacity.
func (b *Blocks) decode(dst []byte, i int) error {
	encoded := buffer.Get(b.list[i].encodedSize)
	defer encoded.Release()
	return b.decodeVia(dst, encoded.Bytes, i)
}

// decodeVia is decode that leaves the block's encoded bytes in encoded, which has their size.
func (b *Blocks) decodeVia(dst, encoded []byte, i int) error {
	if err := readFull(b.payload, encoded, b.list[i].encodedStart); err != nil {
		return err
	}
	if err := b.codec.decodeBlock(dst, encoded); err != nil {
		return err
	}
	if b.codec.blockSum(dst) != b.list[i].sum {
		return packerr.Damaged("the block at offset %d does not match its checksum", b.list[i].start)
	}
	return nil
}
