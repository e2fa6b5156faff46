package update

import (
	"context"
	"fmt"
	"slices"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/dist/old/manifest"
)

// origins sorts local packs by who made them.
type origins struct {
	dropped []*localPack // to remove, since they have the place of a pack that the channel has dropped
	// playerMade are the packs in the writable folder that are to be replaced or
	// removed, and whose content no release is known to have had.
	playerMade []*localPack
	// foreignPatches are the packs whose patch is for another base, and so will be deleted.
	foreignPatches []*localPack
	unrelated      []*localPack // those of inventory.others that stay
}

// findOrigins looks the local packs up in the releases that the folder knows and,
// if that leaves any unknown, in the channel's history.
func (u updater) findOrigins(ctx context.Context, local *inventory, changes []*packPlan) (origins, error) {
	found := origins{dropped: slices.Clone(local.dropped), unrelated: slices.Clone(local.others)}
	for _, l := range local.sources() {
		// An update that was interrupted may have left its own old patch.
		if l.patchIgnored == gamepak.PatchStale && u.state.Pending == nil {
			found.foreignPatches = append(found.foreignPatches, l)
		}
	}
	var unknown []*localPack
	for _, p := range changes {
		owned := slices.ContainsFunc(u.state.Owned,
			func(name string) bool { return u.folder.isSamePack(name, p.pack.Name) })
		if p.old.condition != absent && p.download.method != Delta && !isDamagedRelease(p, owned) {
			unknown = append(unknown, p.old)
		}
	}
	for _, l := range local.dropped {
		if l.condition != damaged {
			unknown = append(unknown, l)
		}
	}
	// search takes the packs that m knows off both lists, and reports whether none is left.
	search := func(m *manifest.Manifest) bool {
		unknown = slices.DeleteFunc(unknown, func(l *localPack) bool { return namesContent(m, l) })
		found.unrelated = slices.DeleteFunc(found.unrelated, func(l *localPack) bool {
			released := namesPack(m, l)
			if released {
				found.dropped = append(found.dropped, l)
			}
			return released
		})
		return len(unknown)+len(found.unrelated) == 0
	}
	if slices.ContainsFunc(append(u.state.releases(), u.release), search) {
		return found, nil
	}
	oldest, err := u.host.searchHistory(ctx, u.release, search)
	if err != nil {
		return origins{}, err
	}
	// Other channels start as copies, so their history lacks the packs of earlier installers.
	wholeHistory := oldest.Sequence == 1 && oldest.Channel == manifest.DefaultChannel
	if wholeHistory && u.state.Installed == nil && !u.options.Repair {
		if err := u.refuseLaterPacks(ctx, unknown); err != nil {
			return origins{}, err
		}
	}
	found.playerMade = slices.DeleteFunc(unknown, func(l *localPack) bool { return l.writableSize == 0 })
	return found, nil
}

// namesContent reports whether m holds or has dropped a pack with l's content.
func namesContent(m *manifest.Manifest, l *localPack) bool {
	return slices.ContainsFunc(slices.Concat(m.Packs, m.Dropped), func(p manifest.Pack) bool { return p.ID == l.id })
}

// namesPack reports whether m holds or has dropped a pack with l's content and name.
func namesPack(m *manifest.Manifest, l *localPack) bool {
	return slices.ContainsFunc(slices.Concat(m.Packs, m.Dropped),
		func(p manifest.Pack) bool { return p.ID == l.id && p.Name == l.name })
}

// isDamagedRelease reports whether the old pack is a damaged copy of a released
// one: an update put it there, or what can be read of it matches the new version.
func isDamagedRelease(p *packPlan, owned bool) bool {
	if p.old.condition != damaged {
		return false
	}
	if owned || p.download.method == Blocks {
		return true
	}
	unreleased := p.old.keysByContent()
	for _, e := range p.download.target {
		delete(unreleased, e.Content)
	}
	return len(p.old.listing) > 0 && len(unreleased) == 0
}

// refuseLaterPacks is given packs that no release up to u's has had. If the host
// has published one all the same, the manifest is older than the install.
func (u updater) refuseLaterPacks(ctx context.Context, packs []*localPack) error {
	for _, l := range packs {
		if l.condition != sound || l.patchSize > 0 {
			continue
		}
		file, err := u.folder.hashFile(ctx, u.folder.baseFile(l.pair.Base))
		if err != nil {
			return err
		}
		if published, err := u.host.has(ctx, file); err != nil {
			return err
		} else if published {
			return fmt.Errorf("%w: %s is from a later release than %s %d, or from another channel; "+
				"a cache may be stale, so try again later, or repair the folder to go back",
				ErrOutdated, l.pair.Base, u.release.Channel, u.release.Sequence)
		}
	}
	return nil
}
