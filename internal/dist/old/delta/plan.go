// Package delta describes one version of a pack in terms of another. It works
// on decoded content alone, so it does not matter how either side compressed.
//
// A delta is a [Plan] and data. The plan edits the old listing and names two
// streams: the sources, which are old contents end to end, and the fresh
// contents end to end. The data is a run of segments that make the second
// stream out of the first. Each segment is hashed in the plan, and decodes
// alone in bounded memory.
//
// A publisher calls [Diff] and then [Draft.WriteData]. A player calls
// [ParsePlan], [Plan.ReadData] and [Plan.Apply].
package delta

import (
	"crypto/sha256"
	"fmt"

	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	"github.com/gamepak/gamepak/internal/dist/wire"
)

// A Plan is the part of a delta that concerns the catalog. It holds no hash of
// any content: the player computes those, and the pack's identity checks them.
type Plan struct {
	// Sources are positions in the old listing.
	Sources []int
	// Fresh are the sizes of the contents that the old pack lacks.
	Fresh    []int64
	Segments []Segment

	old     manifest.Listing
	removed []int // rising positions in old
	changes []change
}

// A change adds or replaces an entry. Its content is a position in the old
// listing followed by the fresh contents.
type change struct {
	key     string
	content int
}

// A Segment is a separately verified part of a delta's data.
type Segment struct {
	Stored manifest.Ref
	// Size is how much of the fresh stream it makes.
	Size int64
}

// SourceSize is the length of the stream of sources.
func (p *Plan) SourceSize() (n int64) {
	for _, i := range p.Sources {
		n += p.old[i].Content.Size
	}
	return n
}

// FreshSize is the length of the stream of fresh contents.
func (p *Plan) FreshSize() (n int64) {
	for _, size := range p.Fresh {
		n += size
	}
	return n
}

// Apply returns the new listing, given what each fresh content turned out to be.
func (p *Plan) Apply(fresh []manifest.Ref) manifest.Listing {
	gone := make([]bool, len(p.old))
	for _, i := range p.removed {
		gone[i] = true
	}
	var next manifest.Listing
	for _, c := range p.changes {
		if i, ok := p.old.Find(c.key); ok {
			gone[i] = true
		}
		if c.content < len(p.old) {
			next = append(next, manifest.Entry{Key: c.key, Content: p.old[c.content].Content})
		} else {
			next = append(next, manifest.Entry{Key: c.key, Content: fresh[c.content-len(p.old)]})
		}
	}
	for i, e := range p.old {
		if !gone[i] {
			next = append(next, e)
		}
	}
	next.Sort()
	return next
}

// Encode returns the plan as an object. Like fields stand together, and
// positions are stored as steps, since that is what compresses.
func (p *Plan) Encode() []byte {
	var w wire.Writer
	contents := make([]int, len(p.changes))
	for i, c := range p.changes {
		contents[i] = c.content
	}
	writePositions(&w, p.removed)
	writePositions(&w, p.Sources)
	w.Len(len(p.Fresh))
	for _, size := range p.Fresh {
		w.Int(size)
	}
	writePositions(&w, contents)
	for _, c := range p.changes {
		w.Text(c.key)
	}
	w.Len(len(p.Segments))
	for _, s := range p.Segments {
		manifest.WriteRef(&w, s.Stored)
		w.Int(s.Size)
	}
	return w.Compress()
}

// maxStream is beyond any disk, and keeps sums of sizes from overflowing.
const maxStream = 1 << 50

// ParsePlan reads a plan that applies to the listing old.
func ParsePlan(b []byte, old manifest.Listing) (*Plan, error) {
	r := wire.Decompress(b)
	p := &Plan{old: old, removed: readPositions(r, len(old)), Sources: readPositions(r, len(old))}
	r.Require(len(p.Sources) <= len(old), "there are more sources than entries")
	var owed int64
	for range r.Count(1) {
		p.Fresh = append(p.Fresh, r.Int())
		owed += p.Fresh[len(p.Fresh)-1]
		r.Require(owed <= maxStream, "the contents are too large")
	}
	for i, content := range readPositions(r, len(old)+len(p.Fresh)) {
		p.changes = append(p.changes, change{r.Text(), content})
		r.Require(i == 0 || p.changes[i-1].key < p.changes[i].key, "the keys are out of order")
	}
	for range r.Count(2 + sha256.Size) {
		s := Segment{manifest.ReadRef(r), r.Int()}
		owed -= s.Size
		r.Require(owed >= 0 && s.Stored.Size <= maxStored, "a segment is too large")
		p.Segments = append(p.Segments, s)
	}
	r.Require(owed == 0, "the segments do not add up to the contents")
	if err := r.End(); err != nil {
		return nil, fmt.Errorf("delta plan: %w", err)
	}
	return p, nil
}

func writePositions(w *wire.Writer, positions []int) {
	w.Len(len(positions))
	last := 0
	for _, i := range positions {
		w.Signed(int64(i - last))
		last = i
	}
}

func readPositions(r *wire.Reader, limit int) []int {
	positions := make([]int, r.Count(1))
	var at int64
	for i := range positions {
		at += r.Signed()
		r.Require(at >= 0 && at < int64(limit), "a position is out of range")
		positions[i] = int(at)
	}
	return positions
}
