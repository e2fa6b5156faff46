package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/encode"
	"github.com/gamepak/gamepak/internal/pack"
)

// importPack verifies and hashes the pack at a path on disk, to be released under a name.
func (d *draft) importPack(ctx context.Context, name, path string, report func(gamepak.Progress)) (*file, error) {
	sources := statFiles(path, gamepak.PairOf(path).Patch)
	a, err := gamepak.Opener{Limits: d.options.Limits}.Open(path)
	if err != nil {
		return nil, err
	}
	if info := a.Info(); len(sources) != 1 || sources[0].info.Size() != info.PackSize || info.DeadSize > 0 {
		d.flattened = append(d.flattened, flatSource{a, sources})
		return d.importFlat(ctx, name, path, a, report)
	}
	defer a.Close()
	f, err := d.scanPack(ctx, name, a, report)
	if errors.Is(err, ErrKeyShipped) {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if err := cmp.Or(sources[0].check(), err); err != nil {
		return nil, err
	}
	f.local = sources[0]
	return f, nil
}

// A flatSource is a pack that stays open because a flat one is read from it.
type flatSource struct {
	archive *gamepak.Archive
	files   []*localFile
}

// importFlat releases only the files of a pack that is a pair, lies within another
// file, or has bytes which no file needs. Those may be of content that was removed.
func (d *draft) importFlat(
	ctx context.Context, name, path string, a *gamepak.Archive, report func(gamepak.Progress),
) (*file, error) {
	if err := cmp.Or(a.CheckPatch(), pack.VerifyStructure(ctx, a)); err != nil {
		return nil, err
	}
	bytes, err := encode.Flat(ctx, a)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	flat, err := gamepak.Opener{Limits: d.options.Limits}.OpenReaderAt(bytes, bytes.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	defer flat.Close()
	f, err := d.scanPack(ctx, name, flat, report)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f.flat = bytes
	return f, nil
}

// scanPack verifies and hashes a pack that is all of its file.
func (d *draft) scanPack(
	ctx context.Context, name string, a *gamepak.Archive, report func(gamepak.Progress),
) (*file, error) {
	listing, err := manifest.ScanTo(ctx, a, report, d.keyPatterns.watch)
	if err == nil {
		err = pack.VerifyStructure(ctx, a)
	}
	if err != nil {
		return nil, err
	}
	index := manifest.IndexOf(a, listing)
	return &file{index: index, File: manifest.File{
		Path: name, Kind: manifest.KindOf(a.Format()), Size: a.Info().PackSize,
		ID: listing.ID(), Stored: index.Stored(),
	}}, nil
}

// recognize replaces each new pack of t by a recent one with the same entries, stored or
// compressed alike, so that a pack which was only compressed at another level is not uploaded.
func (d *draft) recognize(ctx context.Context, t *tree) error {
	type identity struct {
		kind   manifest.Kind
		id     manifest.Sum
		stored manifest.StoredRuns
	}
	recent := map[identity]*file{}
	for _, old := range d.recentFiles(t.platform) {
		if key := (identity{old.Kind, old.ID, old.Stored}); old.Kind.IsPack() && recent[key] == nil {
			recent[key] = old
		}
	}
	for _, f := range t.files {
		old := recent[identity{f.Kind, f.ID, f.Stored}]
		if old == nil || f.stored != nil {
			continue
		}
		at, err := old.location(ctx)
		if manifest.IsLost(err) {
			continue
		} else if err != nil {
			return err
		}
		own, _ := at.OwnChunks()
		if own.Stream != nil && d.objects.areIntact(own.Objects()...) {
			*f = file{File: f.File, group: f.group, stored: old.stored, position: old.position}
			f.Size = old.Size
		}
	}
	return nil
}

// recentFiles returns the files that recent releases hold in format 2, those of a platform first.
func (d *draft) recentFiles(platform string) (files []*file) {
	for _, own := range []bool{true, false} {
		for _, m := range append([]*manifest.Manifest{d.start.latest()}, d.bases...) {
			for _, t := range d.trees[m] {
				if m.Format == manifest.Version && (t.platform == platform) == own {
					files = append(files, t.files...)
				}
			}
		}
	}
	return files
}
