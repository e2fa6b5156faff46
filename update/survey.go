package update

import (
	"context"
	"slices"

	"github.com/gamepak/gamepak/internal/dist/old/manifest"
)

// An inventory is the local packs that bear on a release, open for reading.
type inventory struct {
	wanted  []*localPack // one for each pack of the release, in its order
	dropped []*localPack // those that an earlier release put there, and this one lacks
	// others are the remaining packs of a folder that has never been updated.
	// Each is either the player's or a dropped one that an installer left.
	others []*localPack

	release *manifest.Manifest
}

// survey inspects the folder's packs. It uses no network and writes nothing.
func survey(
	ctx context.Context, f folder, s *state, release *manifest.Manifest, reread bool,
) (_ *inventory, err error) {
	local := &inventory{release: release}
	defer func() {
		if err != nil {
			local.close()
		}
	}()
	for _, p := range release.Packs {
		l, err := f.inspect(ctx, p.Name, reread)
		if err != nil {
			return nil, err
		}
		local.wanted = append(local.wanted, l)
		if l.linkTarget, err = f.linkTarget(p.Name); err != nil {
			return nil, err
		}
	}
	for _, name := range unwantedNames(f, s, release) {
		owned := slices.Contains(s.Owned, name)
		l, err := f.inspect(ctx, name, reread)
		if err != nil && (owned || ctx.Err() != nil) {
			return nil, err
		} else if err != nil {
			continue // a file of the player's that cannot be opened is no obstacle
		}
		l.linkTarget, _ = f.linkTarget(name) // a broken link is simply removed
		if owned || namesPack(release, l) {
			local.dropped = append(local.dropped, l)
			continue
		}
		if l.close(); s.Installed == nil {
			local.others = append(local.others, l)
		}
	}
	return local, nil
}

// unwantedNames returns the packs in the writable folder that the release lacks
// and an earlier one may have had.
func unwantedNames(f folder, s *state, release *manifest.Manifest) []string {
	names := slices.Clone(s.Owned)
	for _, p := range release.Dropped {
		names = append(names, p.Name)
	}
	if s.Installed == nil {
		names = append(names, f.packNames(f.dir)...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		wanted := slices.ContainsFunc(release.Packs, func(p manifest.Pack) bool { return f.isSamePack(p.Name, name) })
		return wanted || len(f.writableFiles(name)) == 0
	})
}

// sources returns the packs from which an update may take content.
func (v *inventory) sources() []*localPack { return slices.Concat(v.wanted, v.dropped) }

// changing returns those of the sources whose content is about to change or go.
func (v *inventory) changing() (packs []*localPack) {
	for i, l := range v.wanted {
		if !l.is(v.release.Packs[i].ID) {
			packs = append(packs, l)
		}
	}
	return append(packs, v.dropped...)
}

// stalePatches returns the patches that lie, ignored, beside packs with the right content.
func (v *inventory) stalePatches() (paths []string) {
	for i, l := range v.wanted {
		if l.is(v.release.Packs[i].ID) && l.patchIgnored != "" {
			paths = append(paths, l.pair.Patch)
		}
	}
	return paths
}

// close may be called more than once.
func (v *inventory) close() {
	for _, l := range v.sources() {
		l.close()
	}
}
