package pack

import (
	"iter"
	"slices"

	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/tree/listing"
	"github.com/gamepak/gamepak/internal/tree/names"
)

// An index maps a pack's keys to the names that it serves. A key is a path as
// the pack spells it. The engines take rpak and rayzr keys as they come:
// unsorted, repeated, or spelled like "scenes/../a.png".
type index struct {
	files    listing.Files     // by the name they are served under
	raw      listing.Files     // the entries whose key is not canonical, by that key
	rawKey   map[string]string // the key behind a served name, where they differ
	unserved error             // why some entry is not served at all, or nil
}

// newIndex takes over entries. Unless rawKeys is set, they are sorted and canonical already.
func newIndex(entries []format.Entry, rawKeys bool) index {
	x := index{files: entries}
	if rawKeys && !isCanonical(entries) {
		x.cleanKeys()
	}
	var nesting names.Nesting
	var folders []string
	for i := range x.files {
		if file, found := nesting.Next(x.files[i].Path); found {
			folders = append(folders, file)
		}
	}
	if len(folders) > 0 {
		x.unserved = packerr.Damaged("%q is both a file and a folder", folders[0])
		slices.Sort(folders)
		x.files = slices.DeleteFunc(x.files, func(e format.Entry) bool {
			_, found := slices.BinarySearch(folders, e.Path)
			return found
		})
	}
	return x
}

func isCanonical(entries []format.Entry) bool {
	for i := range entries {
		if !names.Valid(entries[i].Path) || i > 0 && entries[i].Path <= entries[i-1].Path {
			return false
		}
	}
	return true
}

// cleanKeys lists the files by served name. Of several with one name, a
// canonical key wins, and then the latest.
func (x *index) cleanKeys() {
	var cleaned listing.Files
	x.rawKey = map[string]string{}
	canonical := slices.DeleteFunc(x.files, func(e format.Entry) bool {
		name, inside := names.Clean(e.Path)
		switch {
		case !inside || name == ".":
			x.unserved = errOutsideRoot(e.Path)
		case name != e.Path:
			x.raw, x.rawKey[name] = append(x.raw, e), e.Path
			e.Path = name
			cleaned = append(cleaned, e)
		default:
			return false
		}
		return true
	})
	if len(cleaned) > 0 {
		for i := range canonical {
			delete(x.rawKey, canonical[i].Path)
		}
		canonical = append(cleaned, canonical...)
	}
	x.raw, x.files = listing.Sort(x.raw), listing.Sort(canonical)
}

func errOutsideRoot(key string) error {
	return packerr.Damaged("the path %q is no name inside the pack's root", key)
}

// byKey finds a file by its key, or else by its served name.
func (x *index) byKey(key string) *format.Entry {
	if e := x.raw.Find(key); e != nil {
		return e
	}
	return x.files.Find(key)
}

// all yields every entry once, with its key as its path.
func (x *index) all() iter.Seq[*format.Entry] {
	return func(yield func(*format.Entry) bool) {
		for i := range x.files {
			if x.rawKey[x.files[i].Path] == "" && !yield(&x.files[i]) {
				return
			}
		}
		for i := range x.raw {
			if !yield(&x.raw[i]) {
				return
			}
		}
	}
}
