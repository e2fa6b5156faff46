package update

import (
	"cmp"
	"slices"
	"sync"

	"github.com/gamepak/gamepak/internal/codec"
	"github.com/gamepak/gamepak/internal/dist/old/delta"
	"github.com/gamepak/gamepak/internal/dist/old/manifest"
)

// Ranges are merged across a gap that costs less than a request's round trip,
// and up to a size that leaves work for other connections.
const (
	maxGap   = 8 << 10
	maxRange = 8 << 20
)

// A planner picks the cheapest way to get each pack. It does no I/O: when it needs
// to know more, it returns a lookup for its caller to make.
type planner struct {
	fallback fallbacks
	// contents says where each content of any local pack is.
	contents func() map[manifest.Ref]localEntry
	// changingBySize says which of the packs that change or go have a file of each size.
	changingBySize func() map[int64][]*localPack
}

// A localEntry is an entry of a local pack.
type localEntry struct {
	pack  *localPack
	entry manifest.Entry
}

func newPlanner(local *inventory, fallback fallbacks) *planner {
	contents := func() map[manifest.Ref]localEntry {
		contents := map[manifest.Ref]localEntry{}
		for _, l := range local.sources() {
			for _, e := range l.listing {
				contents[e.Content] = localEntry{l, e}
			}
		}
		return contents
	}
	changingBySize := func() map[int64][]*localPack {
		bySize := map[int64][]*localPack{}
		for _, l := range local.changing() {
			for _, e := range l.listing {
				if packs := bySize[e.Content.Size]; len(packs) == 0 || packs[len(packs)-1] != l {
					bySize[e.Content.Size] = append(packs, l)
				}
			}
		}
		return bySize
	}
	// Most updates need neither map.
	return &planner{fallback, sync.OnceValue(contents), sync.OnceValue(changingBySize)}
}

// A packInfo is what is known so far of a pack that has to change.
type packInfo struct {
	pack   manifest.Pack
	old    *localPack
	record *manifest.Record

	// Each of the remaining fields is the result of a lookup, and nil if that failed.
	lookedUp     lookup
	delta        *delta.Plan
	index        *manifest.Index
	blocks       []manifest.Ref
	intactBlocks []string // see folder.intactBlocks
}

// A lookup names a field of packInfo that takes I/O to fill. It is a bit of a set.
type lookup uint8

const (
	deltaLookup lookup = 1 << iota
	indexLookup
	blocksLookup
	intactBlocksLookup

	noLookup lookup = 0
)

func (info *packInfo) lacks(l lookup) bool { return info.lookedUp&l == 0 }

// choose returns the plan that downloads least. If it also returns a lookup, the
// plan is only the best so far, possibly none, and choose is to be called again.
func (p *planner) choose(info *packInfo) (best downloadPlan, next lookup) {
	old, record := info.old, info.record
	if old.id == info.pack.ID {
		// The files are right, but are stored otherwise or have damage between them.
		return downloadPlan{method: Local, target: old.listing}, noLookup
	}

	if d, ok := record.Delta(old.id); ok && !p.fallback.noDeltas {
		if info.lacks(deltaLookup) {
			return best, deltaLookup
		}
		best = byDelta(info, d)
	}

	if (best.method == "" || p.suspectsMoves(info, best)) &&
		!p.fallback.noRanges && len(p.contents()) > 0 && record.Index.Size < record.FullSize() {
		if info.lacks(indexLookup) {
			return best, indexLookup
		}
		best = cheaper(best, p.byRanges(info))
	}

	if best.method == "" || old.failsChecks() && best.cost() > manifest.BlockSize {
		if info.lacks(blocksLookup) {
			return best, blocksLookup
		}
		if old.failsChecks() && !p.fallback.noRanges && info.lacks(intactBlocksLookup) {
			return best, intactBlocksLookup
		}
		best = cheaper(best, byBlocks(info))
	}
	return best, noLookup
}

// cheaper returns the plan that downloads less, or a if they are equal. Either may be the zero plan.
func cheaper(a, b downloadPlan) downloadPlan {
	if b.method != "" && (a.method == "" || b.cost() < a.cost()) {
		return b
	}
	return a
}

func byDelta(info *packInfo, d manifest.Delta) downloadPlan {
	var parts []part
	for _, s := range info.delta.Segments {
		parts = append(parts, part{size: s.Stored.Size, content: s.Stored})
	}
	return downloadPlan{
		method: Delta, delta: info.delta, freshSize: info.delta.FreshSize(),
		spans: []*span{newSpan(info.pack, d.Data, 0, parts)},
	}
}

