package codec

import (
	"bytes"
	"context"
	"io"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/parallel"
)

// BlockOptions are the settings of [EncodeBlocks].
type BlockOptions struct {
	Level int
	Cores int
	// Earlier, if not nil, is an earlier version of the content. A block of it that
	// decodes to the same bytes as a new one is copied instead of being compressed again.
	Earlier *Blocks
}

// EncodeBlocks encodes the size bytes of r as one stream of blocks with their
// table. It returns soon after ctx ends, and does not touch w or r afterwards.
func EncodeBlocks(ctx context.Context, c Codec, w io.Writer, r io.Reader, size int64, o BlockOptions) error {
	nominal := c.BlockSize(o.Level)
	if _, err := w.Write(c.appendHeader(nil, size, 2*nominal)); err != nil {
		return err
	}
	e := newBlockEncoder(c, o)
	jobs := func(yield func(*encodeJob) bool) {
		for input := (cutter{r: r, unread: size, nominal: nominal}); input.more(); {
			content, err := input.next()
			if !yield(&encodeJob{content: content, readErr: err}) || err != nil {
				return
			}
		}
	}
	var written []block
	write := func(job *encodeJob) error {
		defer job.memory.Release()
		written = append(written, job.block)
		_, err := w.Write(job.encoded)
		return err
	}
	// Blocks differ in size, so a few must wait for each core to keep it busy. Large ones wait in fewer numbers.
	waiting := min(3, max(2, (8<<20)/nominal))
	pool := parallel.OrderedPool[*encodeJob]{
		Workers: o.Cores, Budget: int64(waiting * o.Cores), Weight: func(*encodeJob) int64 { return 1 },
	}
	if err := pool.Run(ctx, jobs, e.run, write); err != nil {
		return err
	}
	_, err := w.Write(encodeTrailer(c, written))
	return err
}

// An encodeJob is one block on its way from content to encoded.
type encodeJob struct {
	block   // without its offsets
	content *buffer.Buffer
	readErr error
	encoded []byte
	memory  *buffer.Buffer // behind encoded
}

type blockEncoder struct {
	BlockOptions
	codec   Codec
	earlier map[blockKey]int // indexes of Earlier's blocks
}

type blockKey struct {
	size int
	sum  uint32
}

func newBlockEncoder(c Codec, o BlockOptions) *blockEncoder {
	e := &blockEncoder{BlockOptions: o, codec: c}
	if o.Earlier != nil && o.Earlier.codec == c {
		e.earlier = make(map[blockKey]int, len(o.Earlier.list))
		for i, b := range o.Earlier.list {
			e.earlier[blockKey{b.size, b.sum}] = i
		}
	}
	return e
}

func (e *blockEncoder) run(ctx context.Context, job *encodeJob) error {
	if job.readErr != nil {
		return job.readErr
	}
	content := job.content.Bytes
	job.size, job.sum = len(content), e.codec.blockSum(content)
	if !e.keep(job) {
		// At the highest levels a block takes seconds, and the encoder cannot be interrupted.
		err := parallel.RunCancelable(ctx, func() error {
			job.memory = buffer.Get(len(content))
			job.encoded = e.codec.encodeBlock(job.memory.Bytes[:0], content, e.Level)
			return nil
		})
		if err != nil {
			return err
		}
	}
	job.encodedSize = len(job.encoded)
	job.content.Release()
	return nil
}

// keep gives job an earlier block that decodes to its content, if there is one.
// The earlier payload is only a cache, so a failure to read it just means more work.
func (e *blockEncoder) keep(job *encodeJob) bool {
	i, found := e.earlier[blockKey{job.size, job.sum}]
	if !found {
		return false
	}
	encoded, decoded := buffer.Get(e.Earlier.list[i].encodedSize), buffer.Get(job.size)
	defer decoded.Release()
	if e.Earlier.decodeVia(decoded.Bytes, encoded.Bytes, i) != nil || !bytes.Equal(decoded.Bytes, job.content.Bytes) {
		encoded.Release()
		return false
	}
	job.memory, job.encoded = encoded, encoded.Bytes
	return true
}
