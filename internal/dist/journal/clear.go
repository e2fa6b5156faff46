package journal

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/local"
	"github.com/gamepak/gamepak/internal/dist/manifest"
)

// clear removes or sets aside the old files that no new one simply replaces.
func (s *switcher) clear() error {
	emptied := map[string]bool{}
	for _, c := range s.changes {
		switch {
		case c.Old == nil || c.Keep == "" && c.New != nil && c.New.Kind != manifest.Folder:
			continue
		case c.Old.Kind == manifest.Folder:
			emptied[c.Path] = true
		default:
			for _, name := range c.oldFiles() {
				if err := s.takeAway(name, c.Keep); err != nil {
					return err
				}
			}
		}
		for dir := path.Dir(c.Path); dir != "."; dir = path.Dir(dir) {
			emptied[dir] = true
		}
		s.touch(c.Path)
	}
	// The staged tree has each empty folder of the release, so one that goes here comes back.
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(emptied))) {
		if err := s.removeIfEmpty(dir); err != nil && !errors.Is(err, disk.ErrInUse) {
			return err
		}
	}
	return s.sync()
}

// takeAway deletes a file or, if suffix is set, adds that to its name. It is no error if the file is absent.
func (s *switcher) takeAway(name, suffix string) error {
	f := s.folder
	switch {
	case !f.Has(name):
		return nil
	case suffix == "":
		if err := f.Disk.Remove(f.Path(name)); !errors.Is(err, disk.ErrInUse) {
			return err
		}
		return s.moveToStaging(name)
	case f.Has(name + suffix):
		suffix = f.KeptSuffix(name)
	}
	if err := f.Disk.Rename(f.Path(name), f.Path(name+suffix)); err != nil {
		return err
	}
	s.notes = append(s.notes, fmt.Sprintf("%s is from no known release; it is kept as %s", name, f.Path(name+suffix)))
	return nil
}

// moveToStaging frees the name of a running program, which Windows will move but not delete.
func (s *switcher) moveToStaging(name string) error {
	return s.folder.Disk.Rename(s.folder.Path(name), s.folder.Path(local.Staging+"/running-"+rand.Text()))
}

func (s *switcher) removeIfEmpty(dir string) error {
	f := s.folder
	if info, err := f.Disk.Lstat(f.Path(dir)); err != nil || !info.IsDir() {
		return nil //nolint:nilerr // there is no folder to remove
	}
	if entries, err := f.Disk.ReadDir(f.Path(dir)); err != nil || len(entries) > 0 {
		return err
	}
	return f.Disk.Remove(f.Path(dir))
}
