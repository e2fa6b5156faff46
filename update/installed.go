package update

import (
	"context"
	"errors"
	"fmt"

	"github.com/gamepak/gamepak/internal/dist/old/manifest"
)

// ErrIncomplete means that a folder does not hold exactly the packs of one
// release. [Run] mends that.
var ErrIncomplete = errors.New("the folder does not hold one complete release")

// Installed returns the release that dir holds, or fails with [ErrIncomplete].
// It uses no network and writes nothing. It reads a pack only if that has changed
// since it was verified, or o.Repair is set. Of the other options it uses BaseDir,
// Progress, Disk and Limits.
func Installed(ctx context.Context, dir string, o Options) (Release, error) {
	f := newFolder(dir, o)
	s, err := f.loadState()
	if err != nil {
		return Release{}, err
	}
	owned := map[string]*localPack{}
	for _, name := range s.Owned {
		if owned[name], err = f.inspect(ctx, name, o.Repair); err != nil {
			return Release{}, err
		}
		owned[name].close()
	}
	problem := "it has never been updated"
	for _, m := range s.releases() {
		if problem = f.difference(m, owned); problem == "" {
			return describe(m), nil
		}
	}
	return Release{}, fmt.Errorf("%s: %w: %s", dir, ErrIncomplete, problem)
}

// difference describes one way in which the packs are not release m, or returns "".
func (f folder) difference(m *manifest.Manifest, owned map[string]*localPack) string {
	for _, p := range m.Packs {
		if l := owned[p.Name]; l == nil || !l.is(p.ID) {
			return fmt.Sprintf("%s is not that of release %d", p.Name, m.Sequence)
		}
	}
	for name := range owned {
		if _, wanted := m.Pack(name); !wanted && f.exists(f.packPath(name)) {
			return fmt.Sprintf("%s is no part of release %d", name, m.Sequence)
		}
	}
	return ""
}
