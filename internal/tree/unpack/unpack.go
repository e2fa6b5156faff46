// Package unpack writes many files below one folder, all or nothing, and never
// outside it. [Begin] starts a [Tree]; each goroutine writes through a [Cursor].
package unpack

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gamepak/gamepak/internal/osfile"
	"github.com/gamepak/gamepak/internal/tree/names"
)

// A Tree is a folder being filled. A new file is written under its own name. One
// that replaces another waits under a temporary name until Commit.
type Tree struct {
	root    *os.Root
	replace bool
	outside []string // the folders that Begin made, deepest first

	mu        sync.Mutex
	made      []string          // below root; folders end in a slash
	waiting   map[string]string // the temporary name of each replacement
	committed bool
}

// Begin makes dir if it is absent, and checks that it has room for size bytes.
// Unless replace is set, an existing file is an error.
func Begin(dir string, size int64, replace bool) (*Tree, error) {
	t := &Tree{replace: replace, waiting: map[string]string{}}
	for d := filepath.Clean(dir); d != filepath.Dir(d); d = filepath.Dir(d) {
		if _, err := os.Lstat(d); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		t.outside = append(t.outside, d)
	}
	err := os.MkdirAll(dir, 0o777)
	if free, known := osfile.FreeSpace(dir); err == nil && known && free < uint64(size) {
		err = fmt.Errorf("%s has no room: the files take %d bytes, and %d are free; free some space, or extract fewer files", dir, size, free)
	}
	if err == nil {
		t.root, err = os.OpenRoot(dir)
	}
	if err != nil {
		t.removeOutside()
		return nil, err
	}
	return t, nil
}

// Commit puts the replacements in place, and keeps everything. Every cursor must be closed.
func (t *Tree) Commit() error {
	if err := t.checkClashes(); err != nil {
		return err
	}
	for name, temporary := range t.waiting {
		if err := t.root.Rename(temporary, name); err != nil {
			return t.explain("replace", name, err)
		}
	}
	t.committed = true
	return nil
}

// checkClashes finds two names that this disk takes for one, which would
// otherwise pass for a file and its replacement.
func (t *Tree) checkClashes() error {
	if len(t.waiting) == 0 {
		return nil
	}
	all := slices.DeleteFunc(slices.Clone(t.made), func(name string) bool { return strings.HasSuffix(name, "/") })
	for name := range t.waiting {
		all = append(all, name)
	}
	seen := map[string]string{}
	for _, name := range all {
		folded := names.Fold(name)
		if other, ok := seen[folded]; ok {
			a, errA := t.root.Lstat(name)
			b, errB := t.root.Lstat(other)
			if errA == nil && errB == nil && os.SameFile(a, b) {
				return fmt.Errorf("%q and %q are one file on this disk; extract them one at a time", other, name)
			}
		}
		seen[folded] = name
	}
	return nil
}

// Close removes all that was made, unless it was committed.
func (t *Tree) Close() error {
	if t.committed {
		return t.root.Close()
	}
	// In reverse order a folder comes after all that it holds.
	slices.Sort(t.made)
	cursor := t.Cursor()
	for _, name := range slices.Backward(t.made) {
		prefix, base := path.Split(strings.TrimSuffix(name, "/"))
		if folder, err := cursor.enter(prefix, false); err == nil {
			_ = folder.Remove(base) // a folder that someone else has used stays
		}
	}
	cursor.Close()
	err := t.root.Close()
	t.removeOutside()
	return err
}

func (t *Tree) removeOutside() {
	for _, dir := range t.outside {
		_ = os.Remove(dir) // as in Close
	}
}

// explain gives err the whole path in place of the part that the system saw.
func (t *Tree) explain(op, name string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: filepath.Join(t.root.Name(), name), Err: err}
}
