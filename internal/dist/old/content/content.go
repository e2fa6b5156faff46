// Package content reads an open pack as a release sees it: as decoded contents
// known by their SHA-256.
package content

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/packerr"
)

// Scan hashes every entry, on all cores. An entry that cannot be read is left
// out of the listing, and the first such failure is returned beside it.
func Scan(ctx context.Context, a *pack.Archive, report func(pack.Progress)) (manifest.Listing, error) {
	return ScanTo(ctx, a, report, func(string) io.Writer { return io.Discard })
}

// ScanTo is [Scan], and also writes each distinct content to what sink returns for its key.
func ScanTo(
	ctx context.Context, a *pack.Archive, report func(pack.Progress), sink func(key string) io.Writer,
) (manifest.Listing, error) {
	tee := func(r pack.Record) io.Writer { return sink(r.Path) }
	payloads, err := pack.HashPayloads(ctx, pack.GroupByPayload(a), tee, report)
	if err != nil {
		return nil, err
	}
	var listing manifest.Listing
	for _, p := range payloads {
		if err = cmp.Or(err, p.Err); p.Err == nil {
			for _, r := range p.Records {
				listing = append(listing, manifest.Entry{Key: r.Path, Content: manifest.Ref{Sum: p.Digest, Size: r.Size}})
			}
		}
	}
	listing.Sort()
	return listing, err
}

// Copy writes an entry's content to w. It fails with [packerr.ErrDamaged] if
// that is not what the listing said.
func Copy(ctx context.Context, w io.Writer, a *pack.Archive, e manifest.Entry) error {
	r, err := pack.Lookup(a, e.Key)
	if err != nil {
		return err
	}
	digest, err := r.Digest(ctx, w, nil)
	if err == nil && (manifest.Ref{Sum: digest, Size: r.Size}) != e.Content {
		return fmt.Errorf("%s: %w: %w", e.Key, packerr.ErrDamaged, manifest.ErrMismatch)
	}
	return err
}

// Concat is [Copy] for the entries at some positions of a listing, end to end.
func Concat(ctx context.Context, w io.Writer, a *pack.Archive, listing manifest.Listing, positions []int) error {
	for _, i := range positions {
		if err := Copy(ctx, w, a, listing[i]); err != nil {
			return err
		}
	}
	return nil
}
