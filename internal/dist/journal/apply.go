package journal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/consistent"
	"github.com/gamepak/gamepak/internal/dist/inplace"
	"github.com/gamepak/gamepak/internal/dist/local"
	"github.com/gamepak/gamepak/internal/dist/manifest"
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

// install puts every new version in its place.
func (s *switcher) install(ctx context.Context) error {
	if err := s.moveIn("."); err != nil {
		return err
	}
	for _, c := range s.changes {
		if c.New == nil {
			continue
		}
		if err := s.finish(ctx, c); err != nil {
			return fmt.Errorf("%s: %w", c.Path, err)
		}
		s.touch(c.Path)
	}
	return s.sync()
}

// moveIn moves the entries of a staged folder into the game's. One that the game lacks goes in a single rename.
func (s *switcher) moveIn(dir string) error {
	f := s.folder
	entries, err := f.Disk.ReadDir(f.Path(path.Join(local.Tree, dir)))
	if err != nil {
		return err
	}
	for _, e := range entries {
		name := path.Join(dir, e.Name())
		s.touch(name)
		old, err := f.Disk.Lstat(f.Path(name))
		if err == nil && old.IsDir() && e.IsDir() {
			err = s.moveIn(name)
		} else if err == nil || local.IsAbsent(err) {
			err = s.replace(name, old)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// replace moves the staged file or folder at name into its place. old is what is there, or nil.
func (s *switcher) replace(name string, old fs.FileInfo) (err error) {
	f, c := s.folder, s.byPath[name]
	move := func() error { return f.Disk.Rename(f.Path(path.Join(local.Tree, name)), f.Path(name)) }
	switch {
	case old == nil:
	case old.IsDir() || c == nil || c.Old == nil || c.Keep != "" || c.New == nil || c.New.Kind == manifest.Folder:
		if err = s.removeIfEmpty(name); err == nil {
			err = s.takeAway(name, f.KeptSuffix(name))
		}
		if err == nil { // or a power loss could leave the new file under both names
			err = f.Disk.SyncDir(filepath.Dir(f.Path(name)))
		}
	case runtime.GOOS == "windows" && isProgram(name): // trying first would wait a second for each that runs
		err = s.moveToStaging(name)
	default:
		if err = move(); !errors.Is(err, disk.ErrInUse) {
			return err
		}
		err = s.moveToStaging(name)
	}
	if err != nil {
		return err
	}
	return move()
}

func isProgram(name string) bool {
	return strings.EqualFold(path.Ext(name), ".exe") || strings.EqualFold(path.Ext(name), ".dll")
}

// finish does what moving the staged tree has left to do for a change.
func (s *switcher) finish(ctx context.Context, c Change) error {
	f := s.folder
	switch c.Way {
	case InPlace:
		return c.Flip.Flip(ctx, f.Pair(c.Path), inplace.Options{Disk: f.Disk, Limits: f.Limits})
	case SetMode:
		return s.setMode(c)
	case Linked:
		target, err := f.LinkTarget(c.Path)
		if err != nil {
			return err
		}
		if err := f.Disk.Rename(BesideTarget(target), target); err != nil && !local.IsAbsent(err) {
			return err
		}
		if err := f.Disk.SyncDir(filepath.Dir(target)); err != nil {
			return err
		}
	case Move:
	}
	companions := local.Companions(c.Path, c.New.Kind)
	if companions == nil && c.Old != nil {
		companions = local.Companions(c.Path, c.Old.Kind)
	}
	for _, name := range companions {
		if other := s.byPath[name]; other == nil || other.New == nil {
			if err := s.takeAway(name, ""); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *switcher) setMode(c Change) error {
	name := s.folder.Path(c.Path)
	info, err := s.folder.Disk.Stat(name)
	if err != nil {
		return err
	}
	perm := info.Mode().Perm() &^ 0o111
	if c.New.Kind == manifest.Executable {
		perm |= perm & 0o444 >> 2
	}
	s.unsynced[name] = true
	if err := s.folder.Disk.Chmod(name, perm); !errors.Is(err, fs.ErrPermission) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil // the disk has no such bit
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
