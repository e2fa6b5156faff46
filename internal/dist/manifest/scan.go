package manifest

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/parallel"
	treelisting "github.com/gamepak/gamepak/internal/tree/listing"
)

// Scan hashes every entry of a pack, on all cores. An entry that cannot be read is
// left out of the listing, and the first such failure is returned beside it.
func Scan(ctx context.Context, a *pack.Archive, report func(pack.Progress)) (Listing, error) {
	return ScanTo(ctx, a, report, func(string) io.Writer { return io.Discard })
}

// ScanTo is [Scan], and also writes each distinct content to what sink returns for its key.
func ScanTo(
	ctx context.Context, a *pack.Archive, report func(pack.Progress), sink func(key string) io.Writer,
) (Listing, error) {
	records := pack.SortedByPayload(a)
	listing, firsts, total := make(Listing, len(records)), make([]int, 0, len(records)), int64(0)
	for i, r := range records {
		if listing[i].Key = r.Path; i == 0 || r.ID() != records[i-1].ID() {
			firsts, total = append(firsts, i), treelisting.AddSizes(total, r.Size)
		}
	}
	var mu sync.Mutex
	var damage error
	firstDamaged, done := len(records), pack.Counter(report, pack.StageHash, total)
	size := func(first int) int64 { return records[first].Size }
	err := parallel.EachBySize(ctx, firsts, size, func(ctx context.Context, first *int) error {
		r := records[*first]
		digest, err := r.Digest(ctx, sink(r.Path), done)
		content := Ref{Sum: digest, Size: r.Size}
		if err != nil {
			content = unreadable
			mu.Lock()
			defer mu.Unlock()
			if *first < firstDamaged {
				firstDamaged, damage = *first, err
			}
		}
		for i := *first; i < len(records) && records[i].ID() == r.ID(); i++ {
			listing[i].Content = content
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	listing = slices.DeleteFunc(listing, func(e Entry) bool { return e.Content == unreadable })
	listing.Sort()
	return listing, damage
}

// unreadable stands for the content of an entry that a scan could not read.
var unreadable = Ref{Size: -1}

// Copy writes an entry's content to w. It fails with [packerr.ErrDamaged] if
// that is not what the listing said.
func Copy(ctx context.Context, w io.Writer, a *pack.Archive, e Entry) error {
	r, err := pack.Lookup(a, e.Key)
	if err != nil {
		return err
	}
	digest, err := r.Digest(ctx, w, nil)
	if err == nil && (Ref{Sum: digest, Size: r.Size}) != e.Content {
		return fmt.Errorf("%s: %w: %w", e.Key, packerr.ErrDamaged, ErrMismatch)
	}
	return err
}

// IndexOf adds to the listing of a pack where each of its entries lies.
func IndexOf(a *pack.Archive, listing Listing) *Index {
	index := &Index{Listing: listing, Extents: make([]Extent, len(listing))}
	for r := range pack.Records(a) {
		if i, found := listing.Find(r.Path); found {
			index.Extents[i] = Extent{Offset: r.Offset, Size: r.Stored, Compressed: r.Compressed}
		}
	}
	return index
}
