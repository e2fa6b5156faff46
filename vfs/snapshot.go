package vfs

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/gamepak/gamepak/internal/tree/names"
)

var (
	errMounted = fmt.Errorf("it is mounted already: %w", fs.ErrExist)
	errNoLayer = fmt.Errorf("no such layer: %w", fs.ErrNotExist)
)

// snapshot is the layers of an FS at one moment. It never changes once published.
type snapshot struct {
	fold    bool
	mounts  []*mount // lowest first
	live    []*mount // those of mounts that are not in the index
	index   index
	clashes bool // some key has been both a file and a folder in the index

	removals map[string]removal // by key; nil if no layer has any
}

// key returns the form in which names are compared.
func (s *snapshot) key(name string) string {
	if s.fold {
		return names.Fold(name)
	}
	return name
}

// edit is the next snapshot while it is being made.
type edit struct {
	*snapshot
	published *index
}

func (s *snapshot) edit() edit {
	next := *s
	next.mounts = slices.Clone(s.mounts)
	return edit{&next, &s.index}
}

func (e edit) finish() *snapshot {
	e.live, e.removals = nil, e.indexRemovals()
	for _, m := range e.mounts {
		if !m.Static {
			e.live = append(e.live, m)
		}
	}
	return e.snapshot
}

func (e edit) position(name string) int {
	return slices.IndexFunc(e.mounts, func(m *mount) bool { return m.Name == name })
}

func (e edit) add(layer Layer, rank int, limit int64) error {
	if e.position(layer.Name) >= 0 {
		return errMounted
	}
	m, err := newMount(layer, rank)
	if err != nil {
		return err
	}
	if m.Static {
		if m.indexed, err = m.items(limit); err != nil {
			return err
		}
	}
	e.push(m)
	return nil
}

// push puts m on top. It must outrank the other layers.
func (e edit) push(m *mount) {
	e.mounts = append(e.mounts, m)
	for _, it := range m.indexed {
		key := e.key(it.name)
		below := e.index.get(key)
		if below != nil && below.kind != it.kind {
			e.clashes = true
		}
		e.index.set(e.published, key, newEntry(m, it.name, it.kind, below))
	}
}

// replace puts layer at position i. The index lists layers in order of rank, so those above are indexed again.
func (e edit) replace(i int, layer Layer, limit int64) error {
	if other := e.position(layer.Name); other >= 0 && other != i {
		return errMounted
	}
	lifted := slices.Clone(e.mounts[i:])
	for _, m := range slices.Backward(lifted) {
		e.remove(m.Name)
	}
	if err := e.add(layer, lifted[0].rank, limit); err != nil {
		return err
	}
	for _, m := range lifted[1:] {
		e.push(m)
	}
	return nil
}

// remove returns the layer that it took out, or nil.
func (e edit) remove(name string) *mount {
	i := e.position(name)
	if i < 0 {
		return nil
	}
	m := e.mounts[i]
	e.mounts = slices.Delete(e.mounts, i, i+1)
	for _, it := range m.indexed {
		key := e.key(it.name)
		top := e.index.get(key).without(m)
		if top != nil {
			key = e.key(top.name) // the same text, in a string that does not keep m's names in memory
		}
		e.index.set(e.published, key, top)
	}
	return m
}
