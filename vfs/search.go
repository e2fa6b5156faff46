package vfs

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/tree/scan"
)

// search iterates over the layers that have an entry for one path, from the highest down. Static layers are found in
// the index. A live layer, which is any other, is read only when the iteration reaches it.
type search struct {
	*snapshot
	name      string
	indexed   *entry   // the entries of static layers not yet passed
	fileAbove *mount   // the highest static layer with a file in place of a parent folder of the path
	liveLeft  []*mount // the live layers not yet passed
	removed   removal
}

func (s *snapshot) search(name string) search {
	key := s.key(name)
	q := search{snapshot: s, name: name, indexed: s.index.get(key), liveLeft: s.live, removed: s.removalOf(key)}
	if s.clashes || len(s.live) > 0 {
		for dir := parent(key); dir != "."; dir = parent(dir) {
			if c := s.index.get(dir); c != nil && outranks(c.topFile, q.fileAbove) {
				q.fileAbove = c.topFile
			}
		}
	}
	return q
}

// outranks reports whether layer a wins over b. Every layer wins over nil.
func outranks(a, b *mount) bool { return a != nil && (b == nil || a.rank > b.rank) }

// next returns a list that starts with the entries of the next layer down, or nil.
func (q *search) next() (*entry, error) {
	static := q.indexed
	if q.fileAbove != nil && (static == nil || outranks(q.fileAbove, static.layer)) {
		static = &entry{layer: q.fileAbove, kind: belowFile}
	}
	for _, m := range slices.Backward(q.liveLeft) {
		if static != nil && outranks(static.layer, m) || q.removed.hides(m) {
			break
		}
		q.liveLeft = q.liveLeft[:len(q.liveLeft)-1]
		if c, err := q.lookUpLive(m); c != nil || err != nil {
			return c, m.wrapErr(err)
		}
	}
	if static != nil && q.removed.hides(static.layer) {
		return nil, nil
	}
	for q.indexed != nil && q.indexed.layer == static.layer {
		q.indexed = q.indexed.below
	}
	return static, nil
}

// lookUpLive returns the entries that a live layer has for the path, or nil.
func (q *search) lookUpLive(m *mount) (*entry, error) {
	info, err := fs.Stat(m.files, q.name)
	if err == nil && (!q.fold || !info.IsDir()) {
		return newEntry(m, q.name, kindOf(info.IsDir()), nil), nil
	}
	// Most lookups in a mod's folder miss, and its error says enough to spare the walk below.
	if _, isLoose := m.files.(*scan.Live); isLoose && !q.fold && !errors.Is(err, scan.ErrBelowFile) {
		return nil, ignoreNotExist(err)
	}
	// Walk down from the root, to tell whether the name is absent or one of its parents is a file.
	found := newEntry(m, ".", folder, nil)
	if q.name == "." {
		return found, nil
	}
	var fileAbove *entry
	for segment := range strings.SplitSeq(q.name, "/") {
		var children *entry
		for c := range found.spellings() {
			var err error
			if c.kind == file {
				fileAbove = &entry{layer: m, kind: belowFile}
			} else if children, err = q.match(c, segment, children); err != nil {
				return nil, err
			}
		}
		if found = children; found == nil {
			return fileAbove, nil
		}
	}
	return found, nil
}

// match adds to found what a live layer has under the name segment in dir.
func (q *search) match(dir *entry, segment string, found *entry) (*entry, error) {
	m := dir.layer
	if !q.fold {
		name := path.Join(dir.name, segment)
		info, err := fs.Stat(m.files, name)
		if err != nil {
			return found, ignoreNotExist(err)
		}
		return newEntry(m, name, kindOf(info.IsDir()), found), nil
	}
	entries, err := fs.ReadDir(m.files, dir.name)
	key := q.key(segment)
	for _, e := range entries {
		if q.key(e.Name()) == key {
			found = newEntry(m, path.Join(dir.name, e.Name()), kindOf(e.IsDir()), found)
		}
	}
	return found, ignoreNotExist(err)
}

// ignoreNotExist returns nil for an error which says that a layer has no such name, or cannot have it.
func ignoreNotExist(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) {
		return nil
	}
	return err
}

// find returns the file or folder that is visible at name.
func (s *snapshot) find(name string) (*entry, error) {
	if name == "." {
		return &entry{name: name, kind: folder}, nil
	}
	q := s.search(name)
	c, err := q.next()
	if err != nil {
		return nil, err
	}
	if c == nil || c.kind == belowFile {
		return nil, fs.ErrNotExist
	}
	return c.closest(name), nil
}
