package writer

import (
	"maps"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/encode"
	"github.com/gamepak/gamepak/internal/tree/removals"
)

// An overlay is the files that layers leave when each is laid over those before it, by served name.
type overlay map[string]*overlaid

type overlaid struct {
	layer *layer
	keys  []encode.Source // more than one if an rpak or rayzr spells the name in several ways
}

// remove takes out the files that paths cover, and returns the paths that cover none.
func (files overlay) remove(paths []string) (unmatched []string) {
	if len(paths) == 0 {
		return nil
	}
	remover := removals.NewMatcher(paths)
	maps.DeleteFunc(files, func(name string, _ *overlaid) bool { return remover.Removes(name) })
	return remover.Unmatched()
}

// add lays the files of l on top, and returns how many they replace in each earlier layer.
func (files overlay) add(l *layer) (replaced map[*layer]int) {
	replaced = map[*layer]int{}
	for _, s := range l.files {
		name := servedName(&s)
		f := files[name]
		switch {
		case name == removals.Name:
			continue
		case f == nil:
			f = &overlaid{layer: l}
			files[name] = f
		case f.layer != l:
			replaced[f.layer]++
			// The engine looks up the old spellings, so each of them gets the new content.
			f.layer = l
			for i := range f.keys {
				key := f.keys[i].Path
				f.keys[i] = s
				f.keys[i].Path = key
			}
		}
		f.keys = append(slices.DeleteFunc(f.keys, func(old encode.Source) bool { return old.Path == s.Path }), s)
	}
	return replaced
}

// wrapperFolder returns the one folder at the root of l if, without it, a file of l would replace another. Otherwise it
// returns "".
func (files overlay) wrapperFolder(l *layer) (wrapper string) {
	wouldReplace := false
	for i := range l.files {
		top, rest, _ := strings.Cut(servedName(&l.files[i]), "/")
		if i > 0 && top != wrapper {
			return ""
		}
		wrapper = top
		wouldReplace = wouldReplace || rest == removals.Name || files[rest] != nil && files[rest].layer != l
	}
	if !wouldReplace {
		return ""
	}
	return wrapper
}

// lacks returns those of paths that are not among the files.
func (files overlay) lacks(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return files[name] != nil })
}

// sources returns every key of every file.
func (files overlay) sources() []encode.Source {
	sources := make([]encode.Source, 0, len(files))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		sources = append(sources, files[name].keys...)
	}
	return sources
}
