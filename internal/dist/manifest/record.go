package manifest

import (
	"context"
	"fmt"

	"github.com/gamepak/gamepak/internal/dist/wire"
)

// A Record lists the ways to get one version of a component. It is an object of
// its own so that a player reads it only for a component that has changed.
type Record struct {
	Layout Object
	// Deltas end with the one from the oldest release, whose own record leads further back.
	Deltas []Delta

	format1 *record1
}

// A Delta leads from an earlier version of a component to a record's.
type Delta struct {
	From Component // without its group and size
	Plan Object
	// DataSize is the size of its segments, and of the files that come whole.
	DataSize int64

	format1 *delta1
}

// Size is what a player downloads to apply the delta.
func (d Delta) Size() int64 { return d.Plan.Size + d.DataSize }

// Encode returns the record as an object.
func (rec *Record) Encode() []byte {
	var w wire.Writer
	writeRef(&w, rec.Layout.Ref)
	w.Len(len(rec.Deltas))
	for _, d := range rec.Deltas {
		writeRef(&w, d.From.Catalog.Ref)
		writeRef(&w, d.From.Record.Ref)
		writeRef(&w, d.Plan.Ref)
		w.Int(d.DataSize)
	}
	return w
}

func parseRecord(b []byte) (*Record, error) {
	r := wire.NewReader(b)
	rec := &Record{Layout: readObject(r, wire.MaxTable)}
	for range r.Count(3 * refSize) {
		from := Component{Catalog: readObject(r, wire.MaxTable), Record: readObject(r, MaxSize)}
		d := Delta{From: from, Plan: readObject(r, wire.MaxTable), DataSize: r.Int()}
		r.Require(d.DataSize <= maxBytes, "a delta is too large")
		rec.Deltas = append(rec.Deltas, d)
	}
	if err := r.End(); err != nil {
		return nil, fmt.Errorf("record: %w", err)
	}
	return rec, nil
}

// A Reader returns the bytes of an object, checked against its hash. An absent
// one gives [io/fs.ErrNotExist]. It must be safe across goroutines.
type Reader func(context.Context, Object) ([]byte, error)

func load[T any](ctx context.Context, read Reader, o Object, parse func([]byte) (T, error)) (v T, err error) {
	b, err := read(ctx, o)
	if err != nil {
		return v, err
	}
	return parse(b)
}

// Catalog returns the files of a component.
func (read Reader) Catalog(ctx context.Context, c Component) (Catalog, error) {
	if c.isFormat1() {
		return read.catalog1(ctx, c)
	}
	return load(ctx, read, c.Catalog, ParseCatalog)
}

// Record returns the record of a component.
func (read Reader) Record(ctx context.Context, c Component) (*Record, error) {
	if c.isFormat1() {
		return read.record1(ctx, c)
	}
	return load(ctx, read, c.Record, parseRecord)
}

// Layout returns where the files of a record's component lie.
func (read Reader) Layout(ctx context.Context, rec *Record, files Catalog) (*Layout, error) {
	if rec.format1 != nil {
		return read.layout1(ctx, rec.format1)
	}
	return load(ctx, read, rec.Layout, func(b []byte) (*Layout, error) { return parseLayout(b, files) })
}

// Index returns the index of the pack at a location.
func (read Reader) Index(ctx context.Context, l Location, f File) (*Index, error) {
	x, err := load(ctx, read, l.Index, func(b []byte) (*Index, error) { return ParseIndex(b, f.Size) })
	if err == nil && x.Listing.ID() != f.ID {
		return nil, fmt.Errorf("%w: the index of %s is that of another pack", ErrInvalid, f.Path)
	}
	return x, err
}

// DeltaPlan returns the plan of a delta.
func (read Reader) DeltaPlan(ctx context.Context, d Delta) (*DeltaPlan, error) {
	parse := parseDeltaPlan
	if d.format1 != nil {
		parse = d.format1.parsePlan
	}
	return load(ctx, read, d.Plan, parse)
}
