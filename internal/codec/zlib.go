package codec

import (
	"bytes"
	"encoding/binary"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/gamepak/gamepak/internal/codec/adler"
	"github.com/gamepak/gamepak/internal/codec/inflate"
)

// Zlib is the codec of RFC 1950: one stream, with no preset dictionary.
var Zlib Codec = zlibCodec{}

type zlibCodec struct{}

const (
	zlibHeader = "\x78\x9c"
	// At its fast levels, flate.Writer looks for no matches in a tiny input.
	tinyDeflate   = 128
	lastFastLevel = 6
)

func (zlibCodec) Name() string                    { return "zlib" }
func (zlibCodec) Levels() (standard, highest int) { return 6, flate.UltraCompression }
func (zlibCodec) MaxRatio() int64                 { return 1032 }
func (zlibCodec) Portable(*io.SectionReader) bool { return true }

func (zlibCodec) Decode(dst, src []byte) error {
	if err := inflate.Zlib(dst, src); err != nil {
		return corrupt(err)
	}
	return nil
}

func (zlibCodec) Encode(dst, src []byte, level int) []byte {
	dst = deflate(append(dst, zlibHeader...), src, level, true)
	return binary.BigEndian.AppendUint32(dst, adler.Update(adler.Seed, src))
}

var deflaters [flate.UltraCompression + 1]sync.Pool

// deflate appends the deflate blocks for src. Unless last is set, none is marked
// as final and they end on a byte boundary, so that more can follow.
func deflate(dst, src []byte, level int, last bool) []byte {
	// The only errors are a level out of range and a failed write to memory.
	out := bytes.NewBuffer(dst)
	if len(src) < tinyDeflate && level <= lastFastLevel {
		_ = flate.StatelessDeflate(out, src, last, nil)
		return out.Bytes()
	}
	w, ok := deflaters[level].Get().(*flate.Writer)
	if !ok {
		w, _ = flate.NewWriter(nil, level)
	}
	w.Reset(out)
	_, _ = w.Write(src)
	if last {
		_ = w.Close()
	} else {
		_ = w.Flush()
	}
	deflaters[level].Put(w)
	return out.Bytes()
}
