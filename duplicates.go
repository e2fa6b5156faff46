package gamepak

import (
	"context"
	"crypto/sha256"
	"slices"

	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/parallel"
	"github.com/gamepak/gamepak/internal/progress"
)

// DuplicatesOptions are the settings of [Archive.Duplicates].
type DuplicatesOptions struct {
	Progress func(Progress)
}

// Duplicates returns each set of files that have the same bytes, other than
// empty ones, sorted by path. It reads only payloads that have the size and
// checksum of another.
func (a *Archive) Duplicates(ctx context.Context, o DuplicatesOptions) ([][]string, error) {
	firsts, err := a.firstEqualPayloads(ctx, o)
	if err != nil {
		return nil, err
	}
	var sets [][]string
	numbers := make(map[format.Entry]int, len(a.files))
	for i := range a.files {
		e := &a.files[i]
		if e.Size == 0 {
			continue
		}
		content, ok := firsts[nameless(e)]
		if !ok {
			content = nameless(e)
		}
		n, ok := numbers[content]
		if !ok {
			n, numbers[content], sets = len(sets), len(sets), append(sets, nil)
		}
		sets[n] = append(sets[n], e.Path)
	}
	return slices.DeleteFunc(sets, func(paths []string) bool { return len(paths) == 1 }), nil
}

// firstEqualPayloads maps each payload that it had to read to the first one with its content.
func (a *Archive) firstEqualPayloads(ctx context.Context, o DuplicatesOptions) (map[format.Entry]format.Entry, error) {
	type suspect struct {
		*format.Entry
		digest [sha256.Size]byte
	}
	extents, alike := a.distinctExtents(), map[[2]uint64]int{}
	for _, e := range extents {
		alike[[2]uint64{uint64(e.Size), e.Sum}]++
	}
	var suspects []suspect
	var total int64
	for _, e := range extents {
		if alike[[2]uint64{uint64(e.Size), e.Sum}] > 1 {
			suspects, total = append(suspects, suspect{Entry: e}), addSizes(total, e.Size)
		}
	}
	if err := a.checkWhole(total); err != nil {
		return nil, err
	}
	done := progress.Counter(o.Progress, "find duplicates", total)
	batches := parallel.LargestFirst(suspects, func(s suspect) int64 { return s.Size })
	err := parallel.Each(ctx, batches, func(ctx context.Context, batch []suspect) error {
		for i, s := range batch {
			h := sha256.New()
			if err := a.copyTo(ctx, h, s.Entry, done); err != nil {
				return err
			}
			h.Sum(batch[i].digest[:0])
		}
		return nil
	})
	firsts, byDigest := map[format.Entry]format.Entry{}, map[[sha256.Size]byte]format.Entry{}
	for _, s := range suspects {
		if _, ok := byDigest[s.digest]; !ok {
			byDigest[s.digest] = nameless(s.Entry)
		}
		firsts[nameless(s.Entry)] = byDigest[s.digest]
	}
	return firsts, err
}
