package manifest

import "github.com/gamepak/gamepak/internal/dist/wire"

// Stored reports, for each entry of the listing, whether it is uncompressed.
func (x *Index) Stored() []bool {
	stored := make([]bool, len(x.Extents))
	for i, e := range x.Extents {
		stored[i] = !e.Compressed
	}
	return stored
}

// EncodeStored returns the table for [Record.Stored]: the lengths of the runs
// of compressed and of stored entries, in turn.
func EncodeStored(stored []bool) []byte {
	var w wire.Writer
	run, inStoredRun := 0, false
	for _, s := range stored {
		if s != inStoredRun {
			w.Len(run)
			run, inStoredRun = 0, s
		}
		run++
	}
	w.Len(run)
	return w.Compress()
}

// ParseStored reverses [EncodeStored] for a listing of n entries. It returns
// nil if there is no table.
func ParseStored(table []byte, n int) ([]bool, error) {
	if len(table) == 0 {
		return nil, nil
	}
	r, stored := wire.Decompress(table), make([]bool, 0, n)
	for inStoredRun := false; len(r.Rest()) > 0; inStoredRun = !inStoredRun {
		for range r.Index(n - len(stored) + 1) {
			stored = append(stored, inStoredRun)
		}
	}
	r.Require(len(stored) == n, "the list of stored entries does not fit the pack")
	return stored, r.End()
}
