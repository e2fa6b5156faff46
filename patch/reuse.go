package patch

import (
	"context"
	"io"
	"slices"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/codec/fnv"
	"github.com/gamepak/gamepak/internal/compare"
	"github.com/gamepak/gamepak/internal/ctxio"
	"github.com/gamepak/gamepak/internal/encode"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/parallel"
	"github.com/gamepak/gamepak/internal/progress"
)

// maxLookalikes bounds the payloads that one file is compared with, since any
// number of different contents can be given one size and FNV.
const maxLookalikes = 4

// A stock is the payloads that a pair could reuse.
type stock struct {
	current *gamepak.Archive
	sizes   map[int64]bool
	bySum   map[sizeAndSum][]item
}

type sizeAndSum struct {
	size int64
	sum  uint64
}

// An item is a payload, and a way to read it.
type item struct {
	extent  format.Entry
	archive *gamepak.Archive
	path    string
}

// extentOf is e as a catalog has it, less its path.
func extentOf(e gamepak.Entry) format.Entry {
	extent := format.Entry{Offset: e.Offset, Stored: e.StoredSize, Size: e.Size, Sum: e.Checksum, Compressed: e.Compressed}
	if e.InPatch {
		extent.Source = fores.InPatch
	}
	return extent
}

// findHeld returns, for each source, the payload of the pair that holds its
// content, or nil.
func (p *Plan) findHeld(ctx context.Context, sources []encode.Source, kept map[string]string) ([]*format.Entry, error) {
	s := stock{current: p.current, sizes: map[int64]bool{}, bySum: map[sizeAndSum][]item{}}
	s.add(p.current)
	if p.patch.CommittedSize > 0 {
		// The base still holds what earlier commits changed or deleted.
		base, err := p.options.opener().OpenPair(gamepak.Pair{Base: p.pair.Base})
		if err != nil {
			return nil, err
		}
		defer base.Close()
		// The lock is on the patch's folder, and the base may lie in another.
		if base.Info().PackHash == p.base {
			s.add(base)
		}
	}

	held := make([]*format.Entry, len(sources))
	var sought []int
	total := int64(0)
	for i, source := range sources {
		if e, ok := p.current.Entry(kept[source.Path]); ok && (!e.Compressed || !p.encoding.MustStore(&source)) {
			held[i] = new(extentOf(e))
		} else if s.sizes[source.Size] {
			sought, total = append(sought, i), total+source.Size
		}
	}
	done := progress.Counter(p.options.Progress, "compare", total)
	batches := parallel.LargestFirst(sought, func(i int) int64 { return sources[i].Size })
	return held, parallel.Each(ctx, batches, func(ctx context.Context, batch []int) error {
		for _, i := range batch {
			held[i] = s.find(ctx, &sources[i], p.encoding.MustStore(&sources[i]))
			done(sources[i].Size)
		}
		return ctx.Err()
	})
}

func (s *stock) add(a *gamepak.Archive) {
	for e := range a.Entries() {
		key, it := sizeAndSum{e.Size, e.Checksum}, item{extentOf(e), a, e.Path}
		alike := s.bySum[key]
		if len(alike) < maxLookalikes && !slices.ContainsFunc(alike, func(other item) bool { return other.extent == it.extent }) {
			s.sizes[e.Size], s.bySum[key] = true, append(alike, it)
		}
	}
}

// find returns a payload that decodes to exactly the source's bytes, or nil.
// With stored set, it takes no compressed one.
//
// It needs no errors. A payload that cannot be read is as good as absent, and
// a source that cannot be read fails again when it is to be appended.
func (s *stock) find(ctx context.Context, source *encode.Source, stored bool) *format.Entry {
	open := ctxio.Opener(ctx, source.Open)
	var tried format.Entry
	// Most files are unchanged, and are then read only once.
	if e, ok := s.current.Entry(source.Path); ok && e.Size == source.Size && (!stored || !e.Compressed) {
		if tried = extentOf(e); (item{tried, s.current, e.Path}).holds(open) {
			return &tried
		}
	}
	sum, err := sumOf(open)
	if err != nil {
		return nil
	}
	for _, it := range s.bySum[sizeAndSum{source.Size, sum}] {
		if it.extent != tried && (!stored || !it.extent.Compressed) && it.holds(open) {
			return &it.extent
		}
	}
	return nil
}

func (it item) holds(content encode.Opener) bool {
	equal, _ := compare.Contents(it.extent.Size, content, func() (io.ReadCloser, error) { return it.archive.Open(it.path) })
	return equal
}

func sumOf(open encode.Opener) (uint64, error) {
	r, err := open()
	if err != nil {
		return 0, err
	}
	defer r.Close()
	piece := buffer.Get(256 << 10)
	defer piece.Release()
	for sum := fnv.Seed; ; {
		n, err := r.Read(piece.Bytes)
		if sum = fnv.Update(sum, piece.Bytes[:n]); err == io.EOF {
			return sum, nil
		} else if err != nil {
			return 0, err
		}
	}
}
