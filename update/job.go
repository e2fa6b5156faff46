package update

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/codec"
	"github.com/gamepak/gamepak/internal/content"
	"github.com/gamepak/gamepak/internal/delta"
	"github.com/gamepak/gamepak/internal/manifest"
	"github.com/gamepak/gamepak/patch"
)

const (
	// tagSize is the length of the prefix of a job's staged files.
	tagSize = 24
	// Ranges are merged across a gap that costs less than a request's round trip,
	// and up to a size that leaves work for other connections.
	maxGap   = 8 << 10
	maxRange = 8 << 20
)

// A job brings one pack to its version in the release.
type job struct {
	*work
	pack manifest.Pack
	old  *local
	tag  string

	record *manifest.Record
	method Method
	pieces []*piece
	// target is the new listing. A delta or a whole pack reveals it only once downloaded.
	target manifest.Listing
	delta  *delta.Plan
	// borrowed are contents that another local pack has.
	borrowed []manifest.Ref
	// freshSize is the decoded size of all that the old pack lacks.
	freshSize int64

	// The staged result is either the pack at packPath, or an append.
	ready   bool
	append  *patch.Plan
	changes *gamepak.Archive
}

func (j *job) stagingPath(suffix string) string { return j.ownPath("staging", j.tag+suffix) }
func (j *job) packPath() string                 { return j.stagingPath(".pack") }

func (j *job) mayAppend() bool { return j.old.sound && formatOf(j.pack.Name) == gamepak.Fores }

func (j *job) close() {
	if j.append != nil {
		_ = j.append.Close() // a failed append has reported itself
	}
	if j.changes != nil {
		_ = j.changes.Close() // only read
	}
	j.append, j.changes = nil, nil
}

// choose picks the method that downloads least.
func (j *job) choose(ctx context.Context) error {
	if j.size(j.packPath()) >= 0 && j.adopt(ctx) == nil {
		j.method = Local // an earlier run got this far
		return nil
	}
	body, err := j.fetch(ctx, j.pack.Record)
	if err != nil {
		return err
	}
	if j.record, err = manifest.ParseRecord(body); err != nil {
		return err
	}
	if j.old.id == j.pack.ID {
		j.method, j.target = Local, j.old.listing // the damage is outside its files
		return nil
	}
	if d, ok := j.record.Delta(j.old.id); ok && !j.noDeltas {
		if err := j.chooseDelta(ctx, d); err != nil {
			return deltaError{err}
		}
		return nil
	}
	if len(j.contents()) > 0 && !j.noRanges && j.record.Index.Size < j.record.FullSize() {
		if pays, err := j.chooseRanges(ctx); pays || err != nil {
			return err
		}
	}
	return j.chooseWhole(ctx)
}

// adopt checks that the staged pack has the signed identity.
func (j *job) adopt(ctx context.Context) error {
	a, err := j.opener().Open(j.packPath())
	if err != nil {
		return err
	}
	defer a.Close()
	listing, err := content.Scan(ctx, a, j.Progress)
	if err != nil {
		return err
	}
	if listing.ID() != j.pack.ID || a.Format() != formatOf(j.pack.Name) {
		return fmt.Errorf("the new pack is not the release's: %w: %w", gamepak.ErrDamaged, ErrCorrupt)
	}
	j.target, j.ready = listing, true
	return nil
}

func (j *job) newPiece(object manifest.Ref, offset int64, parts []part) *piece {
	p := &piece{object: object, offset: offset, parts: parts}
	p.file = j.stagingPath(fmt.Sprintf(".%.16s.%d.%d", object.Sum, offset, p.size()))
	return p
}

func (j *job) chooseDelta(ctx context.Context, d manifest.Delta) error {
	body, err := j.fetch(ctx, d.Plan)
	if err != nil {
		return err
	}
	if j.delta, err = delta.ParsePlan(body, j.old.listing); err != nil {
		return err
	}
	var parts []part
	for _, s := range j.delta.Segments {
		parts = append(parts, part{size: s.Stored.Size, content: s.Stored})
	}
	j.method, j.freshSize, j.pieces = Delta, j.delta.FreshSize(), []*piece{j.newPiece(d.Data, 0, parts)}
	return nil
}

func (j *job) chooseWhole(ctx context.Context) error {
	blocks := []manifest.Ref{j.record.File}
	if j.record.Blocks.Size > 0 {
		table, err := j.fetch(ctx, j.record.Blocks)
		if err != nil {
			return err
		}
		if blocks, err = manifest.ParseBlocks(table, j.record.File.Size); err != nil {
			return err
		}
	}
	var parts []part
	for _, block := range blocks {
		parts = append(parts, part{size: block.Size, content: block})
	}
	j.method, j.pieces = Whole, []*piece{j.newPiece(j.record.File, 0, parts)}
	return nil
}

// A want is a content to fetch, and where the published pack has it.
type want struct {
	content manifest.Ref
	manifest.Extent
}

// chooseRanges plans to fetch only what no local pack has, and reports whether
// that beats the whole pack.
func (j *job) chooseRanges(ctx context.Context) (pays bool, err error) {
	body, err := j.fetch(ctx, j.record.Index)
	if err != nil {
		return false, err
	}
	index, err := manifest.ParseIndex(body, j.record.File.Size)
	if err != nil {
		return false, err
	}
	if index.Listing.ID() != j.pack.ID {
		return false, fmt.Errorf("its index: %w", ErrCorrupt)
	}
	var wants []want
	var reused, cost int64
	own, seen := j.old.keys(), map[manifest.Ref]bool{}
	for i, e := range index.Listing {
		if seen[e.Content] {
			continue
		}
		seen[e.Content] = true
		if _, ok := j.contents()[e.Content]; !ok {
			wants = append(wants, want{e.Content, index.Extents[i]})
		} else if reused += e.Content.Size; own[e.Content] == "" {
			j.borrowed = append(j.borrowed, e.Content)
		}
		if own[e.Content] == "" {
			j.freshSize += e.Content.Size
		}
	}
	j.method, j.target, j.pieces = Local, index.Listing, j.mergeRanges(wants)
	for _, p := range j.pieces {
		j.method, cost = Ranges, cost+p.size()
	}
	return reused > 0 && cost <= j.record.FullSize(), nil
}

// keys maps each content to a key that has it.
func (l *local) keys() map[manifest.Ref]string {
	keys := make(map[manifest.Ref]string, len(l.listing))
	for _, e := range l.listing {
		keys[e.Content] = e.Key
	}
	return keys
}

func (j *job) mergeRanges(wants []want) (pieces []*piece) {
	method := codecOf(j.pack.Name)
	slices.SortFunc(wants, func(a, b want) int { return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Size, b.Size)) })
	for len(wants) > 0 {
		var parts []part
		start, end := wants[0].Offset, wants[0].Offset
		for ; len(wants) > 0 && end-start < maxRange; wants = wants[1:] {
			w := wants[0]
			if gap := w.Offset - end; gap < 0 || gap > maxGap {
				break
			} else if gap > 0 {
				parts = append(parts, part{size: gap, isGap: true})
			}
			p := part{size: w.Size, content: w.content}
			if w.Compressed {
				p.codec = method
			}
			parts, end = append(parts, p), w.Offset+w.Size
		}
		p := j.newPiece(j.record.File, start, parts)
		p.needsRanges = true
		pieces = append(pieces, p)
	}
	return pieces
}

func codecOf(name string) codec.Codec {
	if formatOf(name).Codec() == codec.Zstd.Name() {
		return codec.Zstd
	}
	return codec.Zlib
}
