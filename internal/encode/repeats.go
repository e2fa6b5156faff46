package encode

import "github.com/gamepak/gamepak/internal/format"

// repeats are the sources that are known, without reading them, to have the
// content of an earlier one. A run sets them aside, so that a payload which a
// million files share is read once.
type repeats struct {
	all   []Source
	place []int // of each one's content among the distinct sources; nil if none repeats
}

// setAside returns the sources that do not repeat an earlier one.
func setAside(all []Source, store func(*Source) bool) ([]Source, repeats) {
	type key struct {
		identity any
		stored   bool // as in twinKey
	}
	places, place, count := map[key]int{}, make([]int, len(all)), 0
	for i := range all {
		if s := &all[i]; s.Identity != nil {
			k := key{s.Identity, store(s)}
			if earlier, found := places[k]; found {
				place[i] = earlier
				continue
			}
			places[k] = count
		}
		place[i] = count
		count++
	}
	if count == len(all) {
		return all, repeats{}
	}
	distinct := make([]Source, 0, count)
	for i := range all {
		if place[i] == len(distinct) {
			distinct = append(distinct, all[i])
		}
	}
	return distinct, repeats{all, place}
}

// addRepeats gives each repeat its entry, once the distinct sources have theirs.
func (r *run) addRepeats() {
	if r.repeats.place == nil {
		return
	}
	entries, distinct, size := make([]format.Entry, len(r.repeats.all)), 0, int64(0)
	for i, place := range r.repeats.place {
		entries[i] = r.Entries[place]
		if place == distinct {
			distinct++
		} else {
			entries[i].Path = r.repeats.all[i].Path
			size += entries[i].Size
		}
	}
	r.Shared += len(entries) - distinct
	r.Entries = entries
	r.Progress(size)
}
