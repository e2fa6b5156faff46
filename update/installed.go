package update

import (
	"context"
	"errors"
	"fmt"

	"github.com/gamepak/gamepak/internal/dist/consistent"
	"github.com/gamepak/gamepak/internal/dist/local"
)

// Installed returns the release that dir holds, or fails with [ErrIncomplete]. It uses
// no network and writes nothing, and waits briefly for a switch that is under way. It
// reads a file only if that has changed since it was verified, or o.Repair is set.
func Installed(ctx context.Context, dir string, o Options) (Release, error) {
	u := newUpdater(dir, o)
	return u.betweenSwitches(func(s *state) (Release, error) {
		requests := map[string]local.Request{}
		for _, release := range s.selections() {
			for _, f := range release.files {
				requests[f.Path] = local.Request{Kind: f.Kind}
			}
		}
		survey, err := u.folder.Survey(ctx, requests, o.Repair)
		if err != nil {
			return Release{}, err
		}
		problem := neverUpdated
		for _, release := range s.selections() {
			if problem = u.difference(release, survey); problem == "" {
				return release.describe(), nil
			}
		}
		return Release{}, fmt.Errorf("%s: %w: %s", dir, ErrIncomplete, problem)
	})
}

// Current is like [Installed], but takes the updater's word for it and looks at none of the game's files.
func Current(dir string, o Options) (Release, error) {
	return newUpdater(dir, o).betweenSwitches(func(s *state) (Release, error) {
		switch {
		case s.pending != nil:
			return Release{}, fmt.Errorf("%s: %w: its last update did not finish", dir, ErrIncomplete)
		case s.installed == nil:
			return Release{}, fmt.Errorf("%s: %w: %s", dir, ErrIncomplete, neverUpdated)
		}
		return s.installed.describe(), nil
	})
}

const neverUpdated = "it has never been updated"

// betweenSwitches calls look with the folder's state, at a time when no updater changes either.
func (u *updater) betweenSwitches(look func(*state) (Release, error)) (Release, error) {
	open := func() (Release, error) {
		s, err := loadState(u.folder)
		if err != nil {
			return Release{}, err
		}
		return look(s)
	}
	release, err := consistent.Open(u.folder.Disk, []string{u.folder.Dir}, open, func(Release) error { return nil })
	if errors.Is(err, ErrInterrupted) {
		err = fmt.Errorf("%w: %w", ErrIncomplete, err)
	}
	return release, err
}

// difference describes one way in which the surveyed files are not those of a release, or returns "".
func (u *updater) difference(release *selection, survey *local.Survey) string {
	for _, f := range release.files {
		if found := survey.Files[f.Path]; !found.Is(local.VersionOf(f)) && !isEditedSettings(f, found) {
			return fmt.Sprintf("%s is not that of release %d", f.Path, release.manifest.Sequence)
		}
	}
	for path := range survey.Files {
		if _, wanted := release.files.Find(path); !wanted && u.folder.Has(path) {
			return fmt.Sprintf("%s is no part of release %d", path, release.manifest.Sequence)
		}
	}
	return ""
}
