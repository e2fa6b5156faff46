package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/pack"
)

// importPack verifies and hashes the pack at a path on disk, to be released under a name.
func (d *draft) importPack(ctx context.Context, name, path string, report func(gamepak.Progress)) (*file, error) {
	info, statErr := os.Stat(path)
	a, err := gamepak.Opener{Limits: d.options.Limits}.Open(path)
	if err != nil {
		return nil, err
	}
	defer a.Close()
	if err := a.CheckPatch(); err != nil {
		return nil, err
	}
	if statErr != nil || info.Size() != a.Info().PackSize {
		return d.importCopy(ctx, name, path, a, report)
	}
	local := &localFile{path, info}
	listing, err := manifest.ScanTo(ctx, a, report, d.keyPatterns.watch)
	if errors.Is(err, ErrKeyShipped) {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if err == nil {
		err = pack.VerifyStructure(ctx, a)
	}
	if err := cmp.Or(local.check(), err); err != nil {
		return nil, err
	}
	index := manifest.IndexOf(a, listing)
	return &file{local: local, index: index, File: manifest.File{
		Path: name, Kind: manifest.KindOf(a.Format()), Size: info.Size(), ID: listing.ID(), Stored: index.Stored(),
	}}, nil
}

// importCopy writes a pack that is a pair, or lies within another file, as a file of its own.
func (d *draft) importCopy(
	ctx context.Context, name, path string, a *gamepak.Archive, report func(gamepak.Progress),
) (*file, error) {
	w := gamepak.NewWriter(a.Format(), gamepak.WriteOptions{Progress: report})
	if err := cmp.Or(pack.VerifyStructure(ctx, a), w.AddFS(a)); err != nil {
		return nil, err
	}
	temp, err := d.objects.createTemp()
	if err != nil {
		return nil, err
	}
	if err := temp.Close(); err != nil {
		return nil, err
	}
	if _, err := w.WriteFile(ctx, temp.Name()); err != nil {
		return nil, err
	}
	f, err := d.importPack(ctx, name, temp.Name(), report)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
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
		if old == nil || f.local == nil {
			continue
		}
		at, err := old.location(ctx)
		if isLost(err) {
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
