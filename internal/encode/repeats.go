package encode

import (
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/pack"
)

// repeats are the sources that are known, without reading them, to have the
// content of an earlier one. A run sets them aside, so that a payload which a
// million files share is read once.
type repeats struct {
	all       []Source
	positions []int // of each one's content among the distinct sources; nil if none repeats
}

// splitRepeats returns the sources that do not repeat an earlier one.
func splitRepeats(all []Source, store func(*Source) bool) ([]Source, repeats) {
	type key struct {
		payload pack.PayloadID
		stored  bool // as in contentKey
	}
	seen, positions, count := map[key]int{}, make([]int, len(all)), 0
	for i := range all {
		if s := &all[i]; s.IsPacked() && s.Size > pack.CheapSize {
			k := key{s.From.ID(), store(s)}
			if earlier, found := seen[k]; found {
				positions[i] = earlier
				continue
			}
			seen[k] = count
		}
		positions[i] = count
		count++
	}
	if count == len(all) {
		return all, repeats{}
	}
	distinct := make([]Source, 0, count)
	for i := range all {
		if positions[i] == len(distinct) {
			distinct = append(distinct, all[i])
		}
	}
	return distinct, repeats{all, positions}
}

// addRepeats gives each repeat its entry, once the distinct sources have theirs.
func (r *run) addRepeats() {
	if r.repeats.positions == nil {
		return
	}
	entries, distinct, size := make([]format.Entry, len(r.repeats.all)), 0, int64(0)
	for i, position := range r.repeats.positions {
		entries[i] = r.Entries[position]
		if position == distinct {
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
