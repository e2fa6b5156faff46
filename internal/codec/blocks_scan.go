package codec

import (
	"io"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/gamepak/gamepak/internal/buffer"
)

// ScanOptions are the settings of [Blocks.Scan].
type ScanOptions struct {
	// Into, if not nil, has the content's size and receives it. Otherwise blocks are decoded into recycled memory.
	Into []byte
	// Serial decodes each block on the calling goroutine, when it is asked for.
	Serial bool
}

// A Scanner decodes all blocks of a payload in order, working ahead on all cores. If it
// reaches the end, then the payload is also a valid stream with the same content.
// It is for one goroutine at a time, and must be closed.
type Scanner struct {
	blocks  *Blocks
	options ScanOptions
	started int          // how many blocks have been started
	pending []*decodeJob // those of them that Next has not returned
	current *decodeJob
	err     error
}

type decodeJob struct {
	content []byte
	memory  *buffer.Buffer // behind content, or nil
	done    chan error
}

// blocksAhead counts the pending blocks of all Scanners. They share one limit,
// so that reading a large file on every core does not multiply the memory.
var blocksAhead atomic.Int64

// Scan returns a Scanner at the first block.
func (b *Blocks) Scan(o ScanOptions) *Scanner { return &Scanner{blocks: b, options: o} }

// Next returns the checked content of the next block, which is valid until the next call, or io.EOF.
func (s *Scanner) Next() ([]byte, error) {
	s.releaseCurrent()
	if s.err == nil && s.started == 0 {
		s.err = s.blocks.checkHeader()
	}
	for s.err == nil && s.started < len(s.blocks.list) && s.hasRoom() {
		s.start()
	}
	if s.err == nil && len(s.pending) == 0 {
		s.err = io.EOF
	}
	if s.err == nil {
		s.err = s.await()
	}
	if s.err != nil {
		return nil, s.err
	}
	return s.current.content, nil
}

// hasRoom reports whether another block may be started.
func (s *Scanner) hasRoom() bool {
	if len(s.pending) == 0 || s.options.Serial {
		return len(s.pending) == 0
	}
	const bytesPerCore = 8 << 20
	perCore := min(4, max(1, bytesPerCore/s.blocks.largest))
	return len(s.pending) < 2 || blocksAhead.Load() <= int64(perCore*runtime.GOMAXPROCS(0))
}

func (s *Scanner) start() {
	i, job := s.started, &decodeJob{done: make(chan error, 1)}
	s.started, s.pending = i+1, append(s.pending, job)
	blocksAhead.Add(1)
	decode := func() {
		if b := s.blocks.list[i]; s.options.Into != nil {
			job.content = slices.Clip(s.options.Into[b.start:][:b.size])
		} else {
			job.memory = buffer.Get(b.size)
			job.content = job.memory.Bytes
		}
		job.done <- s.blocks.decode(job.content, i)
	}
	if s.options.Serial {
		decode()
	} else {
		go decode()
	}
}

// await makes the oldest pending block the current one.
func (s *Scanner) await() error {
	s.current, s.pending = s.pending[0], s.pending[1:]
	defer blocksAhead.Add(-1)
	return <-s.current.done
}

func (s *Scanner) releaseCurrent() {
	if s.current != nil {
		s.current.memory.Release()
		s.current = nil
	}
}

// Close waits for the blocks that are being decoded, and frees their memory.
func (s *Scanner) Close() {
	for s.releaseCurrent(); len(s.pending) > 0; s.releaseCurrent() {
		_ = s.await() // nobody asked for this block
	}
	s.err = io.ErrClosedPipe
}
