package vfs

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// search goes down through the layers that have a claim on one path. Static
// layers answer from the index, and a live one is asked only when its turn comes.
type search struct {
	*snapshot
	name    string
	indexed *claim   // the claims of static layers not yet passed
	cover   *mount   // the highest static layer with a file above the path
	unasked []*mount // live layers
}

func (s *snapshot) search(name string) search {
	key := s.key(name)
	q := search{snapshot: s, name: name, indexed: s.index.get(key), unasked: s.live}
	if s.clashes || len(s.live) > 0 {
		for dir := parent(key); dir != "."; dir = parent(dir) {
			if c := s.index.get(dir); c != nil && above(c.topFile, q.cover) {
				q.cover = c.topFile
			}
		}
	}
	return q
}

// above reports whether a outranks b. Nil is beneath every layer.
func above(a, b *mount) bool { return a != nil && (b == nil || a.rank > b.rank) }

// next returns a list that starts with the claims of the next layer down, or nil.
func (q *search) next() (*claim, error) {
	static := q.indexed
	if q.cover != nil && (static == nil || above(q.cover, static.layer)) {
		static = &claim{layer: q.cover, kind: covered}
	}
	for _, m := range slices.Backward(q.unasked) {
		if static != nil && above(static.layer, m) {
			break
		}
		q.unasked = q.unasked[:len(q.unasked)-1]
		if c, err := q.ask(m); c != nil || err != nil {
			return c, m.blame(err)
		}
	}
	for q.indexed != nil && q.indexed.layer == static.layer {
		q.indexed = q.indexed.below
	}
	return static, nil
}

// ask returns the claims of a live layer.
func (q *search) ask(m *mount) (*claim, error) {
	if info, err := fs.Stat(m.files, q.name); err == nil && (!q.fold || !info.IsDir()) {
		return newClaim(m, q.name, kindOf(info.IsDir()), nil), nil
	}
	// Going down from the root tells an absent name from one beneath a file.
	found := newClaim(m, ".", folder, nil)
	if q.name == "." {
		return found, nil
	}
	var cover *claim
	for segment := range strings.SplitSeq(q.name, "/") {
		var children *claim
		for c := range found.spellings() {
			var err error
			if c.kind == file {
				cover = &claim{layer: m, kind: covered}
			} else if children, err = q.match(c, segment, children); err != nil {
				return nil, err
			}
		}
		if found = children; found == nil {
			return cover, nil
		}
	}
	return found, nil
}

// match adds to found what a live layer has under the name segment in dir.
func (q *search) match(dir *claim, segment string, found *claim) (*claim, error) {
	m := dir.layer
	if !q.fold {
		name := path.Join(dir.name, segment)
		info, err := fs.Stat(m.files, name)
		if err != nil {
			return found, unlessAbsent(err)
		}
		return newClaim(m, name, kindOf(info.IsDir()), found), nil
	}
	entries, err := fs.ReadDir(m.files, dir.name)
	key := q.key(segment)
	for _, e := range entries {
		if q.key(e.Name()) == key {
			found = newClaim(m, path.Join(dir.name, e.Name()), kindOf(e.IsDir()), found)
		}
	}
	return found, unlessAbsent(err)
}

// unlessAbsent drops an error which says that a layer has no such name, or cannot have it.
func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) {
		return nil
	}
	return err
}

// find returns the file or folder that is visible at name.
func (s *snapshot) find(name string) (*claim, error) {
	if name == "." {
		return &claim{name: name, kind: folder}, nil
	}
	q := s.search(name)
	c, err := q.next()
	if err != nil {
		return nil, err
	}
	if c == nil || c.kind == covered {
		return nil, fs.ErrNotExist
	}
	return c.closest(name), nil
}
