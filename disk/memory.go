package disk

import (
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// NewMemory returns an empty file system that lives in memory. Its current
// directory is its root.
func NewMemory() FS {
	return &memory{root: newNode(fs.ModeDir | 0o777)}
}

type memory struct {
	mu   sync.RWMutex // guards every node and handle
	root *node
}

// A node is a file or directory, apart from its name.
type node struct {
	mode     fs.FileMode
	modTime  time.Time
	data     []byte
	children map[string]*node // nil in a file
	locked   bool
}

func newNode(mode fs.FileMode) *node {
	n := &node{mode: mode, modTime: time.Now()}
	if mode.IsDir() {
		n.children = map[string]*node{}
	}
	return n
}

// A place is a name in a directory, and the node that has it, if any.
type place struct {
	dir  *node
	name string
	node *node
}

func (m *memory) locate(path string) (place, error) {
	path = filepath.ToSlash(filepath.Clean(path[len(filepath.VolumeName(path)):]))
	at := place{name: ".", node: m.root}
	for name := range strings.SplitSeq(path, "/") {
		switch {
		case name == "" || name == ".":
		case at.node == nil || !at.node.mode.IsDir():
			return place{}, fs.ErrNotExist
		default:
			at = place{at.node, name, at.node.children[name]}
		}
	}
	return at, nil
}

// at runs do on a path's place, which may be vacant, with the tree locked.
func (m *memory) at(op, path string, do func(place) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	p, err := m.locate(path)
	if err == nil {
		err = do(p)
	}
	if err != nil {
		return &fs.PathError{Op: op, Path: path, Err: err}
	}
	return nil
}

// existing is like at, for a path that must exist.
func (m *memory) existing(op, path string, do func(place) error) error {
	return m.at(op, path, func(p place) error {
		if p.node == nil {
			return fs.ErrNotExist
		}
		return do(p)
	})
}

func (m *memory) Open(name string) (f ReadOnlyFile, err error) {
	err = m.existing("open", name, func(p place) error {
		f = &memoryFile{mu: &m.mu, node: p.node, path: name}
		return nil
	})
	return f, err
}

func (m *memory) Create(name string, perm fs.FileMode) (File, error) {
	return m.openWriter(name, perm, true)
}

func (m *memory) Edit(name string) (File, error) { return m.openWriter(name, 0o666, false) }

func (m *memory) openWriter(name string, perm fs.FileMode, exclusive bool) (f File, err error) {
	err = m.at("open", name, func(p place) error {
		switch {
		case p.node == nil:
			p.node = newNode(perm.Perm())
			p.dir.children[p.name] = p.node
		case exclusive:
			return fs.ErrExist
		case p.node.mode.IsDir():
			return errNotRegular
		}
		f, err = m.claim(p.node, name)
		return err
	})
	return f, err
}

func (m *memory) Lock(dir string) (lock io.Closer, err error) {
	err = m.existing("lock", dir, func(p place) error {
		lock, err = m.claim(p.node, dir)
		return err
	})
	return lock, err
}

func (m *memory) claim(n *node, path string) (File, error) {
	if n.locked {
		return nil, ErrLocked
	}
	n.locked = true
	return &memoryFile{mu: &m.mu, node: n, path: path, writer: true}, nil
}

func (m *memory) Stat(name string) (info fs.FileInfo, err error) {
	err = m.existing("stat", name, func(p place) error {
		info = p.node.stat(p.name)
		return nil
	})
	return info, err
}

func (m *memory) ReadDir(dir string) (list []fs.DirEntry, err error) {
	err = m.existing("readdir", dir, func(p place) error {
		if !p.node.mode.IsDir() {
			return errNotDir
		}
		for name, child := range p.node.children {
			list = append(list, fs.FileInfoToDirEntry(child.stat(name)))
		}
		return nil
	})
	slices.SortFunc(list, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return list, err
}

func (m *memory) Mkdir(dir string) error {
	return m.at("mkdir", dir, func(p place) error {
		if p.node != nil {
			return fs.ErrExist
		}
		p.dir.children[p.name] = newNode(fs.ModeDir | 0o777)
		return nil
	})
}

func (m *memory) Rename(oldName, newName string) error {
	return m.existing("rename", oldName, func(from place) error {
		to, err := m.locate(newName)
		if err != nil {
			return err
		}
		if from.node.mode.IsDir() || to.node != nil && to.node.mode.IsDir() {
			return errNotRegular
		}
		delete(from.dir.children, from.name)
		to.dir.children[to.name] = from.node
		return nil
	})
}

func (m *memory) Remove(name string) error {
	return m.existing("remove", name, func(p place) error {
		if len(p.node.children) > 0 || p.node == m.root {
			return errNotEmpty
		}
		delete(p.dir.children, p.name)
		return nil
	})
}

func (m *memory) SyncDir(dir string) error {
	return m.existing("sync", dir, func(place) error { return nil })
}
