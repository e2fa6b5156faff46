package update

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/gamepak/gamepak/internal/ctxio"
	"github.com/gamepak/gamepak/internal/dist/delta"
	"github.com/gamepak/gamepak/internal/dist/manifest"
)

// Ranges are merged across a gap that costs less than a request's round trip,
// and up to a size that leaves work for other connections.
const (
	maxGap   = 8 << 10
	maxRange = 8 << 20
)

// A route is one way to get a pack's new version.
type route struct {
	method Method
	pieces []*piece
	// target is the new listing. A delta or a whole pack reveals it only once downloaded.
	target manifest.Listing
	delta  *delta.Plan
	// borrowed are contents that another local pack has.
	borrowed []manifest.Ref
	// freshSize is the decoded size of all that the old pack lacks.
	freshSize int64
}

// cost is what the route downloads.
func (r route) cost() (n int64) {
	for _, p := range r.pieces {
		n += p.owed(0)
	}
	return n
}

// yieldsPack reports whether the route's one piece is the published pack itself.
func (r route) yieldsPack() bool { return r.method == Whole || r.method == Blocks }

// choose picks the route that downloads least.
func (j *job) choose(ctx context.Context) (err error) {
	if j.size(j.packPath()) >= 0 && j.adopt(ctx, examine) == nil {
		j.method = Local // an earlier run got this far
		return nil
	}
	if j.record == nil {
		if j.record, err = j.host.record(ctx, j.pack); err != nil {
			return err
		}
	}
	if j.old.id == j.pack.ID {
		j.method, j.target = Local, j.old.listing // the damage is outside its files
		return nil
	}
	if d, ok := j.record.Delta(j.old.id); ok && !j.noDeltas {
		if j.route, err = j.byDelta(ctx, d); err != nil {
			return deltaError{err}
		}
	}
	if j.method == "" || j.suspectsMoves() {
		if err := j.consider(j.byRanges(ctx)); err != nil {
			return err
		}
	}
	if j.method == "" || j.old.damaged && j.cost() > manifest.BlockSize {
		return j.consider(j.byBlocks(ctx))
	}
	return nil
}

// consider takes r, unless it is empty or the job has a route as cheap.
func (j *job) consider(r route, err error) error {
	if j.method != "" && isBadObject(err) {
		return nil // the route that it has will do
	}
	if err == nil && r.method != "" && (j.method == "" || r.cost() < j.cost()) {
		j.route = r
	}
	return err
}

func (j *job) newPiece(object manifest.Ref, offset int64, parts []part) *piece {
	p := &piece{object: object, offset: offset, parts: parts}
	p.file = j.stagingPath(fmt.Sprintf(".%.16s.%d.%d", object.Sum, offset, p.size()))
	return p
}

func (j *job) byDelta(ctx context.Context, d manifest.Delta) (route, error) {
	body, err := j.host.object(ctx, d.Plan)
	if err != nil {
		return route{}, err
	}
	plan, err := delta.ParsePlan(body, j.old.listing)
	if err != nil {
		return route{}, err
	}
	var parts []part
	for _, s := range plan.Segments {
		parts = append(parts, part{size: s.Stored.Size, content: s.Stored})
	}
	return route{method: Delta, delta: plan, freshSize: plan.FreshSize(), pieces: []*piece{j.newPiece(d.Data, 0, parts)}}, nil
}

// suspectsMoves reports whether the delta seems to bring enough files from
// another changing pack to pay for the index, which would tell. A delta knows
// only its own pack, and gives away no more than its contents' sizes.
func (j *job) suspectsMoves() bool {
	worthwhile := 2 * j.record.Index.Size
	if j.cost() <= worthwhile {
		return false
	}
	var alike int64
	for _, size := range j.delta.Fresh {
		if slices.ContainsFunc(j.changingSizes()[size], func(l *local) bool { return l != j.old }) {
			alike += size
		}
	}
	return float64(alike)*float64(j.cost()) > float64(worthwhile)*float64(j.freshSize)
}

// byBlocks fetches the published pack, less the blocks that a damaged copy of
// it still has. That needs no index, and mends a large file in part.
func (j *job) byBlocks(ctx context.Context) (route, error) {
	blocks := []manifest.Ref{j.record.File}
	if j.record.Blocks.Size > 0 {
		table, err := j.host.object(ctx, j.record.Blocks)
		if err != nil {
			return route{}, err
		}
		if blocks, err = manifest.ParseBlocks(table, j.record.File.Size); err != nil {
			return route{}, err
		}
	}
	var parts []part
	for _, block := range blocks {
		parts = append(parts, part{size: block.Size, content: block})
	}
	r := route{method: Whole, pieces: []*piece{j.newPiece(j.record.File, 0, parts)}}
	if j.old.damaged && !j.noRanges && j.salvage(ctx, r.pieces[0]) {
		r.method = Blocks
	}
	return r, ctx.Err()
}

// salvage marks the parts of p that the old pack has in the same place, and
// reports whether there are any.
func (j *job) salvage(ctx context.Context, p *piece) bool {
	path := j.baseFile(j.old.pair.Base)
	f, err := j.Disk.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	for i, part := range p.parts {
		if part.content.Check(ctxio.Reader(ctx, io.NewSectionReader(f, int64(i)*manifest.BlockSize, part.size))) == nil {
			p.parts[i].localFile, p.needsRanges = path, true
		}
	}
	return p.needsRanges
}

// A want is a content to fetch, and where the published pack has it.
type want struct {
	content manifest.Ref
	manifest.Extent
}

// byRanges fetches only what no local pack has. The route is empty unless that
// beats the whole pack.
func (j *job) byRanges(ctx context.Context) (route, error) {
	if len(j.contents()) == 0 || j.noRanges || j.record.Index.Size >= j.record.FullSize() {
		return route{}, nil
	}
	body, err := j.host.object(ctx, j.record.Index)
	if err != nil {
		return route{}, err
	}
	index, err := manifest.ParseIndex(body, j.record.File.Size)
	if err != nil {
		return route{}, err
	}
	if index.Listing.ID() != j.pack.ID {
		return route{}, fmt.Errorf("its index: %w", ErrCorrupt)
	}
	r := route{method: Local, target: index.Listing}
	var wants []want
	var reused int64
	own, seen := j.old.keys(), map[manifest.Ref]bool{}
	for i, e := range index.Listing {
		if seen[e.Content] {
			continue
		}
		seen[e.Content] = true
		if _, ok := j.contents()[e.Content]; !ok {
			wants = append(wants, want{e.Content, index.Extents[i]})
		} else if reused += e.Content.Size; own[e.Content] == "" {
			r.borrowed = append(r.borrowed, e.Content)
		}
		if own[e.Content] == "" {
			r.freshSize += e.Content.Size
		}
	}
	if len(wants) > 0 {
		r.method, r.pieces = Ranges, j.mergeRanges(wants)
	}
	if reused == 0 || r.cost() > j.record.FullSize() {
		return route{}, nil
	}
	return r, nil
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
