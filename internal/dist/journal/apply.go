package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/consistent"
	"github.com/gamepak/gamepak/internal/dist/local"
	"github.com/gamepak/gamepak/internal/fores"
	foresfmt "github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/pack"
)

// Apply makes the switch, or finishes it, after [Journal.Check] has passed. If Windows will
// not let go of a file, it fails with [disk.ErrInUse] before it changes anything.
// Once it has begun, it ignores the end of ctx. The notes are valid even with an error.
func (j *Journal) Apply(ctx context.Context, f local.Folder) (notes []string, err error) {
	s := &switcher{folder: f, changes: j.Changes, byPath: map[string]*Change{}, unsynced: map[string]bool{}}
	for i, c := range j.Changes {
		s.byPath[c.Path] = &j.Changes[i]
	}
	if !j.Begun {
		if err := cmp.Or(s.checkNotInUse(), ctx.Err()); err != nil {
			return nil, err
		}
		if err := rename(f, ready, consistent.Journal); err != nil {
			return nil, err
		}
	} else if err := f.Disk.SyncDir(f.Path(consistent.Records)); err != nil { // the run that began may not have
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	s.notes = slices.Clone(j.Notes)
	if err := s.run(ctx); err != nil {
		return s.notes, err
	}
	s.remember(j.Begun)
	return s.notes, nil
}

// A switcher carries out one journal.
type switcher struct {
	folder   local.Folder
	changes  []Change
	byPath   map[string]*Change
	unsynced map[string]bool // files and folders, by their paths on the disk
	notes    []string
}

// oldFiles returns the paths that the old version may have, in the order in which to remove them.
func (c Change) oldFiles() []string {
	if c.Old == nil {
		return nil
	}
	// In any other order, an older version of a pair would show for a moment.
	if both := local.Companions(c.Path, c.Old.Kind); both != nil {
		return []string{both[1], c.Path, both[0]}
	}
	return []string{c.Path}
}

// checkNotInUse tries each old file in the way in which the switch will need it.
func (s *switcher) checkNotInUse() error {
	f := s.folder
	for _, c := range s.changes {
		switch {
		case c.Old == nil || !c.Old.Kind.HasBytes() || c.Way == SetMode:
		case c.Way == InPlace:
			pair := f.Pair(c.Path)
			name := cmp.Or(pair.Patch, pair.Base)
			file, err := f.Disk.Edit(name)
			if errors.Is(err, disk.ErrLocked) {
				return &fs.PathError{Op: "open", Path: name, Err: disk.ErrInUse}
			} else if err != nil {
				return err
			}
			_ = file.Close() // nothing was written
		default:
			for _, name := range c.oldFiles() {
				if err := f.Disk.Rename(f.Path(name), f.Path(name)); err != nil && !local.IsAbsent(err) {
					return err
				}
			}
		}
	}
	return nil
}

func (s *switcher) run(ctx context.Context) error {
	f := s.folder
	if f.Has(clearing) {
		if err := s.clear(); err != nil {
			return err
		}
		if err := f.Disk.Remove(f.Path(clearing)); err != nil {
			return err
		}
	}
	if err := f.Disk.SyncDir(f.Path(local.Staging)); err != nil {
		return err
	}
	if err := s.install(ctx); err != nil {
		return err
	}
	if f.Has(NextState) {
		if err := f.Disk.Rename(f.Path(NextState), f.Path(consistent.State)); err != nil {
			return err
		}
	}
	if err := f.Disk.SyncDir(f.Path(consistent.Records)); err != nil {
		return err
	}
	s.refreshIndexes(ctx)
	return disk.Discard(f.Disk, f.Path(consistent.Journal))
}

// touch notes that the folders above a path may have changed, in this run or in one that was cut short.
func (s *switcher) touch(name string) {
	for name != "." {
		name = path.Dir(name)
		if s.unsynced[s.folder.Path(name)] {
			return
		}
		s.unsynced[s.folder.Path(name)] = true
	}
}

func (s *switcher) sync() error {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(s.unsynced)), func(name string) bool {
		_, err := s.folder.Disk.Stat(name)
		return local.IsAbsent(err)
	})
	clear(s.unsynced)
	return s.folder.Disk.SyncAll(names)
}

// refreshIndexes rebuilds any Resources.foindex above a .fores that has changed. A stale one only costs the game time.
func (s *switcher) refreshIndexes(ctx context.Context) {
	f, dirs := s.folder, map[string]bool{}
	for _, c := range s.changes {
		for dir := c.Path; foresfmt.IsBase(c.Path) && dir != "."; dirs[dir] = true {
			dir = path.Dir(dir)
		}
	}
	for dir := range dirs {
		library := fores.Library{Dirs: []string{f.Path(dir)}}
		library.Opener = pack.Opener{Disk: f.Disk, Limits: f.Limits, NoMmap: true}
		if f.BaseDir != "" {
			library.Dirs = []string{filepath.Join(f.BaseDir, dir), f.Path(dir)}
		}
		if err := library.RefreshIndex(ctx, f.Disk); err != nil {
			s.notes = append(s.notes, fmt.Sprintf("%s could not be refreshed: %v", fores.IndexName, err))
		}
	}
}

// remember records the new files as verified, and deletes what the update no longer needs.
// Where that fails, a later run reads the files again or deletes the rest.
func (s *switcher) remember(resumed bool) {
	f, cache := s.folder, s.folder.LoadCache()
	for _, c := range s.changes {
		switch {
		case c.Way == SetMode:
		case c.New == nil || !c.New.Kind.HasBytes() || resumed && c.New.Kind.IsPack():
			delete(cache, c.Path)
		case c.New.Kind.IsPack():
			stamp, _ := f.Stamp(c.Path, c.New.Kind)
			cache[c.Path] = local.Version{ID: c.New.ID, Stamp: stamp}
		default:
			cache[c.Path] = *c.New
		}
	}
	_ = errors.Join(disk.RemoveAll(f.Disk, f.Path(local.Staging)), f.SaveCache(cache), f.PruneListings(cache))
}
