package vfs

import (
	"cmp"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"sync/atomic"

	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/tree/removals"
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
	// layers share one index, so their number does not slow lookups down; any
	// other layer is searched at every lookup. Packs and an embed.FS count as static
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

// mount is a layer while it is part of an FS.
type mount struct {
	Layer
	files   fs.FS        // Layer.FS beneath its prefix
	rank    int          // higher wins
	indexed []item       // what a static layer put in the index
	removes []string     // from its list of removals; nil if it has none
	refs    atomic.Int64 // one while it is mounted, and one for each open file and read in progress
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
	m.refs.Store(1)
	var err error
	m.removes, err = removals.Read(m.FS)
	return m, err
}

// acquire keeps the layer open until release. It fails once the layer is closed.
func (m *mount) acquire() error {
	for m.Closer != nil {
		n := m.refs.Load()
		if n == 0 {
			return fs.ErrClosed
		}
		if m.refs.CompareAndSwap(n, n+1) {
			break
		}
	}
	return nil
}

func (m *mount) release() error {
	if m.Closer == nil || m.refs.Add(-1) > 0 {
		return nil
	}
	return m.Close()
}

// item is a file or folder of a layer, by the name it has in the FS.
type item struct {
	name string
	kind kind
}

// itemCost is about what the index spends on an item, besides its name.
const itemCost = 160

// items lists the whole layer. A small pack can imply a vast number of folders, so
// it gives up once an index of them would pass limit bytes.
func (m *mount) items(limit int64) ([]item, error) {
	var items []item
	room := limit
	add := func(name string, kind kind) error {
		if room -= itemCost + int64(len(name)); room < 0 {
			return packerr.Limit("it has over %d files and folders, whose index would pass the limit of %d bytes",
				len(items), limit)
		}
		items = append(items, item{name, kind})
		return nil
	}
	if p, ok := m.FS.(pack); ok {
		err := walkPack(p, m.Prefix, add)
		return items, err
	}
	err := fs.WalkDir(m.files, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return add(name, kindOf(d.IsDir()))
	})
	return items, err
}

// walkPack visits a pack's files and the folders that they imply, until visit fails.
func walkPack(p pack, prefix string, visit func(name string, kind kind) error) error {
	seen := make(map[string]bool)
	visitFolders := func(dir string) (err error) {
		for ; !seen[dir] && err == nil; dir = parent(dir) {
			seen[dir], err = true, visit(dir, folder)
		}
		return err
	}
	for name := range p.Paths() {
		if prefix != "" {
			name = path.Join(prefix, name)
		}
		if err := cmp.Or(visitFolders(parent(name)), visit(name, file)); err != nil {
			return err
		}
	}
	return visitFolders(path.Clean(prefix))
}
