package gamepak

import (
	"iter"
	"slices"

	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/tree/names"
)

// CleanPath turns an engine's spelling of a path, with backslashes, "./", "//"
// or "..", into the name that [io/fs] asks for. It reports false if the path
// leads out of the root.
func CleanPath(name string) (string, bool) { return names.Clean(name) }

// keys maps what a pack's index says to the names that it serves. The engines
// take rpak and rayzr keys as they come: unsorted, repeated, or spelled like
// "scenes/../a.png".
type keys struct {
	files    listing           // by the name they are served under
	raw      listing           // entries whose key is not canonical, by that key
	spelling map[string]string // the raw key behind a served name
	unsafe   error             // why an entry is not served at all; nil if all are
}

// serve takes over entries, which are in the order of the index.
func (a *Archive) serve(entries listing) {
	// A format without raw keys has checked this itself.
	if a.rules.RawKeys && !entries.isCanonical() {
		entries = a.cleanKeys(entries)
	}
	var nesting names.Nesting
	var folders []string
	for i := range entries {
		if file, found := nesting.Next(entries[i].Path); found {
			folders = append(folders, file)
		}
	}
	if a.files = entries; len(folders) > 0 {
		a.unsafe = packerr.Damaged("%q is both a file and a folder", folders[0])
		slices.Sort(folders)
		a.files = slices.DeleteFunc(entries, func(e format.Entry) bool {
			_, found := slices.BinarySearch(folders, e.Path)
			return found
		})
	}
}

func (l listing) isCanonical() bool {
	for i := range l {
		if !names.Valid(l[i].Path) || i > 0 && l[i].Path <= l[i-1].Path {
			return false
		}
	}
	return true
}

// cleanKeys returns the entries by served name. Of several with one name, a
// canonical key wins, and then the latest.
func (k *keys) cleanKeys(entries listing) listing {
	var cleaned listing
	k.spelling = map[string]string{}
	canonical := slices.DeleteFunc(entries, func(e format.Entry) bool {
		name, inside := names.Clean(e.Path)
		switch {
		case !inside || name == ".":
			k.unsafe = packerr.Damaged("the path %q is no name inside the pack's root", e.Path)
		case name != e.Path:
			k.raw, k.spelling[name] = append(k.raw, e), e.Path
			e.Path = name
			cleaned = append(cleaned, e)
		default:
			return false
		}
		return true
	})
	k.raw = latestByPath(k.raw, entryPath)
	if len(cleaned) == 0 {
		return latestByPath(canonical, entryPath)
	}
	for i := range canonical {
		delete(k.spelling, canonical[i].Path)
	}
	return latestByPath(append(cleaned, canonical...), entryPath)
}

// byKey finds a file by its raw key, or else by its served name.
func (k *keys) byKey(key string) *format.Entry {
	if e := k.raw.find(key); e != nil {
		return e
	}
	return k.files.find(key)
}

// stored yields every entry once, with its own key as its path.
func (k *keys) stored() iter.Seq[*format.Entry] {
	return func(yield func(*format.Entry) bool) {
		for i := range k.files {
			if k.spelling[k.files[i].Path] == "" && !yield(&k.files[i]) {
				return
			}
		}
		for i := range k.raw {
			if !yield(&k.raw[i]) {
				return
			}
		}
	}
}

// Keys is for exact copies. It yields what [Archive.Entries] does, and also the
// entries that those hide because their keys clean to the same path. Canonical
// keys come first, then the others, each sorted.
func (a *Archive) Keys() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for e := range a.stored() {
			path, key := e.Path, ""
			if len(a.raw) > 0 && !names.Valid(path) {
				key = path
				path, _ = names.Clean(key)
			}
			if !yield(a.describe(e, path, key)) {
				return
			}
		}
	}
}
