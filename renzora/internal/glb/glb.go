// Package glb takes a binary glTF file apart and puts it together again.
//
// Begin with [Split] and [File.Join], or with [ReadJSON] when the geometry is
// not needed. The container is little-endian:
//
//	"glTF"  u32 version (2)  u32 length of the whole file
//	u32 length  "JSON"   the document, padded with spaces to 4 bytes
//	u32 length  "BIN\0"  buffer 0, padded with zeros to 4 bytes (optional)
//	further chunks, which extensions may define
package glb

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

// maxJSON is the size of the largest JSON chunk that is read.
const maxJSON = 256 << 20

// ErrInvalid is wrapped by every error about a file's content.
var ErrInvalid = errors.New("invalid GLB file")

const (
	magic   = "glTF"
	version = 2

	typeJSON = "JSON"
	typeBIN  = "BIN\x00"

	headerSize      = 12
	chunkHeaderSize = 8
	jsonStart       = headerSize + chunkHeaderSize
)

// File is the content of a GLB.
type File struct {
	JSON []byte // the glTF document, without padding
	BIN  []byte // buffer 0; nil when the file has no such chunk
	Rest []byte // any further chunks, with their headers
}

// Split finds the chunks of a GLB. The result shares memory with data.
func Split(data []byte) (File, error) {
	total, jsonSize, err := parseHeader(data, int64(len(data)))
	if err != nil {
		return File{}, err
	}
	jsonEnd := jsonStart + jsonSize
	f := File{JSON: trimPadding(data[jsonStart:jsonEnd:jsonEnd]), Rest: data[jsonEnd:total:total]}
	if len(f.Rest) < chunkHeaderSize || string(f.Rest[4:chunkHeaderSize]) != typeBIN {
		return f, nil
	}
	binEnd := chunkHeaderSize + uint32At(f.Rest, 0)
	if binEnd > int64(len(f.Rest)) {
		return File{}, fmt.Errorf("%w: the BIN chunk runs past the end of the file", ErrInvalid)
	}
	f.BIN, f.Rest = f.Rest[chunkHeaderSize:binEnd:binEnd], f.Rest[binEnd:]
	return f, nil
}

// ReadJSON returns the glTF document of the GLB in r, which has fileSize bytes,
// and reads no further.
func ReadJSON(r io.Reader, fileSize int64) ([]byte, error) {
	header, err := io.ReadAll(io.LimitReader(r, jsonStart))
	if err != nil {
		return nil, err
	}
	_, size, err := parseHeader(header, fileSize)
	if err != nil {
		return nil, err
	}
	doc := make([]byte, size)
	if _, err := io.ReadFull(r, doc); err != nil {
		return nil, err
	}
	return trimPadding(doc), nil
}

// Join encodes f as a GLB. It fails only past the format's 4 GiB.
func (f File) Join() ([]byte, error) {
	total := jsonStart + padded(f.JSON) + int64(len(f.Rest))
	if f.BIN != nil {
		total += chunkHeaderSize + padded(f.BIN)
	}
	if total > min(math.MaxUint32, math.MaxInt) {
		return nil, fmt.Errorf("%w: %d bytes do not fit in one file", ErrInvalid, total)
	}
	out := append(make([]byte, 0, total), magic...)
	out = binary.LittleEndian.AppendUint32(out, version)
	out = binary.LittleEndian.AppendUint32(out, uint32(total))
	out = appendChunk(out, typeJSON, f.JSON, ' ')
	if f.BIN != nil {
		out = appendChunk(out, typeBIN, f.BIN, 0)
	}
	return append(out, f.Rest...), nil
}

// parseHeader reads the file's header and that of its first chunk.
func parseHeader(b []byte, fileSize int64) (total, jsonSize int64, err error) {
	switch {
	case bytes.HasPrefix(b, []byte("version https://git")):
		return 0, 0, fmt.Errorf("%w: it is a Git LFS pointer; run git lfs pull", ErrInvalid)
	case !bytes.HasPrefix(b, []byte(magic)):
		return 0, 0, fmt.Errorf("%w: it does not start with %q; export it again as binary glTF", ErrInvalid, magic)
	case len(b) < jsonStart:
		return 0, 0, fmt.Errorf("%w: cut short in the header", ErrInvalid)
	case uint32At(b, 4) != version:
		return 0, 0, fmt.Errorf("%w: version %d; export it again as glTF 2.0", ErrInvalid, uint32At(b, 4))
	case string(b[headerSize+4:jsonStart]) != typeJSON:
		return 0, 0, fmt.Errorf("%w: the first chunk is not JSON", ErrInvalid)
	}
	total, jsonSize = uint32At(b, 8), uint32At(b, headerSize)
	switch {
	case jsonStart+jsonSize > total:
		return 0, 0, fmt.Errorf("%w: the JSON chunk runs past the end of the file", ErrInvalid)
	case jsonSize > maxJSON:
		return 0, 0, fmt.Errorf("%w: the JSON chunk is over the limit of %d MiB", ErrInvalid, maxJSON>>20)
	case total > fileSize:
		return 0, 0, fmt.Errorf("%w: cut short at %d of %d bytes", ErrInvalid, fileSize, total)
	}
	return total, jsonSize, nil
}

func uint32At(b []byte, offset int) int64 {
	return int64(binary.LittleEndian.Uint32(b[offset:]))
}

// trimPadding also drops zeros, which some exporters write in place of spaces.
func trimPadding(doc []byte) []byte {
	return bytes.TrimRight(doc, " \x00")
}

func padded(b []byte) int64 {
	return (int64(len(b)) + 3) &^ 3
}

func appendChunk(out []byte, kind string, data []byte, pad byte) []byte {
	out = binary.LittleEndian.AppendUint32(out, uint32(padded(data)))
	out = append(append(out, kind...), data...)
	for len(out)%4 != 0 {
		out = append(out, pad)
	}
	return out
}
