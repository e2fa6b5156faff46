package manifest

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/packerr"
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
	tee := func(r pack.Record) io.Writer { return sink(r.Path) }
	payloads, err := pack.HashPayloads(ctx, pack.GroupByPayload(a), tee, report)
	if err != nil {
		return nil, err
	}
	listing := make(Listing, 0, a.Len())
	for _, p := range payloads {
		if err = cmp.Or(err, p.Err); p.Err == nil {
			for _, r := range p.Records {
				listing = append(listing, Entry{Key: r.Path, Content: Ref{Sum: p.Digest, Size: r.Size}})
			}
		}
	}
	listing.Sort()
	return listing, err
}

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

// Key is the name that an entry has in a listing.
func Key(e pack.Entry) string { return cmp.Or(e.Key, e.Path) }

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