// suspectsMoves guesses whether a delta carries so many files that another
// changing pack already has that fetching the index, which would tell for sure,
// is worth its size. It has to go by the files' sizes: a delta has no hashes.
func (p *planner) suspectsMoves(info *packInfo, withDelta downloadPlan) bool {
	worthwhile := 2 * info.record.Index.Size
	if withDelta.cost() <= worthwhile {
		return false
	}
	var maybeMoved int64
	for _, size := range withDelta.delta.Fresh {
		if slices.ContainsFunc(p.changingBySize()[size], func(l *localPack) bool { return l != info.old }) {
			maybeMoved += size
		}
	}
	return float64(maybeMoved)*float64(withDelta.cost()) > float64(worthwhile)*float64(withDelta.freshSize)
}

// byBlocks downloads the published pack, less the blocks that a damaged copy of
// it still has. That needs no index, and can mend part of a large file.
func byBlocks(info *packInfo) downloadPlan {
	if info.blocks == nil {
		return downloadPlan{}
	}
	method, parts := Whole, make([]part, len(info.blocks))
	for i, block := range info.blocks {
		parts[i] = part{size: block.Size, content: block}
		if info.intactBlocks != nil && info.intactBlocks[i] != "" {
			method, parts[i].localFile = Blocks, info.intactBlocks[i]
		}
	}
	whole := newSpan(info.pack, info.record.File, 0, parts)
	whole.needsRanges = method == Blocks
	return downloadPlan{method: method, spans: []*span{whole}}
}

// A payload is a content, and where the published pack has it.
type payload struct {
	content manifest.Ref
	extent  manifest.Extent
}

// byRanges downloads only the contents that no local pack has. It returns the
// zero plan if the whole pack costs less.
func (p *planner) byRanges(info *packInfo) downloadPlan {
	if info.index == nil {
		return downloadPlan{}
	}
	plan := downloadPlan{method: Local, target: info.index.Listing}
	var missing []payload
	var reused int64
	oldKeys, seen := info.old.keysByContent(), map[manifest.Ref]bool{}
	for i, e := range plan.target {
		if seen[e.Content] {
			continue
		}
		seen[e.Content] = true
		_, inOld := oldKeys[e.Content]
		if local, ok := p.contents()[e.Content]; !ok {
			missing = append(missing, payload{e.Content, info.index.Extents[i]})
		} else if reused += e.Content.Size; !inOld {
			plan.borrowed = append(plan.borrowed, local)
		}
		if !inOld {
			plan.freshSize += e.Content.Size
		}
	}
	if len(missing) > 0 {
		plan.method, plan.spans = Ranges, mergeRanges(info, missing)
	}
	if reused == 0 || plan.cost() > info.record.FullSize() {
		return downloadPlan{}
	}
	return plan
}

// mergeRanges groups payloads that lie close together, so that one request fetches several.
func mergeRanges(info *packInfo, payloads []payload) (spans []*span) {
	packCodec := codecOf(info.pack.Name)
	slices.SortFunc(payloads, func(a, b payload) int {
		return cmp.Or(cmp.Compare(a.extent.Offset, b.extent.Offset), cmp.Compare(a.extent.Size, b.extent.Size))
	})
	for len(payloads) > 0 {
		var parts []part
		start := payloads[0].extent.Offset
		for end := start; len(payloads) > 0 && end-start < maxRange; payloads = payloads[1:] {
			e := payloads[0].extent
			if gap := e.Offset - end; gap < 0 || gap > maxGap {
				break
			} else if gap > 0 {
				parts = append(parts, part{size: gap, isGap: true})
			}
			p := part{size: e.Size, content: payloads[0].content}
			if e.Compressed {
				p.codec = packCodec
			}
			parts, end = append(parts, p), e.Offset+e.Size
		}
		s := newSpan(info.pack, info.record.File, start, parts)
		s.needsRanges = true
		spans = append(spans, s)
	}
	return spans
}

func codecOf(name string) codec.Codec {
	if formatOf(name).Codec() == codec.Zstd.Name() {
		return codec.Zstd
	}
	return codec.Zlib
}

// storageDiffers reports whether a pack with the right content has to be rebuilt
// because of which entries it holds uncompressed. An entry that only the local
// pack stores counts if exact is set: a pack that an installer made at another
// level may have some such, with no harm.
func storageDiffers(local, published []bool, exact bool) bool {
	for i, stored := range published {
		if local[i] != stored && (stored || exact) {
			return true
		}
	}
	return false
}
