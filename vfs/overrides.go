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
}

// Overrides lists, sorted by path, every file that a later layer hides.
func (f *FS) Overrides(ctx context.Context) ([]Override, error) {
	s := f.snapshot()
	var overrides []Override
	positions := make(map[string]int) // by key
	for _, m := range slices.Backward(s.mounts) {
		files, err := m.list()
		if err != nil {
			return nil, err
		}
		for _, name := range files {
			winner, err := s.hider(m, name)
			if err = cmp.Or(ctx.Err(), err); err != nil {
				return nil, err
			}
			if winner == nil {
				continue
			}
			i, known := positions[s.key(name)]
			if !known {
				i, positions[s.key(name)] = len(overrides), len(overrides)
				overrides = append(overrides, Override{Path: name, Winner: winner.Name})
			}
			overrides[i].Hidden = append(overrides[i].Hidden, m.Name)
		}
	}
	slices.SortFunc(overrides, func(a, b Override) int { return cmp.Compare(a.Path, b.Path) })
	return overrides, nil
}

// list returns the names of the layer's files.
func (m *mount) list() ([]string, error) {
	if err := m.hold(); err != nil {
		return nil, m.blame(err)
	}
	var files []string
	err := m.walk(func(name string, kind kind) {
		if kind == file {
			files = append(files, name)
		}
	})
	return files, errors.Join(m.blame(err), m.release())
}

// hider returns the layer that hides a file of m, or nil.
func (s *snapshot) hider(m *mount, name string) (*mount, error) {
	q := s.search(name)
	top, err := q.next()
	if err != nil || top == nil || !above(top.layer, m) {
		return nil, err
	}
	return top.layer, nil
}
