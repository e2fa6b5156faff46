// Package unpack writes many files below one folder, all or nothing, and never
// outside it. [Begin] starts a [Tree]; each goroutine writes through a [Cursor].
package unpack

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gamepak/gamepak/internal/names"
	"github.com/gamepak/gamepak/internal/osfile"
)

// A Tree is a folder being filled. A new file is written under its own name. One
// that replaces another waits under a temporary name until Commit.
type Tree struct {
	root    *os.Root
	replace bool
	outside []string // the folders that Begin made, deepest first

	mu        sync.Mutex
	made      []string          // files and folders, below root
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
	all := slices.Clone(t.made)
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
	for _, name := range slices.Backward(t.made) {
		_ = t.root.Remove(name) // a folder that someone else has used stays
	}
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

// A Cursor creates files on one goroutine. It keeps the folders above the last
// file open, so files in sorted order cost one lookup each.
type Cursor struct {
	tree    *Tree
	folders []openFolder // the root first
	made    []string
}

type openFolder struct {
	*os.Root
	prefix string // its path with a slash, or "" for the root
}

// Cursor returns a new cursor.
func (t *Tree) Cursor() *Cursor { return &Cursor{tree: t, folders: []openFolder{{Root: t.root}}} }

// Create makes the file with a canonical name, and the folders above it.
func (c *Cursor) Create(name string) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL | osfile.NoPoll
	if problem := names.ProblemHere(name); problem != "" {
		return nil, c.tree.explain("create", name, errors.New(problem))
	}
	prefix, base := path.Split(name)
	folder, err := c.enter(prefix)
	if err != nil {
		return nil, err
	}
	made := name
	f, err := folder.OpenFile(base, flags, 0o666)
	if errors.Is(err, fs.ErrExist) {
		if info, statErr := folder.Lstat(base); statErr == nil && info.IsDir() {
			err = errors.New("a folder is in the way")
		} else if c.tree.replace {
			base = ".gamepak-" + rand.Text()
			made = prefix + base
			f, err = folder.OpenFile(base, flags, 0o666)
			c.tree.mu.Lock()
			c.tree.waiting[name] = made
			c.tree.mu.Unlock()
		}
	}
	if err != nil {
		return nil, c.tree.explain("create", name, err)
	}
	c.made = append(c.made, made)
	return f, nil
}

// enter opens the folder with this prefix, making what is absent on the way.
func (c *Cursor) enter(prefix string) (*os.Root, error) {
	for !strings.HasPrefix(prefix, c.top().prefix) {
		c.leave()
	}
	for parent := c.top(); parent.prefix != prefix; parent = c.top() {
		base, _, _ := strings.Cut(prefix[len(parent.prefix):], "/")
		name := prefix[:len(parent.prefix)+len(base)]
		if err := parent.Mkdir(base, 0o777); err == nil {
			c.made = append(c.made, name)
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, c.tree.explain("create", name, err)
		}
		folder, err := parent.OpenRoot(base)
		if err != nil { // perhaps a link to elsewhere in the tree
			folder, err = c.tree.root.OpenRoot(name)
		}
		if err != nil {
			if info, statErr := c.tree.root.Stat(name); statErr == nil && !info.IsDir() {
				err = errors.New("a file is in the way of this folder")
			}
			return nil, c.tree.explain("open", name, err)
		}
		c.folders = append(c.folders, openFolder{folder, name + "/"})
	}
	return c.top().Root, nil
}

func (c *Cursor) top() openFolder { return c.folders[len(c.folders)-1] }

func (c *Cursor) leave() {
	_ = c.top().Close() // only read from
	c.folders = c.folders[:len(c.folders)-1]
}

// Close hands what the cursor made to its tree.
func (c *Cursor) Close() {
	for len(c.folders) > 1 {
		c.leave()
	}
	c.tree.mu.Lock()
	defer c.tree.mu.Unlock()
	c.tree.made = append(c.tree.made, c.made...)
}
