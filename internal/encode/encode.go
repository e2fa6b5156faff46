// Package encode turns files into a run of payloads, on all cores and in
// bounded memory. Begin with [Payloads]; [Pack] adds the index and the header.
//
// Small files are read and compressed in batches, several batches at once, and
// written in order. A large file is compressed in blocks. If it has enough blocks for all cores, it is
// compressed straight to the output once the files before it are written. Otherwise it is compressed "ahead":
// into memory, in parallel with other files. Nothing that reaches the output depends on how the work was
// scheduled.
package encode

import (
	"context"
	"io"
	"runtime"
	"slices"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/codec"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/parallel"
)

// maxSmallSize is the size of the largest "small" file, which is read into memory whole.
const maxSmallSize = codec.MaxUnblocked

// Options say how to encode. Only Format is required.
type Options struct {
	Format *format.Format
	Level  int
	Gain   int // percent that compression must save

	// Store picks files to keep uncompressed, beyond the format's own rule.
	Store func(path string) bool
	// Recompress encodes the compressed files of other packs anew, in place of copying their payloads.
	Recompress bool
	// Reuse holds earlier payloads. One is taken only if it decodes to a source's content.
	Reuse *pack.PayloadIndex
	// Previous is an earlier version of the pack, by default the first of Reuse. A large
	// file that has changed keeps those blocks of the file at its path which have not.
	Previous *pack.Archive
	// Inspect returns a function that sees a source's content a buffer at a time, and can refuse it.
	Inspect func(s *Source) func([]byte) error
	// ResumeEnd is where an interrupted run of the same job left off. Before that offset, a large file is
	// test-compressed without writing, so that output which is then discarded cannot overwrite resumable bytes.
	ResumeEnd int64
	// Progress is told of each further n bytes of content that are done.
	Progress func(n int64)
}

// MustStore reports whether s has to be written uncompressed.
func (o *Options) MustStore(s *Source) bool { return s.Stored || o.Store != nil && o.Store(s.Path) }

// isSlow reports whether the level is above the codec's default.
func (o *Options) isSlow() bool {
	standard, _ := o.Format.Codec.Levels()
	return o.Level > standard
}

// A Result says what was written.
type Result struct {
	Entries []format.Entry // one for each source, in their order
	End     int64          // where the output ends; stray bytes may follow
	Shared  int            // entries whose content an earlier entry had already stored
	Copied  int            // payloads taken from another pack as they were
}

// Payloads writes the payloads of sources to out, in order, from offset start
// on. Equal content is written once.
func Payloads(ctx context.Context, out io.WriterAt, start int64, sources []Source, o Options) (Result, error) {
	r := newRun(out, start, sources, o)
	err := r.writePayloads(ctx)
	return r.result(), err
}

// A run is one call of Payloads or Pack.
type run struct {
	Options
	Result
	sources    []Source
	out        *output
	duplicates *duplicates
	repeats    repeats
	cores      int
	size       int64 // of all sources
}

func newRun(out io.WriterAt, start int64, sources []Source, o Options) *run {
	if o.Level == 0 {
		o.Level, _ = o.Format.Codec.Levels()
	}
	if o.Inspect == nil {
		o.Inspect = func(*Source) func([]byte) error { return func([]byte) error { return nil } }
	}
	if o.Previous == nil && o.Reuse != nil {
		o.Previous = o.Reuse.First()
	}
	if o.Progress == nil {
		o.Progress = func(int64) {}
	}
	sources, repeats := splitRepeats(sources, o.MustStore)
	return &run{
		repeats:    repeats,
		cores:      runtime.GOMAXPROCS(0),
		Options:    o,
		Result:     Result{Entries: buffer.Make[format.Entry](len(sources))},
		sources:    sources,
		out:        newOutput(out, start, o.Format.HasPackHash),
		duplicates: newDuplicates(sources),
	}
}

func (r *run) result() Result {
	r.End = r.out.at
	return r.Result
}

func (r *run) writePayloads(ctx context.Context) error {
	var batches []*batch
	first := 0
	for _, sources := range parallel.Batches(r.sources, func(s Source) int64 { return s.Size }) {
		b := &batch{first: first, sources: sources, size: TotalSize(sources)}
		r.size += b.size
		batches, first = append(batches, b), first+len(sources)
	}
	pool := parallel.OrderedPool[*batch]{Budget: r.memoryBudget(), Weight: r.weight}
	err := pool.Run(ctx, slices.Values(batches), r.prepare, func(b *batch) error {
		if b.isLarge() {
			return r.writeLarge(ctx, b.first, &b.plans[0])
		}
		return r.writeBatch(b)
	})
	if err == nil {
		r.addRepeats()
	}
	return err
}
