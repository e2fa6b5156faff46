package vfs

import (
	"path"

	"github.com/gamepak/gamepak/internal/tree/removals"
)

// RemovalsName is the file at the root of a layer that lists, one a line, the files and folders which the layer takes
// away from those beneath it. It is read when the layer is mounted, and is not served itself.
const RemovalsName = removals.Name

// A removal hides a path in the layers beneath one. The zero removal hides nothing.
type removal struct {
	by     *mount
	isList bool // the path is that layer's list of removals, which is hidden in the layer too
}

func (r removal) hides(m *mount) bool {
	return r.by != nil && (m.rank < r.by.rank || r.isList && m == r.by)
}

// indexRemovals returns the highest removal of each key, or nil if no layer has a list.
func (s *snapshot) indexRemovals() (byKey map[string]removal) {
	for _, m := range s.mounts {
		if m.removes == nil {
			continue
		}
		if byKey == nil {
			byKey = map[string]removal{}
		}
		for _, name := range m.removes {
			byKey[s.key(path.Join(m.Prefix, name))] = removal{by: m}
		}
		byKey[s.key(path.Join(m.Prefix, RemovalsName))] = removal{by: m, isList: true}
	}
	return byKey
}

// removalOf returns the highest removal of a key, or of a folder that it lies in.
func (s *snapshot) removalOf(key string) (highest removal) {
	if s.removals == nil {
		return highest
	}
	for covering := range removals.Covering(key) {
		if r := s.removals[covering]; outranks(r.by, highest.by) {
			highest = r
		}
	}
	return highest
}
