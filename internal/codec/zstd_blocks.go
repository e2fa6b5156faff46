package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/gamepak/gamepak/internal/buffer"
)

// A zstd payload in blocks is one frame, and then a skippable frame with the table:
//
//	[frame header][block]...[empty last zstd block][skippable frame header][table]
//
// Each block is encoded as a frame of its own, which then loses its header and its last-block flag.
const (
	zstdMagic          = "\x28\xb5\x2f\xfd"
	zstdEmptyLastBlock = "\x01\x00\x00"
	zstdSkippableMagic = "\x5b\x2a\x4d\x18"
)

var errDependentBlock = errors.New("a block depends on its neighbours")

// BlockSize grows with the level, because the higher ones find matches further back.
func (zstdCodec) BlockSize(level int) int {
	switch speed := zstd.EncoderLevelFromZstd(level); {
	case speed <= zstd.SpeedDefault:
		return 1 << 20
	case speed == zstd.SpeedBetterCompression:
		return 4 << 20
	}
	return maxBlockSize / 2
}

func (zstdCodec) blockSum(content []byte) uint32 { return crc32.ChecksumIEEE(content) }

// appendHeader declares a window as large as the largest block, which no match can exceed.
func (zstdCodec) appendHeader(dst []byte, size int64, largestBlock int) []byte {
	const hasEightByteSize = 0xc0
	dst = append(append(dst, zstdMagic...), hasEightByteSize, windowDescriptor(int64(largestBlock)))
	return binary.LittleEndian.AppendUint64(dst, uint64(size))
}

// windowDescriptor encodes the least power of two that holds both size bytes and one zstd block.
func windowDescriptor(size int64) byte {
	const minWindowLog = 10
	return byte(bits.Len64(uint64(max(size, zstdMaxBlock)-1))-minWindowLog) << 3
}

func (zstdCodec) appendTrailer(dst, table []byte, _ []block) []byte {
	dst = append(dst, zstdEmptyLastBlock+zstdSkippableMagic...)
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(table))), table...)
}

func (zstdCodec) trailerSize(tableSize int64) int64 {
	return int64(len(zstdEmptyLastBlock+zstdSkippableMagic)) + 4 + tableSize
}

func (zstdCodec) tableEnd(tail []byte, n int) []byte { return tail[len(tail)-n:] }

func (zstdCodec) encodeBlock(scratch, content []byte, level int) []byte {
	frame := encodeFrame(scratch, content, zstd.EncoderLevelFromZstd(level))
	var h zstd.Header
	if encoded, err := h.DecodeAndStrip(frame); err == nil {
		clearLastFlag(encoded)
		if isIndependent(encoded) {
			return encoded
		}
	}
	// No encoder is known to get here, but the library does not promise that.
	return appendRawBlocks(scratch, content)
}

// encodeFrame encodes content as a frame that should not use the initial repeat offsets.
func encodeFrame(dst, content []byte, speed zstd.EncoderLevel) []byte {
	pool := zstdSettings{speed: speed, inBlock: true}.encoders()
	e := pool.Get().(*zstd.Encoder)
	defer pool.Put(e)
	if speed < zstd.SpeedUltraCompression {
		return e.EncodeAll(content, dst)
	}
	// This encoder uses those offsets in a frame's first zstd block, so that gets
	// only one byte. Writing to memory cannot fail.
	out := bytes.NewBuffer(dst)
	e.ResetContentSize(out, int64(len(content)))
	_, _ = e.Write(content[:1])
	_ = e.Flush()
	_, _ = e.Write(content[1:])
	_ = e.Close()
	return out.Bytes()
}

// clearLastFlag unmarks the last of a frame's zstd blocks, so that more can follow.
func clearLastFlag(encoded []byte) {
	for at := 0; at < len(encoded); at += zstdBlockHeaderSize + parseZstdBlockHeader(encoded[at:]).size {
		encoded[at] &^= 1
	}
}

func appendRawBlocks(dst, content []byte) []byte {
	for raw := range slices.Chunk(content, zstdMaxBlock) {
		header := len(raw) << 3
		dst = append(append(dst, byte(header), byte(header>>8), byte(header>>16)), raw...)
	}
	return dst
}

func (c zstdCodec) decodeBlock(dst, encoded []byte) error {
	if !isIndependent(encoded) {
		return corrupt(errDependentBlock)
	}
	// With no content size in the header, the decoder needs spare capacity in
	// dst only to run its fastest loop on the last 128 KiB, not on all of it.
	const framing = len(zstdMagic) + 2 + len(zstdEmptyLastBlock)
	memory := buffer.Get(len(encoded) + framing)
	defer memory.Release()
	frame := append(append(memory.Bytes[:0], zstdMagic...), 0, windowDescriptor(int64(len(dst))))
	return c.Decode(dst, append(append(frame, encoded...), zstdEmptyLastBlock...))
}

// isIndependent reports whether encoded is a run of whole zstd blocks, none
// marked as the last, that never uses the repeat offsets it starts with. If such
// a run decodes as a frame of its own, it decodes the same anywhere in a frame.
func isIndependent(encoded []byte) bool {
	var offsets repeatOffsets
	for len(encoded) >= zstdBlockHeaderSize {
		h, rest := parseZstdBlockHeader(encoded), encoded[zstdBlockHeaderSize:]
		if h.last || h.size > len(rest) || h.compressed && !offsets.scan(rest[:h.size]) {
			return false
		}
		encoded = rest[h.size:]
	}
	return len(encoded) == 0
}
