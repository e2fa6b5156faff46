// Package unpack writes many files below one folder, all or nothing, and never
// outside it. [Begin] starts a [Tree]; each goroutine writes through a [Cursor].
//
// Files are written into hidden staging folders and renamed into place at the
// end, so a file's real name never holds part of it, even if the process is
// killed. Each existing folder that gets new children has a staging folder of
// its own. No rename then crosses a mount point, and a new subtree takes one
// rename however many files it has.
package unpack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/tree/names"
)

// A Tree is a folder being filled.
type Tree struct {
	root    *os.Root
	lock    io.Closer
	replace bool
	made    []string // the folders that Begin made for the root, deepest first

	// Folders are named by their path with a final slash, and the root by "".
	exists  map[string]bool // whether each folder looked at was there before
	staging map[string]bool // the existing folders that get new children
}

// Begin prepares to write files, which have canonical names and size bytes in
// all, below dir. It makes dir if that is absent, waits for any other writer
// there, and removes what a killed run left. It fails if the disk has no room
// or, unless replace is set, if a file exists already.
func Begin(ctx context.Context, dir string, files iter.Seq[string], size int64, replace bool) (*Tree, error) {
	t := &Tree{replace: replace, exists: map[string]bool{}, staging: map[string]bool{}}
	for d := filepath.Clean(dir); d != filepath.Dir(d); d = filepath.Dir(d) {
		if _, err := os.Lstat(d); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		t.made = append(t.made, d)
	}
	if err := t.open(ctx, dir, files, size); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t *Tree) open(ctx context.Context, dir string, files iter.Seq[string], size int64) (err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if t.root, err = os.OpenRoot(dir); err != nil {
		return err
	}
	lock, err := disk.WaitLock(ctx, disk.OS, dir)
	if err != nil {
		return err
	}
	t.lock = lock
	for name := range files {
		if err := errors.Join(t.plan(name), ctx.Err()); err != nil {
			return err
		}
	}
	if free, known := fileio.FreeSpace(dir); known && free < uint64(size) {
		return fmt.Errorf("%s has no room: the files take %d bytes, and %d are free; "+
			"free some space, or extract fewer files", dir, size, free)
	}
	return nil
}

// plan checks that nothing is in the way of a file, and empties the staging folder that it will use.
func (t *Tree) plan(name string) error {
	if problem := names.ProblemOnThisOS(name); problem != "" {
		return t.explain("create", name, errors.New(problem))
	}
	parent, next := t.existingParent(name)
	for ; next != ""; parent, next = t.existingParent(name) {
		if _, looked := t.exists[next]; looked {
			break
		}
		info, err := t.root.Stat(strings.TrimSuffix(next, "/"))
		switch {
		case err == nil && !info.IsDir():
			return t.explain("create", next, errors.New("a file is in the way of this folder"))
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return t.explain("open", next, err)
		}
		t.exists[next] = err == nil
	}
	if next == "" && len(t.made) == 0 {
		if err := t.checkTarget(name); err != nil {
			return err
		}
	}
	if t.staging[parent] {
		return nil
	}
	t.staging[parent] = true
	return t.root.RemoveAll(stagingIn(parent))
}

// existingParent returns the deepest folder above name that is known to exist,
// and the next one down, which is "" if the file lies in the former.
func (t *Tree) existingParent(name string) (parent, next string) {
	for {
		slash := strings.IndexByte(name[len(parent):], '/')
		if slash < 0 {
			return parent, ""
		}
		if next = name[:len(parent)+slash+1]; !t.exists[next] {
			return parent, next
		}
		parent = next
	}
}

// checkTarget fails if a file may not be put at name.
func (t *Tree) checkTarget(name string) error {
	switch info, err := t.root.Lstat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return t.explain("create", name, err)
	case info.IsDir():
		return t.explain("create", name, errors.New("a folder is in the way"))
	case !t.replace:
		return t.explain("create", name, fs.ErrExist)
	}
	return nil
}

// stagingIn names the staging folder of an existing folder. The depth keeps it
// apart from that of a run with another root, which holds another lock.
func stagingIn(folder string) string {
	return folder + ".gamepak-extract-" + strconv.Itoa(strings.Count(folder, "/"))
}

// Commit moves all that was written into place. Every cursor must be closed.
func (t *Tree) Commit() error {
	for folder := range t.staging {
		children, err := os.ReadDir(filepath.Join(t.root.Name(), stagingIn(folder)))
		if err != nil {
			return err
		}
		for _, child := range children {
			name := folder + child.Name()
			if err := t.checkTarget(name); err != nil { // it may have appeared since Begin
				return err
			}
			if err := t.root.Rename(stagingIn(folder)+"/"+child.Name(), name); err != nil {
				return t.explain("replace", name, err)
			}
		}
	}
	t.made = nil
	return nil
}

// Close removes all that was written and not committed.
func (t *Tree) Close() (err error) {
	for folder := range t.staging {
		err = errors.Join(err, t.root.RemoveAll(stagingIn(folder)))
	}
	if t.lock != nil {
		err = errors.Join(err, t.lock.Close())
	}
	if t.root != nil {
		err = errors.Join(err, t.root.Close())
	}
	for _, dir := range t.made {
		_ = os.Remove(dir) // a folder that someone else has used stays
	}
	return err
}

// explain puts the full path in err, in place of the relative one that the system reported.
func (t *Tree) explain(op, name string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: filepath.Join(t.root.Name(), name), Err: err}
}
