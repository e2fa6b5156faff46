package delta

import (
	"bytes"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// smallWindow saves memory where a segment and its dictionary fit in it.
const smallWindow = 2 << 20

// A Compressor keeps a zstd encoder between segments, since its tables take up to 70 MB.
// The zero value is ready, and is safe across goroutines.
type Compressor struct {
	mu      sync.Mutex
	encoder *zstd.Encoder
	window  int
}

// compress returns a segment whose frame holds parts. Every call must give the same level.
func (c *Compressor) compress(
	level zstd.EncoderLevel, h header, dictionary []byte, parts [][]byte,
) (_ []byte, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	withDictionary, reach := zstd.WithEncoderDictDelete(), len(dictionary)
	if len(dictionary) >= minDictionary {
		withDictionary = zstd.WithEncoderDictRaw(0, dictionary)
	}
	for _, part := range parts {
		reach += len(part)
	}
	segment := bytes.NewBuffer(h.encode())
	// The window depends on the segment alone, so that its bytes do not depend on what came before.
	if size := windowFor(reach); size != c.window {
		c.encoder, c.window = nil, size
		c.encoder, err = zstd.NewWriter(segment, withDictionary, zstd.WithEncoderLevel(level),
			zstd.WithWindowSize(size), zstd.WithLowerEncoderMem(true), zstd.WithEncoderConcurrency(1),
			zstd.WithEncoderCRC(false))
	} else {
		err = c.encoder.ResetWithOptions(segment, withDictionary)
	}
	for i, part := range parts {
		if err == nil && i > 0 {
			err = c.encoder.Flush() // a new block gets entropy tables of its own
		}
		if err == nil {
			_, err = c.encoder.Write(part)
		}
	}
	if err != nil {
		return nil, err
	}
	err = c.encoder.Close()
	return segment.Bytes(), err
}

// windowFor has only two results, since each change of window takes a new encoder.
func windowFor(reach int) int {
	if reach <= smallWindow {
		return smallWindow
	}
	return window
}
