package release

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/dist/old/content"
	"github.com/gamepak/gamepak/internal/dist/old/delta"
	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/parallel"
)

// complete gives a version its record, with a delta from each recent release.
func (d *draft) complete(ctx context.Context, v *version) (err error) {
	if v.record == nil {
		if v.record, err = d.store.readRecord(ctx, v.Pack); err != nil {
			return err
		}
	}
	current, _ := d.start.latest().Pack(v.Name)
	if current == v.Pack {
		return nil // it got its deltas when it was new
	}
	if current.ID == v.ID && v.path == "" {
		// Two records of one file differ only in their deltas, and the channel's own fit it best.
		if record, err := d.store.readRecord(ctx, current); err == nil && record.File == v.record.File {
			v.Pack, v.record = current, record
			return nil
		}
	}
	if err := d.addDeltas(ctx, v); err != nil {
		return err
	}
	body, err := v.record.Encode()
	if err != nil {
		return err
	}
	v.Record, err = d.addBytes(body)
	return err
}

// A route is one delta to build.
type route struct {
	from  *version
	delta manifest.Delta
	lost  error
}

func (d *draft) missingRoutes(v *version) (routes []*route) {
	for _, m := range d.bases {
		old, had := m.Pack(v.Name)
		_, built := v.record.Delta(old.ID)
		if had && !built && old.ID != v.ID && !slices.ContainsFunc(routes, func(r *route) bool { return r.from.ID == old.ID }) {
			routes = append(routes, &route{from: &version{Pack: old}})
		}
	}
	return routes
}

func (d *draft) addDeltas(ctx context.Context, v *version) error {
	routes := d.missingRoutes(v)
	if len(routes) == 0 {
		return nil
	}
	imported := v.path != ""
	if err := d.load(ctx, v); err != nil {
		return err
	}
	if !imported {
		// A delta to damaged content would be signed, and then fail for every player.
		if err := readFile(ctx, v.path, v.record.File.Check); err != nil {
			return fmt.Errorf("%s: %w", v.record.File.Path(), err)
		}
	}
	next, err := d.open(v.path)
	if err != nil {
		return err
	}
	defer next.Close()
	done := pack.Counter(d.Progress, pack.StageDeltas, int64(len(routes)))
	err = parallel.Each(ctx, routes, func(ctx context.Context, r *route) (err error) {
		defer done(1)
		if r.delta, err = d.buildDelta(ctx, r.from, next, v.listing); isLost(err) {
			r.lost, err = err, nil
		}
		return err
	})
	for _, r := range routes {
		if r.lost != nil {
			d.warnings = append(d.warnings, fmt.Sprintf("%s: no delta from version %.12s, whose players will download more: %v", v.Name, r.from.ID, r.lost))
		} else if r.delta.Size() < v.record.FullSize() {
			v.record.Deltas = append(v.record.Deltas, r.delta)
		}
	}
	return err
}

func (d *draft) buildDelta(ctx context.Context, from *version, next *gamepak.Archive, listing manifest.Listing) (made manifest.Delta, err error) {
	if err := d.load(ctx, from); err != nil {
		return made, err
	}
	plan := delta.Diff(from.listing, listing)
	sources, err := d.spoolSources(ctx, from, plan.Sources)
	if err != nil {
		return made, err
	}
	defer os.Remove(sources.Name()) //nolint:errcheck // only frees space early
	defer sources.Close()
	made.From = from.ID
	made.Data, err = d.add(func(w io.Writer) error {
		return plan.WriteData(ctx, w, sources, func(key string) (io.ReadCloser, error) { return next.OpenFile(key) })
	})
	if err != nil {
		return made, err
	}
	made.Plan, err = d.addBytes(plan.Encode())
	return made, err
}

// spoolSources decodes entries of a version into one scratch file, and is the
// last use of a copy of that version.
func (d *draft) spoolSources(ctx context.Context, from *version, positions []int) (*os.File, error) {
	if filepath.Dir(from.path) == d.scratch.path {
		defer os.Remove(from.path) //nolint:errcheck // only frees space early
	}
	old, err := d.open(from.path)
	if err != nil {
		return nil, err
	}
	defer old.Close()
	path, err := d.writeTemp(func(w io.Writer) error { return content.Concat(ctx, w, old, from.listing, positions) })
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}
