package update

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/fores"
	foresfmt "github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/patch"
)

// commit installs the staged packs and removes the dropped ones, with no network.
// The state names each pack from before it appears until it is gone, so the next
// run can clean up after a crash at any point. The notes are valid even with an error.
func commit(
	ctx context.Context, f folder, s *state, plan *updatePlan, staged stagedPacks, stalePatches []string,
) (notes []string, err error) {
	if notes, err = f.keepPlayerMade(ctx, plan.origins); err != nil {
		return notes, err
	}
	if err := ctx.Err(); err != nil {
		return notes, err
	}
	// Stopping after this point would leave a mixed release, and little is left to do.
	ctx = context.WithoutCancel(ctx)

	released := describe(plan.release).Packs
	if len(staged)+len(plan.origins.dropped) > 0 {
		s.Pending = plan.release
		s.Owned = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Owned, released))))
		if err := f.saveState(s); err != nil {
			return notes, err
		}
	}
	if err := f.changePacks(ctx, staged, plan.origins.dropped, stalePatches); err != nil {
		return notes, err
	}
	notes = append(notes, plan.origins.leftBehind()...)
	if s.Pending != nil {
		if err := f.refreshIndex(ctx); err != nil {
			return notes, err
		}
	}
	s.Installed, s.Pending, s.Owned = plan.release, nil, released
	if err := f.saveState(s); err != nil {
		return notes, err
	}
	return notes, f.clearStaging(nil)
}

func (f folder) changePacks(
	ctx context.Context, staged stagedPacks, dropped []*localPack, stalePatches []string,
) error {
	for _, p := range staged {
		if err := f.install(ctx, p); err != nil {
			return fmt.Errorf("%s: %w", p.pack.Name, err)
		}
	}
	for _, l := range dropped {
		if err := f.remove(ctx, l.name); err != nil {
			return err
		}
	}
	for _, path := range stalePatches {
		// It has no effect, so it may stay while a reader has it open.
		if err := fores.DropIgnored(f.disk, path); err != nil && !errors.Is(err, disk.ErrInUse) {
			return err
		}
	}
	return nil
}

// install puts a pack in place, and saves its listing.
func (f folder) install(ctx context.Context, p stagedPack) error {
	err := p.installer.install(ctx)
	if p.installer.close(); err != nil {
		return err
	}
	l, err := f.open(p.pack.Name)
	if err != nil {
		return err
	}
	defer l.close()
	l.listing, l.id = p.listing, p.pack.ID
	return f.saveListing(l)
}

func (f folder) remove(ctx context.Context, name string) (err error) {
	if path := f.packPath(name); foresfmt.IsBase(path) {
		err = patch.Remove(ctx, path, patch.Options{Disk: f.disk})
	} else {
		err = disk.Discard(f.disk, path)
	}
	if err != nil {
		return err
	}
	return disk.Discard(f.disk, f.listingPath(name))
}

// refreshIndex rebuilds Resources.foindex, if there is one.
func (f folder) refreshIndex(ctx context.Context) error {
	set := gamepak.PackSet{Dirs: []string{f.dir}, Opener: f.opener()}
	if f.baseDir != "" {
		set.Dirs = []string{f.baseDir, f.dir}
	}
	return set.RefreshIndex(ctx)
}

// leftBehind returns a note for each pack file that outlasts the update and is no part of the release.
func (o origins) leftBehind() (notes []string) {
	for _, l := range o.dropped {
		if l.linkTarget != "" {
			notes = append(notes,
				fmt.Sprintf("%s was dropped; its link is removed, and %s can be deleted", l.name, l.linkTarget))
		}
	}
	for _, l := range o.unrelated {
		notes = append(notes, fmt.Sprintf("%s is from no known release, and is left as it is", l.pair.Base))
	}
	return notes
}
