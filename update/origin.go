package update

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/dist/manifest"
)

// hasVersion reports whether m holds or has dropped a pack with l's content.
func hasVersion(m *manifest.Manifest, l *local) bool {
	return slices.ContainsFunc(slices.Concat(m.Packs, m.Dropped), func(p manifest.Pack) bool { return p.ID == l.id })
}

// hasPack is hasVersion for a pack that also has l's name.
func hasPack(m *manifest.Manifest, l *local) bool {
	return slices.ContainsFunc(slices.Concat(m.Packs, m.Dropped),
		func(p manifest.Pack) bool { return p.ID == l.id && p.Name == l.name })
}

// isDamagedCopy reports whether the old pack is a released one that has come to harm.
func (j *job) isDamagedCopy() bool {
	if !j.old.unreadable {
		return false
	}
	if j.owns(j.pack.Name) || j.method == Blocks {
		return true
	}
	released := map[manifest.Ref]bool{}
	for _, e := range j.target {
		released[e.Content] = true
	}
	return len(j.old.listing) > 0 &&
		!slices.ContainsFunc(j.old.listing, func(e manifest.Entry) bool { return !released[e.Content] })
}

func (w *work) owns(name string) bool {
	return slices.ContainsFunc(w.state.Owned, func(owned string) bool { return w.isOnePack(owned, name) })
}

// identify tells the packs that came from a release from those that the player
// made, which it marks to be kept.
func (w *work) identify(ctx context.Context) error {
	var unknown []*local
	for _, j := range w.jobs {
		if (j.old.sound || j.old.damaged) && j.method != Delta && !j.isDamagedCopy() {
			unknown = append(unknown, j.old)
		}
	}
	for _, l := range w.dropped {
		if !l.unreadable {
			unknown = append(unknown, l)
		}
	}
	others := w.others
	identifyBy := func(m *manifest.Manifest) bool {
		unknown = slices.DeleteFunc(unknown, func(l *local) bool { return hasVersion(m, l) })
		others = slices.DeleteFunc(slices.Clone(others), func(l *local) bool {
			if hasPack(m, l) {
				w.dropped = append(w.dropped, l)
			}
			return hasPack(m, l)
		})
		return len(unknown)+len(others) == 0
	}
	defer func() { w.others = others }()
	if slices.ContainsFunc(append(w.state.releases(), w.release), identifyBy) {
		return nil
	}
	earlier, err := w.host.history(ctx, w.release, identifyBy)
	if err != nil {
		return err
	}
	oldest := append([]*manifest.Manifest{w.release}, earlier...)[len(earlier)]
	if w.state.Installed == nil && oldest.Sequence == 1 && oldest.Channel == manifest.DefaultChannel && !w.mayGoBack {
		if err := w.refuseNewerPacks(ctx, unknown); err != nil {
			return err
		}
	}
	for _, l := range unknown {
		l.playerMade = true
	}
	return nil
}

// refuseNewerPacks fails if the host has published one of the packs, which no
// release up to this one holds. The manifest is then older than the install.
func (w *work) refuseNewerPacks(ctx context.Context, packs []*local) error {
	for _, l := range packs {
		ref, err := w.hashFile(ctx, w.baseFile(l.pair.Base))
		if err != nil || !l.sound || l.archive.Info().Patch != nil {
			continue
		}
		if published, err := w.host.has(ctx, ref); err != nil {
			return err
		} else if published {
			return fmt.Errorf("%w: %s is from a later release than %s %d, or from another channel; "+
				"a cache may be stale, so try again later, or repair the folder to go back",
				ErrOutdated, l.pair.Base, w.release.Channel, w.release.Sequence)
		}
	}
	return nil
}

// keepPlayerMade copies aside what the player made and the update replaces or removes.
func (w *work) keepPlayerMade(ctx context.Context) error {
	for _, l := range w.locals {
		paths := w.writableFiles(l)
		if !l.playerMade || len(paths) == 0 {
			continue
		}
		ending, err := w.keep(ctx, paths)
		if err != nil {
			return err
		}
		w.notes = append(w.notes, fmt.Sprintf("%s is from no known release; it is kept as %s",
			filepath.Join(w.dir, l.name), strings.Join(paths, ending+" and ")+ending))
	}
	return nil
}
