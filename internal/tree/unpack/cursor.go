package unpack

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/gamepak/gamepak/internal/fileio"
)

// A Cursor creates files on one goroutine. It keeps the folders above the last
// file open, so files in sorted order cost one lookup each.
type Cursor struct {
	tree    *Tree
	folders []openFolder // the root first
}

type openFolder struct {
	*os.Root
	prefix string // its path with a slash, or "" for the root
}

// Cursor returns a new cursor.
func (t *Tree) Cursor() *Cursor { return &Cursor{tree: t, folders: []openFolder{{Root: t.root}}} }

// Create makes one of the files that were passed to [Begin], in its staging folder.
func (c *Cursor) Create(name string) (f *os.File, err error) {
	parent, _ := c.tree.existingParent(name)
	prefix, base := path.Split(stagingIn(parent) + "/" + name[len(parent):])
	folder, err := c.enter(prefix)
	if err == nil {
		f, err = folder.OpenFile(base, os.O_WRONLY|os.O_CREATE|os.O_EXCL|fileio.NoPoll, 0o666)
	}
	if errors.Is(err, fs.ErrExist) {
		err = errors.New("this disk takes it and another name of the pack for one file; extract them one at a time")
	}
	if err != nil {
		return nil, c.tree.explain("create", name, err)
	}
	return f, nil
}

// enter opens the folder with this prefix, and makes what is absent on the way.
func (c *Cursor) enter(prefix string) (*os.Root, error) {
	for !strings.HasPrefix(prefix, c.top().prefix) {
		c.leave()
	}
	for parent := c.top(); parent.prefix != prefix; parent = c.top() {
		base, _, _ := strings.Cut(prefix[len(parent.prefix):], "/")
		child := prefix[:len(parent.prefix)+len(base)+1]
		if err := parent.Mkdir(base, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		folder, err := parent.OpenRoot(base)
		if err != nil { // perhaps a link to elsewhere in the tree
			folder, err = c.tree.root.OpenRoot(strings.TrimSuffix(child, "/"))
		}
		if err != nil {
			return nil, err
		}
		c.folders = append(c.folders, openFolder{folder, child})
	}
	return c.top().Root, nil
}

func (c *Cursor) top() openFolder { return c.folders[len(c.folders)-1] }

func (c *Cursor) leave() {
	_ = c.top().Close() // only read from
	c.folders = c.folders[:len(c.folders)-1]
}

// Close closes the folders that the cursor holds open.
func (c *Cursor) Close() {
	for len(c.folders) > 1 {
		c.leave()
	}
}
