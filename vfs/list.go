package vfs

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/tree/listing"
)

// list merges the folder dir of each layer, down to the first in which dir, or a parent of it, is a file.
func (s *snapshot) list(dir string) ([]fs.DirEntry, error) {
	merged := mergedFolder{snapshot: s, owners: make(map[string]*mount), shown: make(map[string]bool)}
	for q, more := s.search(dir), true; more; {
		top, err := q.next()
		if err != nil {
			return nil, err
		}
		var folders []string
		for c := range top.spellings() {
			if c.kind == folder {
				folders = append(folders, c.name)
			}
		}
		slices.Sort(folders)
		for _, name := range folders {
			entries, err := fs.ReadDir(top.layer.files, name)
			if err := ignoreNotExist(err); err != nil {
				return nil, top.layer.wrapErr(err)
			}
			merged.add(top.layer, name, entries)
		}
		more = len(folders) > 0
	}
	slices.SortFunc(merged.entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return merged.entries, nil
}

// A mergedFolder collects the entries of a folder, from the highest layer down.
type mergedFolder struct {
	*snapshot
	entries []fs.DirEntry
	owners  map[string]*mount // by key
	shown   map[string]bool   // with folded names: each spelling, and each folder's key and a slash
}

func (l *mergedFolder) add(layer *mount, dir string, entries []fs.DirEntry) {
	for _, e := range entries {
		if l.removals != nil && l.removals[l.key(path.Join(dir, e.Name()))].hides(layer) {
			continue
		}
		key := l.key(e.Name())
		if owner, taken := l.owners[key]; taken && owner != layer || l.fold && l.isDuplicate(key, e) {
			continue
		}
		l.owners[key] = layer
		if e.IsDir() {
			e = listing.FolderInfo(e.Name())
		}
		l.entries = append(l.entries, e)
	}
}

// isDuplicate reports whether e is already listed, among names of one layer that fold to the same key. Files are all
// listed, since each is served by its exact spelling. Folders merge into one.
func (l *mergedFolder) isDuplicate(key string, e fs.DirEntry) bool {
	if l.shown[e.Name()] || e.IsDir() && l.shown[key+"/"] {
		return true
	}
	l.shown[e.Name()] = true
	if e.IsDir() {
		l.shown[key+"/"] = true
	}
	return false
}
