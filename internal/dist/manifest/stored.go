package manifest

import "github.com/gamepak/gamepak/internal/dist/wire"

// StoredRuns says which entries of a pack are uncompressed. It holds the lengths
// of the listing's runs of compressed and of uncompressed entries in turn, as
// varints. It is empty if the release does not say.
type StoredRuns string

// Stored returns the runs of the index's uncompressed entries.
func (x *Index) Stored() StoredRuns {
	var w wire.Writer
	run, compressed := 0, true
	for _, e := range x.Extents {
		if e.Compressed != compressed {
			w.Len(run)
			run, compressed = 0, e.Compressed
		}
		run++
	}
	w.Len(run)
	return StoredRuns(w)
}

// Expand reports, for each entry of a listing of that length, whether it is
// uncompressed. It returns nil if s is empty.
func (s StoredRuns) Expand(entries int) ([]bool, error) {
	if s == "" {
		return nil, nil
	}
	r, stored := wire.NewReader([]byte(s)), make([]bool, 0, entries)
	for inStoredRun := false; len(r.Rest()) > 0; inStoredRun = !inStoredRun {
		for range r.Index(entries - len(stored) + 1) {
			stored = append(stored, inStoredRun)
		}
	}
	r.Require(len(stored) == entries, "the list of stored entries does not fit the pack")
	return stored, r.End()
}
