package vfs

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// Override is a path at which one layer hides the files of others.
type Override struct {
	Path   string   `json:"path"`
	Winner string   `json:"winner"` // the highest layer that has the path, or a file above it
	Hidden []string `json:"hidden"` // the layers whose file is not served, highest first
	// Removed means that Winner has no such file, but lists the path among its removals.
	Removed bool `json:"removed,omitempty"`
}

// Overrides lists, sorted by path, every file that a later layer hides or removes.
func (f *FS) Overrides(ctx context.Context) ([]Override, error) {
	s := f.snapshot()
	var overrides []Override
	positions := make(map[string]int) // by key
	for _, m := range slices.Backward(s.mounts) {
		items, err := m.listAll(f.indexLimit())
		if err != nil {
			return nil, err
		}
		for _, it := range items {
			winner, removed, err := s.overriddenBy(m, it)
			if err = cmp.Or(ctx.Err(), err); err != nil {
				return nil, err
			}
			if winner == nil {
				continue
			}
			key := s.key(it.name)
			i, known := positions[key]
			if !known {
				i, positions[key] = len(overrides), len(overrides)
				overrides = append(overrides, Override{Path: it.name, Winner: winner.Name, Removed: removed})
			}
			if o := &overrides[i]; len(o.Hidden) == 0 || o.Hidden[len(o.Hidden)-1] != m.Name {
				o.Hidden = append(o.Hidden, m.Name)
			}
		}
	}
	slices.SortFunc(overrides, func(a, b Override) int { return cmp.Compare(a.Path, b.Path) })
	return overrides, nil
}

// listAll returns all that the layer has now.
func (m *mount) listAll(limit int64) ([]item, error) {
	if m.Static {
		return m.indexed, nil
	}
	if err := m.acquire(); err != nil {
		return nil, m.wrapErr(err)
	}
	items, err := m.items(limit)
	return items, errors.Join(m.wrapErr(err), m.release())
}

// overriddenBy returns the layer that hides or removes a file of m, or nil.
func (s *snapshot) overriddenBy(m *mount, it item) (winner *mount, removed bool, err error) {
	q := s.search(it.name)
	if it.kind != file || q.removed.isList {
		return nil, false, nil
	}
	top, err := q.next()
	switch {
	case err != nil:
		return nil, false, err
	case top != nil && outranks(top.layer, m):
		return top.layer, false, nil
	case q.removed.hides(m):
		return q.removed.by, true, nil
	}
	return nil, false, nil
}
