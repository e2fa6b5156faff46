package codec

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/codec/adler"
	"github.com/gamepak/gamepak/internal/codec/inflate"
	"github.com/gamepak/gamepak/internal/parallel"
)

// Zlib is the codec of RFC 1950: one stream, with no preset dictionary.
var Zlib Codec = zlibCodec{}

type zlibCodec struct{}

const (
	zlibHeader    = "\x78\x9c"
	adlerSeed     = 1
	deflateWindow = 32 << 10
	// deflateChunk is the part of a large entry that one core compresses. With
	// the window before it, it fills a recycled buffer exactly.
	deflateChunk = 512<<10 - deflateWindow
	// At its fast levels, flate.Writer looks for no matches in a tiny input.
	tinyDeflate   = 128
	lastFastLevel = 6
)

func (zlibCodec) Name() string                    { return "zlib" }
func (zlibCodec) Levels() (standard, highest int) { return 6, flate.UltraCompression }
func (zlibCodec) PieceSize(int) int64             { return deflateChunk }
func (zlibCodec) MaxRatio() int64                 { return 1032 }
func (zlibCodec) Portable(*io.SectionReader) bool { return true }

func (zlibCodec) Decode(dst, src []byte) error {
	if err := inflate.Zlib(dst, src); err != nil {
		return corrupt(err)
	}
	return nil
}

func (zlibCodec) Encode(dst, src []byte, level int) []byte {
	dst = deflate(append(dst, zlibHeader...), nil, src, level, true)
	return binary.BigEndian.AppendUint32(dst, adler.Update(adlerSeed, src))
}

var deflaters [flate.UltraCompression + 1]sync.Pool

// deflate appends the blocks for src, which follows history in its stream.
// Unless src is the last, they end on a byte boundary, so that more can follow.
func deflate(dst, history, src []byte, level int, last bool) []byte {
	// The only errors are a level out of range and a failed write to memory.
	out := bytes.NewBuffer(dst)
	if len(history)+len(src) < tinyDeflate && level <= lastFastLevel {
		_ = flate.StatelessDeflate(out, src, last, nil)
		return out.Bytes()
	}
	w, ok := deflaters[level].Get().(*flate.Writer)
	if !ok {
		w, _ = flate.NewWriter(nil, level)
	}
	w.ResetDict(out, history)
	_, _ = w.Write(src)
	if last {
		_ = w.Close()
	} else {
		_ = w.Flush()
	}
	deflaters[level].Put(w)
	return out.Bytes()
}

type deflateJob struct {
	input, output *buffer.Buffer // input is the history, then the chunk
	history       int
	last          bool
	encoded       []byte
	err           error
}

func (zlibCodec) EncodeStream(ctx context.Context, w io.Writer, r io.Reader, size int64, level, cores int) error {
	sum := uint32(adlerSeed)
	chunks := func(yield func(*deflateJob) bool) {
		var history []byte
		for left, more := size, true; more; {
			n := int(min(left, deflateChunk))
			left -= int64(n)
			job := &deflateJob{input: buffer.Get(len(history) + n), history: len(history), last: left == 0}
			chunk := job.input.Bytes[copy(job.input.Bytes, history):]
			_, job.err = io.ReadFull(r, chunk)
			sum = adler.Update(sum, chunk)
			history = append(history[:0], chunk[max(0, n-deflateWindow):]...)
			more = !job.last && job.err == nil
			more = yield(job) && more
		}
	}
	compress := func(ctx context.Context, job *deflateJob) error {
		// At the highest level a chunk can take seconds.
		return parallel.Abandon(ctx, func() error {
			defer job.input.Release()
			if in := job.input.Bytes; job.err == nil {
				job.output = buffer.Get(len(in))
				job.encoded = deflate(job.output.Bytes[:0], in[:job.history], in[job.history:], level, job.last)
			}
			return job.err
		})
	}
	write := func(job *deflateJob) error {
		defer job.output.Release()
		_, err := w.Write(job.encoded)
		return err
	}
	if _, err := io.WriteString(w, zlibHeader); err != nil {
		return err
	}
	if err := (parallel.OrderedPool[*deflateJob]{Workers: cores}).Run(ctx, chunks, compress, write); err != nil {
		return err
	}
	return binary.Write(w, binary.BigEndian, sum)
}
