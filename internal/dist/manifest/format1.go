package manifest

// This file converts release format 1 as it is decoded. Each pack becomes a
// component, and each block of its one object a chunk.

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/dist/wire"
	"github.com/gamepak/gamepak/internal/pack"
)

// blockSize1 is how much of a pack each hash of a block table covers.
const blockSize1 = 8 << 20

func object1(r Ref) Object { return Object{r, r != Ref{}} }

func (m *Manifest) parseFormat1(body []byte) error {
	var old struct {
		Packs []struct {
			Pack
			Record Ref
		}
		Dropped []Pack
		Changed map[string]int64
	}
	if err := errors.Join(json.Unmarshal(body, m), json.Unmarshal(body, &old)); err != nil {
		return err
	}
	tree := Tree{Dropped: old.Dropped, Changed: old.Changed}
	var files Catalog
	for _, p := range old.Packs {
		c := component1(p.Pack, p.Record)
		if err := checkPackName1(p.Name); err != nil {
			return err
		}
		tree.Components, files = append(tree.Components, c), append(files, c.Outline()...)
	}
	for _, p := range old.Dropped {
		if err := checkPackName1(p.Name); err != nil {
			return err
		}
	}
	m.Trees, m.Previous, m.Rollout = []Tree{tree}, object1(m.Previous.Ref), nil
	files.Sort()
	return files.Check("")
}

func checkPackName1(name string) error {
	isPack := slices.Contains([]string{".rpak", ".rayzr", ".ore", ".fores"}, path.Ext(name))
	if !isPack || strings.Contains(name, "/") || name[0] == '.' ||
		strings.HasSuffix(strings.ToLower(name), ".patch.fores") {
		return fmt.Errorf("%q is not the file name of a pack", name)
	}
	return nil
}

// component1 makes up the reference of a catalog, since none is stored.
func component1(p Pack, record Ref) Component {
	identity := sha256.Sum256(slices.Concat(p.ID[:], record.Sum[:], []byte(p.Name)))
	return Component{Catalog: Object{Ref: Ref{Sum: identity}}, Record: object1(record), format1: p}
}

func (c Component) isFormat1() bool { return c.format1.Name != "" }

// Outline returns the path, kind and identity of a component's files if the
// manifest itself has them, as it does in format 1. Otherwise it returns nil.
func (c Component) Outline() Catalog {
	if !c.isFormat1() {
		return nil
	}
	format, _ := pack.FormatFor(c.format1.Name) // the name was checked
	return Catalog{{Path: c.format1.Name, Kind: KindOf(format), ID: c.format1.ID}}
}

// A record1 is a record as format 1 stores it.
type record1 struct {
	File, Blocks, Index Ref
	Stored              []byte
	Deltas              []struct {
		From       Sum
		Plan, Data Ref
	}

	file File
}

func parseRecord1(b []byte, c Component) (*Record, error) {
	old := &record1{file: c.Outline()[0]}
	err := json.Unmarshal(b, old)
	err = errors.Join(err, checkSize(maxBytes, old.File.Size),
		checkSize(wire.MaxTable, old.Blocks.Size), checkSize(wire.MaxTable, old.Index.Size))
	old.file.Size = old.File.Size
	if len(old.Stored) > 0 {
		runs := wire.Decompress(old.Stored)
		old.file.Stored, err = StoredRuns(runs.Rest()), errors.Join(err, runs.Err())
	}
	rec := &Record{Layout: object1(old.Blocks), format1: old}
	for _, d := range old.Deltas {
		err = errors.Join(err, checkSize(wire.MaxTable, d.Plan.Size), checkSize(maxBytes, d.Data.Size))
		rec.Deltas = append(rec.Deltas, Delta{
			From: component1(Pack{old.file.Path, d.From}, Ref{}), Plan: object1(d.Plan), DataSize: d.Data.Size,
			format1: &delta1{old.file, object1(d.Data)},
		})
	}
	if err != nil {
		return nil, fmt.Errorf("%w: record: %w", ErrInvalid, err)
	}
	return rec, nil
}

func (read Reader) record1(ctx context.Context, c Component) (*Record, error) {
	return load(ctx, read, c.Record, func(b []byte) (*Record, error) { return parseRecord1(b, c) })
}

func (read Reader) catalog1(ctx context.Context, c Component) (Catalog, error) {
	if c.Record.Size == 0 { // it is where a delta starts
		return c.Outline(), nil
	}
	rec, err := read.record1(ctx, c)
	if err != nil {
		return nil, err
	}
	return Catalog{rec.format1.file}, nil
}

func (read Reader) layout1(ctx context.Context, old *record1) (_ *Layout, err error) {
	table := old.File.Sum[:]
	if old.Blocks.Size > 0 {
		if table, err = read(ctx, object1(old.Blocks)); err != nil {
			return nil, err
		}
	}
	if (old.File.Size+blockSize1-1)/blockSize1*sha256.Size != int64(len(table)) {
		return nil, fmt.Errorf("%w: the block table does not fit the pack", ErrInvalid)
	}
	s := new(Stream)
	for sum := range slices.Chunk(table, sha256.Size) {
		block := Ref{Sum(sum), min(old.File.Size-s.Size(), blockSize1)}
		s.Append(Chunk{object1(old.File), s.Size(), block, block})
	}
	return &Layout{s, []Location{{Stream: s, Size: old.File.Size, Index: object1(old.Index)}}}, nil
}

// A delta1 is what a plan in format 1 leaves to its record.
type delta1 struct {
	file File
	data Object
}

func (d *delta1) parsePlan(b []byte) (*DeltaPlan, error) {
	r := wire.Decompress(b)
	p := &DeltaPlan{Bases: []int{0}, Added: Catalog{d.file}, Edits: []Edit{{Base: 1, Removed: readPositions(r)}}}
	p.readContents(r)
	p.Edits[0].readEntries(r)
	if err := p.readSegments(r); err != nil {
		return nil, err
	}
	var end int64
	for i := range p.Segments {
		c := &p.Segments[i].Chunk
		c.Object, c.Offset = d.data, end
		end += c.Stored.Size
	}
	if end != d.data.Size {
		return nil, fmt.Errorf("%w: the segments do not add up to the delta's data", ErrInvalid)
	}
	return p, nil
}
