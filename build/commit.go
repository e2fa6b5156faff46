package build

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/pack"
)

// No system renames several files at once, so a commit keeps weaker rules: each
// pack is whole and in place at every moment, and an unfinished commit can be undone.
//
//  1. Each new pack is durable under a hidden name beside its place.
//  2. Each old pack gets a second, hidden name.
//  3. The journal lists the files that are about to change.
//  4. The patches of the old packs are moved aside.
//  5. Each new pack is renamed over the old one.
//  6. The journal is removed, which commits, and then the old files.
//
// While there is a journal, rollBack restores the old files: at once after an
// error, and at the start of the next build after a crash.

const (
	stagedSuffix = ".new"
	asideSuffix  = ".old"
)

// hidden returns the name under which the file at path is staged or set aside.
func hidden(path, suffix string) string {
	dir, name := filepath.Split(path)
	return dir + "." + name + suffix
}

// companions returns the files that go with the pack at path, and are retired when it is replaced.
func companions(path string) []string {
	if !fores.IsBase(path) {
		return nil
	}
	return []string{fores.PatchOf(path), path + fores.BackupSuffix}
}

// A journal is the record of a commit in progress.
type journal struct {
	fsys disk.FS
	root string // the real path of the build file's folder
}

// A move is a file that a commit replaces, adds or retires.
type move struct {
	Path    string // from the root, so that a project can be moved
	Existed bool
	staged  bool
}

// path differs from that of an update's journal, which has the same folder if a game is installed here.
func (j journal) path() string { return filepath.Join(j.root, stateFolder, "build-journal") }

func (j journal) exists(path string) bool {
	_, err := j.fsys.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// relative returns a real path as it counts from root, if it can.
func relative(root, path string) string {
	if rel, err := filepath.Rel(root, path); err == nil {
		return rel
	}
	return path
}

// absolute undoes relative.
func absolute(root, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(root, path)
}

// commit puts the staged packs at their real paths. If it fails, either all are in place or none is.
func (j journal) commit(packs []string) error {
	var moves []move
	for _, path := range packs {
		for _, old := range companions(path) {
			if j.exists(old) {
				moves = append(moves, move{Path: relative(j.root, old), Existed: true})
			}
		}
		moves = append(moves, move{Path: relative(j.root, path), Existed: j.exists(path), staged: true})
	}
	if len(moves) == 1 { // one rename needs no journal
		if err := j.each(moves, j.moveIn); !errors.Is(err, disk.ErrInUse) {
			return err
		}
	}
	if len(moves) == 0 {
		return nil
	}
	// What an earlier commit left must not be taken for what this one has set aside.
	if err := j.each(moves, j.dropAside); err != nil {
		return err
	}
	err := j.swap(moves)
	if err != nil {
		if undoErr := j.rollBack(); undoErr != nil {
			return errors.Join(err, undoErr)
		}
	}
	_ = j.each(moves, j.dropAside) // the next build tries again
	return err
}

func (j journal) swap(moves []move) error {
	data, err := json.Marshal(moves)
	if err != nil {
		return err
	}
	if err := j.each(moves, j.keepOld); err != nil {
		return err
	}
	if err := disk.WriteFile(j.fsys, j.path(), data, 0o666); err != nil {
		return err
	}
	if err := j.each(moves, j.retire); err != nil {
		return err
	}
	if err := j.each(moves, j.replace); err != nil {
		return err
	}
	return disk.Discard(j.fsys, j.path())
}

// rollBack undoes the commit that the journal records, if there is one. It can itself be interrupted.
func (j journal) rollBack() error {
	data, err := disk.ReadFile(j.fsys, j.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var moves []move
	if err == nil {
		err = json.Unmarshal(data, &moves)
	}
	if err == nil && slices.ContainsFunc(moves, func(m move) bool { return !isPackFile(m.Path) }) {
		err = errors.New("it lists a file that is no pack")
	}
	if err == nil {
		err = j.each(moves, j.restore)
	}
	if err != nil {
		return fmt.Errorf("restoring the packs that %s lists: %w", j.path(), err)
	}
	return disk.Discard(j.fsys, j.path())
}

// tidy removes the old files of a pack that a commit set aside and did not get to delete. There must be no journal.
func (j journal) tidy(packPath string) {
	for _, path := range append(companions(packPath), packPath) {
		_ = j.dropAside(path, move{})
	}
}

// isPackFile reports whether a name is that of a pack or of one of its companions.
func isPackFile(name string) bool {
	_, err := pack.FormatFor(strings.TrimSuffix(name, fores.BackupSuffix))
	return err == nil || fores.IsPatch(name)
}

// each takes one step for every move, and then makes them all durable.
func (j journal) each(moves []move, step func(path string, m move) error) error {
	var dirs []string
	for _, m := range moves {
		path := absolute(j.root, m.Path)
		if err := step(path, m); err != nil {
			return err
		}
		dirs = append(dirs, filepath.Dir(path))
	}
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		if err := ignoreAbsence(j.fsys.SyncDir(dir)); err != nil {
			return err
		}
	}
	return nil
}

// keepOld gives a pack that will be replaced a second name: a hard link or, on a disk that has none, a copy.
func (j journal) keepOld(path string, m move) error {
	aside := hidden(path, asideSuffix)
	if !m.Existed || !m.staged || j.fsys == disk.OS && os.Link(path, aside) == nil {
		return nil
	}
	old, err := j.fsys.Open(path)
	if err != nil {
		return err
	}
	defer old.Close()
	copied, err := j.fsys.Create(aside, 0o666)
	if err != nil {
		return err
	}
	_, err = fileio.Copy(io.NewOffsetWriter(copied, 0), io.NewSectionReader(old, 0, math.MaxInt64))
	return errors.Join(err, copied.Sync(), copied.Close())
}

// retire moves aside a file that nothing replaces.
func (j journal) retire(path string, m move) error {
	if m.staged {
		return nil
	}
	return j.fsys.Rename(path, hidden(path, asideSuffix))
}

// replace is moveIn. Where a game keeps the old pack from being replaced, it may still be possible to move it aside.
func (j journal) replace(path string, m move) error {
	if err := j.moveIn(path, m); !errors.Is(err, disk.ErrInUse) {
		return err
	}
	if err := j.dropAside(path, m); err != nil {
		return err
	}
	if err := j.fsys.Rename(path, hidden(path, asideSuffix)); err != nil {
		return err
	}
	return j.moveIn(path, m)
}

func (j journal) moveIn(path string, m move) error {
	if !m.staged {
		return nil
	}
	return j.fsys.Rename(hidden(path, stagedSuffix), path)
}

func (j journal) dropAside(path string, _ move) error {
	return ignoreAbsence(j.fsys.Remove(hidden(path, asideSuffix)))
}

// restore puts back what was at path before the commit.
func (j journal) restore(path string, m move) error {
	if !m.Existed {
		return ignoreAbsence(j.fsys.Remove(path))
	}
	if _, err := j.fsys.Stat(hidden(path, stagedSuffix)); err == nil && j.exists(path) {
		return nil // it was never replaced
	}
	return ignoreAbsence(j.fsys.Rename(hidden(path, asideSuffix), path))
}

func ignoreAbsence(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
