package manifest

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/gamepak/gamepak/internal/dist/wire"
)

// A Record lists the ways to get one version of one pack. It is an object of
// its own so that a player reads it only for a pack that has changed.
type Record struct {
	File Ref `json:"file"`
	// Blocks is the table from [HashBlocks], for a file of several blocks.
	Blocks Ref     `json:"blocks,omitzero"`
	Index  Ref     `json:"index"`
	Deltas []Delta `json:"deltas,omitempty"`
	// Stored says which entries File holds uncompressed; see [ParseStored].
	// Records from early publishers lack it.
	Stored []byte `json:"stored,omitempty"`
}

// A Delta leads from the pack whose identity is From to a record's pack.
type Delta struct {
	From Sum `json:"from"`
	Plan Ref `json:"plan"`
	// Data is absent where no content is new.
	Data Ref `json:"data,omitzero"`
}

// Size is what a player downloads to apply the delta.
func (d Delta) Size() int64 { return d.Plan.Size + d.Data.Size }

// FullSize is what a player downloads to get the pack whole.
func (r *Record) FullSize() int64 { return r.File.Size + r.Blocks.Size }

// Delta finds the delta from an identity.
func (r *Record) Delta(from Sum) (Delta, bool) {
	i := slices.IndexFunc(r.Deltas, func(d Delta) bool { return d.From == from })
	if i < 0 {
		return Delta{}, false
	}
	return r.Deltas[i], true
}

// Objects returns every object that the record names.
func (r *Record) Objects() []Ref {
	refs := []Ref{r.File, r.Blocks, r.Index}
	for _, d := range r.Deltas {
		refs = append(refs, d.Plan, d.Data)
	}
	return slices.DeleteFunc(refs, func(r Ref) bool { return r == Ref{} })
}

// Validate checks the sizes that a player would spend memory on.
func (r *Record) Validate() error {
	err := errors.Join(checkSizes(maxObjectSize, r.Objects()...), checkSizes(wire.MaxTable, r.Blocks, r.Index))
	for _, d := range r.Deltas {
		err = errors.Join(err, checkSizes(wire.MaxTable, d.Plan))
	}
	return err
}

// Encode returns the record as an object.
func (r *Record) Encode() ([]byte, error) {
	if err := r.Validate(); err != nil {
		return nil, err
	}
	return json.Marshal(r)
}

// ParseRecord reads a record.
func ParseRecord(body []byte) (*Record, error) {
	r := new(Record)
	return r, parseJSON(body, r)
}
