package build

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/pack"
)

// No system renames several files at once, so a commit keeps a weaker rule at
// every moment: an old pack and a new one are never in place together.
//
//  1. Each new pack is durable under a hidden name beside its place.
//  2. The journal lists the files that are about to change.
//  3. Every old file is moved aside.
//  4. Every new pack is moved in.
//  5. The journal is removed, which commits, and then the old files.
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

func (j journal) path() string { return filepath.Join(j.root, stateFolder, "journal") }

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
	// One rename needs no journal, and a running game never finds the pack missing. Where
	// a game keeps the pack from being replaced, it may still be possible to move it aside.
	if len(moves) == 1 {
		if err := j.each(moves, j.moveIn); !errors.Is(err, disk.ErrInUse) {
			return err
		}
	}
	if len(moves) == 0 {
		return nil
	}
	// What an earlier commit left must not be taken for what this one has moved aside.
	if err := j.each(moves, j.dropAside); err != nil {
		return err
	}
	if err := j.swap(moves); err != nil {
		return errors.Join(err, j.rollBack())
	}
	_ = j.each(moves, j.dropAside) // the next build tries again
	return nil
}

func (j journal) swap(moves []move) error {
	data, err := json.Marshal(moves)
	if err != nil {
		return err
	}
	if err := disk.WriteFile(j.fsys, j.path(), data, 0o666); err != nil {
		return err
	}
	if err := j.each(moves, j.moveAside); err != nil {
		return err
	}
	if err := j.each(moves, j.moveIn); err != nil {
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
	for _, step := range []func(string, move) error{j.removeNew, j.moveBack} {
		if err == nil {
			err = j.each(moves, step)
		}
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

func (j journal) moveAside(path string, m move) error {
	if !m.Existed {
		return nil
	}
	return j.fsys.Rename(path, hidden(path, asideSuffix))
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

func (j journal) removeNew(path string, m move) error {
	if m.Existed {
		if _, err := j.fsys.Stat(hidden(path, asideSuffix)); err != nil {
			return ignoreAbsence(err) // the old file is still in place, or back there
		}
	}
	return ignoreAbsence(j.fsys.Remove(path))
}

func (j journal) moveBack(path string, _ move) error {
	return ignoreAbsence(j.fsys.Rename(hidden(path, asideSuffix), path))
}

func ignoreAbsence(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
