package vfs

import (
	"embed"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"sync/atomic"
)

// Layer is one source of files in an [FS].
type Layer struct {
	// Name identifies the layer in errors, [FS.Which] and [FS.Unmount].
	// No two layers of an FS have the same.
	Name string
	FS   fs.FS
	// Prefix is the folder in which the layer's files appear. Empty means the root.
	Prefix string
	// Static promises that no name comes or goes while the layer is mounted. Such
	// layers share one index, so a thousand cost a lookup no more than one; any
	// other layer is asked at every lookup. Packs and an embed.FS count as static
	// without it.
	Static bool
	// Closer, if not nil, releases FS.
	Closer io.Closer
}

// Close releases a layer that was never mounted. An FS closes its own layers.
func (l Layer) Close() error {
	if l.Closer == nil {
		return nil
	}
	return l.Closer.Close()
}

// pack is a file system that can list its files faster than a walk would.
type pack interface {
	Paths() iter.Seq[string]
}

// mount is a layer's place in an FS.
type mount struct {
	Layer
	files fs.FS    // Layer.FS beneath its prefix
	rank  int      // higher wins
	keys  []string // what a static layer put in the index
	holds atomic.Int64
}

func newMount(layer Layer, rank int) (*mount, error) {
	if layer.Name == "" || layer.FS == nil {
		return nil, fmt.Errorf("a layer needs a Name and an FS: %w", fs.ErrInvalid)
	}
	m := &mount{Layer: layer, files: layer.FS, rank: rank}
	if m.Prefix != "" && m.Prefix != "." {
		if !fs.ValidPath(m.Prefix) {
			return nil, fmt.Errorf("prefix %q is not a path like mods/maps: %w", m.Prefix, fs.ErrInvalid)
		}
		m.files = prefixed{m.Prefix, m.FS}
	}
	switch m.FS.(type) {
	case pack, embed.FS:
		m.Static = true
	}
	m.holds.Store(1) // until it is unmounted
	return m, nil
}

// hold keeps the layer open until release. It fails once the layer is closed.
func (m *mount) hold() error {
	for m.Closer != nil {
		n := m.holds.Load()
		if n == 0 {
			return fs.ErrClosed
		}
		if m.holds.CompareAndSwap(n, n+1) {
			break
		}
	}
	return nil
}

func (m *mount) release() error {
	if m.Closer == nil || m.holds.Add(-1) > 0 {
		return nil
	}
	return m.Close()
}

// walk visits every file and folder of the layer, by the name it has in the FS.
func (m *mount) walk(visit func(name string, kind kind)) error {
	if p, ok := m.FS.(pack); ok {
		m.walkPack(p, visit)
		return nil
	}
	return fs.WalkDir(m.files, ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil {
			visit(name, kindOf(d.IsDir()))
		}
		return err
	})
}

func (m *mount) walkPack(p pack, visit func(name string, kind kind)) {
	seen := make(map[string]bool)
	visitFolders := func(dir string) {
		for ; !seen[dir]; dir = parent(dir) {
			seen[dir] = true
			visit(dir, folder)
		}
	}
	visitFolders(path.Clean(m.Prefix))
	for name := range p.Paths() {
		if m.Prefix != "" {
			name = path.Join(m.Prefix, name)
		}
		visitFolders(parent(name))
		visit(name, file)
	}
}
