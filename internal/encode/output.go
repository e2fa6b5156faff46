package encode

import (
	"io"

	"github.com/gamepak/gamepak/internal/codec/fnv"
)

// An output appends to a file. To rewind it, save a copy of the struct and assign that back.
type output struct {
	file    io.WriterAt
	at      int64
	hashing bool
	hash    uint64
}

func newOutput(file io.WriterAt, start int64, hashing bool) *output {
	return &output{file: file, at: start, hashing: hashing, hash: fnv.Seed}
}

func (o *output) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	n, err := o.file.WriteAt(p, o.at)
	if o.at += int64(n); o.hashing {
		o.hash = fnv.Update(o.hash, p[:n])
	}
	return n, err
}

// discard is io.Discard for writes at an offset.
type discard struct{}

func (discard) WriteAt(p []byte, _ int64) (int, error) { return len(p), nil }
