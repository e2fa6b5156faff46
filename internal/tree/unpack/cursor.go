package unpack

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/gamepak/gamepak/internal/osfile"
	"github.com/gamepak/gamepak/internal/tree/names"
)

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
	folder, err := c.enter(prefix, true)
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

// enter opens the folder with this prefix. If asked, it makes what is absent on the way.
func (c *Cursor) enter(prefix string, create bool) (*os.Root, error) {
	for !strings.HasPrefix(prefix, c.top().prefix) {
		c.leave()
	}
	for parent := c.top(); parent.prefix != prefix; parent = c.top() {
		base, _, _ := strings.Cut(prefix[len(parent.prefix):], "/")
		child := prefix[:len(parent.prefix)+len(base)+1]
		if create {
			if err := c.makeFolder(child, base); err != nil {
				return nil, c.tree.explain("create", child, err)
			}
		}
		folder, err := parent.OpenRoot(base)
		if err != nil { // perhaps a link to elsewhere in the tree
			folder, err = c.tree.root.OpenRoot(strings.TrimSuffix(child, "/"))
		}
		if err != nil {
			return nil, c.tree.explain("open", child, err)
		}
		c.folders = append(c.folders, openFolder{folder, child})
	}
	return c.top().Root, nil
}

// makeFolder makes base in the top folder, unless a folder is there already.
func (c *Cursor) makeFolder(prefix, base string) error {
	err := c.top().Mkdir(base, 0o777)
	if err == nil {
		c.made = append(c.made, prefix)
	}
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := c.top().Stat(base)
	if err != nil { // as in enter
		info, err = c.tree.root.Stat(strings.TrimSuffix(prefix, "/"))
	}
	if err == nil && !info.IsDir() {
		return errors.New("a file is in the way of this folder")
	}
	return err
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
