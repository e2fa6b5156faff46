// Package content reads an open pack as a release sees it: as decoded contents
// known by their SHA-256.
package content

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/ctxio"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/parallel"
	"github.com/gamepak/gamepak/internal/progress"
)

// Key is the name of an entry in a listing.
func Key(e gamepak.Entry) string { return cmp.Or(e.Key, e.Path) }

// A payload is what entries that share their bytes have in common.
type payload struct {
	entry   gamepak.Entry
	keys    []string
	content manifest.Ref
	err     error
}

// Scan hashes every entry, on all cores. An entry that cannot be read is left
// out of the listing, and the first such failure is returned beside it.
func Scan(ctx context.Context, a *gamepak.Archive, report func(gamepak.Progress)) (manifest.Listing, error) {
	return ScanTo(ctx, a, report, func(string) io.Writer { return io.Discard })
}

// ScanTo is [Scan], and also writes each distinct content to what sink returns for its key.
func ScanTo(ctx context.Context, a *gamepak.Archive, report func(gamepak.Progress),
	sink func(key string) io.Writer,
) (manifest.Listing, error) {
	payloads, total := distinctPayloads(a)
	done := progress.Counter(report, "check", total)
	batches := parallel.LargestFirst(payloads, func(p *payload) int64 { return p.entry.Size })
	err := parallel.Each(ctx, batches, func(ctx context.Context, batch []*payload) error {
		for _, p := range batch {
			p.content, p.err = measure(ctx, sink(p.keys[0]), a, p.keys[0], done)
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	var listing manifest.Listing
	for _, p := range payloads {
		if err = cmp.Or(err, p.err); p.err == nil {
			for _, key := range p.keys {
				listing = append(listing, manifest.Entry{Key: key, Content: p.content})
			}
		}
	}
	listing.Sort()
	return listing, err
}

func distinctPayloads(a *gamepak.Archive) (payloads []*payload, total int64) {
	seen := map[gamepak.Entry]*payload{}
	for e := range a.Keys() {
		key := Key(e)
		e.Path, e.Key = "", ""
		if seen[e] == nil {
			seen[e] = &payload{entry: e}
			payloads = append(payloads, seen[e])
			total += e.Size
		}
		seen[e].keys = append(seen[e].keys, key)
	}
	return payloads, total
}

// Copy writes an entry's content to w. It fails with [gamepak.ErrDamaged] if
// that is not what the listing said.
func Copy(ctx context.Context, w io.Writer, a *gamepak.Archive, e manifest.Entry) error {
	got, err := measure(ctx, w, a, e.Key, func(int64) {})
	if err == nil && got != e.Content {
		return fmt.Errorf("%s: %w: %w", e.Key, gamepak.ErrDamaged, manifest.ErrMismatch)
	}
	return err
}

// Concat is [Copy] for the entries at some positions of a listing, end to end.
func Concat(ctx context.Context, w io.Writer, a *gamepak.Archive, listing manifest.Listing, positions []int) error {
	for _, i := range positions {
		if err := Copy(ctx, w, a, listing[i]); err != nil {
			return err
		}
	}
	return nil
}

func measure(ctx context.Context, w io.Writer, a *gamepak.Archive, key string, done func(int64)) (manifest.Ref, error) {
	f, err := a.OpenFile(key)
	if err != nil {
		return manifest.Ref{}, err
	}
	defer f.Close()
	return manifest.MeasureTo(w, progress.Reader(ctxio.Reader(ctx, f), done))
}
