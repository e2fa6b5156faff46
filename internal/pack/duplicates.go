package pack

import (
	"context"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/tree/listing"
)

// Duplicates returns each set of a's files that have the same bytes, other than
// empty ones, sorted by path. It reads only payloads that have the size and
// checksum of another.
func Duplicates(ctx context.Context, a *Archive, report func(Progress)) ([][]string, error) {
	groups, alike := GroupByPayload(a), map[sizeAndSum]int{}
	for _, records := range groups {
		alike[sizeAndSum{records[0].Size, records[0].Sum}]++
	}
	total := int64(0)
	groups = slices.DeleteFunc(groups, func(records []Record) bool {
		r := records[0]
		mayRepeat := alike[sizeAndSum{r.Size, r.Sum}] > 1
		if mayRepeat {
			total = listing.AddSizes(total, r.Size)
		}
		return !mayRepeat
	})
	if err := a.checkBulkRead(total); err != nil {
		return nil, err
	}
	hashed, err := HashPayloads(ctx, groups, report)
	if err != nil {
		return nil, err
	}
	// A content is known by the first payload that has it.
	first, byDigest := map[PayloadID]PayloadID{}, map[Digest]PayloadID{}
	for _, p := range hashed {
		if p.Err != nil {
			return nil, p.Err
		}
		if _, seen := byDigest[p.Digest]; !seen {
			byDigest[p.Digest] = p.Records[0].ID()
		}
		first[p.Records[0].ID()] = byDigest[p.Digest]
	}
	paths := make(map[PayloadID][]string, a.Len())
	for r := range Served(a) {
		content, found := first[r.ID()]
		if !found {
			content = r.ID()
		}
		if r.Size > 0 {
			paths[content] = append(paths[content], r.Path)
		}
	}
	var sets [][]string
	for _, set := range paths {
		if len(set) > 1 {
			sets = append(sets, set)
		}
	}
	slices.SortFunc(sets, func(a, b []string) int { return strings.Compare(a[0], b[0]) })
	return sets, nil
}
