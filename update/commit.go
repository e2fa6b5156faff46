package update

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/pairfile"
	"github.com/gamepak/gamepak/patch"
)

// commit puts the staged work in place. The state names every pack before it
// appears and until it is gone, so a crash anywhere leaves nothing orphaned.
func (w *work) commit(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := w.keepPlayerMade(ctx); err != nil {
		return err
	}
	// Stopping now would leave a mixed release, and little is left to do.
	ctx = context.WithoutCancel(ctx)
	stale := w.stalePatches()
	w.closeLocals()
	released := describe(w.release).Packs
	if len(w.jobs)+len(w.dropped) > 0 {
		w.state.Pending = w.release
		w.state.Owned = slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.state.Owned, released))))
		if err := w.saveState(w.state); err != nil {
			return err
		}
	}
	for _, j := range w.jobs {
		if err := j.install(ctx); err != nil {
			return fmt.Errorf("%s: %w", j.pack.Name, err)
		}
	}
	for _, l := range w.dropped {
		link, _ := w.linkTarget(l.name) // it is only for the note
		if err := w.remove(ctx, l.name); err != nil {
			return err
		}
		if link != "" {
			w.notes = append(w.notes, fmt.Sprintf("%s was dropped; its link is removed, and %s can be deleted", l.name, link))
		}
	}
	for _, l := range w.others {
		w.notes = append(w.notes, fmt.Sprintf("%s is from no known release, and is left as it is", l.pair.Base))
	}
	for _, path := range stale {
		// It has no effect, so it may stay while a reader has it open.
		if err := pairfile.DropIgnored(w.Disk, path); err != nil && !errors.Is(err, disk.ErrInUse) {
			return err
		}
	}
	if w.state.Pending != nil {
		if err := w.refreshIndex(ctx); err != nil {
			return err
		}
	}
	w.state.Installed, w.state.Pending, w.state.Owned = w.release, nil, released
	if err := w.saveState(w.state); err != nil {
		return err
	}
	return w.clearStaging(nil)
}

// stalePatches are the patches that lie, ignored, beside packs that need no update.
func (w *work) stalePatches() (paths []string) {
	for _, l := range w.locals {
		if p, _ := w.release.Pack(l.name); l.is(p.ID) {
			if info := l.archive.Info().Patch; info != nil && info.Ignored != "" {
				paths = append(paths, l.pair.Patch)
			}
		}
	}
	return paths
}

// refreshIndex rebuilds Resources.foindex, if there is one.
func (f *folder) refreshIndex(ctx context.Context) error {
	set := gamepak.PackSet{Dirs: []string{f.dir}, Opener: f.opener()}
	if f.BaseDir != "" {
		set.Dirs = []string{f.BaseDir, f.dir}
	}
	return set.RefreshIndex(ctx)
}

func (w *work) remove(ctx context.Context, name string) (err error) {
	if path := filepath.Join(w.dir, name); formatOf(name) == gamepak.Fores {
		err = patch.Remove(ctx, path, patch.Options{Disk: w.Disk})
	} else {
		err = disk.Discard(w.Disk, path)
	}
	if err != nil {
		return err
	}
	return disk.Discard(w.Disk, w.listingPath(name))
}

func (j *job) install(ctx context.Context) (err error) {
	switch {
	case j.linked != nil:
		err = pairfile.Commit(ctx, j.Disk, filepath.Join(j.dir, j.pack.Name), j.linked)
	case j.ready:
		err = j.moveIn(ctx)
	default:
		err = j.append.Append(ctx)
	}
	if j.close(); err != nil {
		return err
	}
	l, err := j.open(j.pack.Name)
	if err != nil {
		return err
	}
	defer l.close()
	l.listing, l.id, l.sound = j.target, j.pack.ID, l.archive != nil && !l.damaged
	return j.remember(l)
}

func (j *job) moveIn(ctx context.Context) error {
	f, err := j.Disk.Edit(j.packPath())
	if err != nil {
		return err
	}
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	path := filepath.Join(j.dir, j.pack.Name)
	if formatOf(j.pack.Name) == gamepak.Fores {
		return patch.Install(ctx, j.packPath(), path, j.patchOptions())
	}
	if err := j.Disk.Rename(j.packPath(), path); err != nil {
		return err
	}
	return j.Disk.SyncDir(j.dir)
}
