package manifest

import (
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/dist/wire"
	"github.com/gamepak/gamepak/internal/format"
)

// An Entry is a file in a pack, however it is stored.
type Entry struct {
	// Key is the name as the pack spells it and the engine looks it up.
	Key     string
	Content Ref
}

// A Listing is the logical content of a pack: its entries, in order of key.
type Listing []Entry

// Sort puts the entries in order.
func (l Listing) Sort() {
	slices.SortFunc(l, func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
}

// Find returns the position of a key.
func (l Listing) Find(key string) (int, bool) {
	return slices.BinarySearchFunc(l, key, func(e Entry, key string) int { return strings.Compare(e.Key, key) })
}

// ID is the pack's logical identity.
func (l Listing) ID() Sum { return sha256.Sum256(l.Encode()) }

// Encode returns the listing's one binary form.
func (l Listing) Encode() []byte {
	var w wire.Writer
	w.Len(len(l))
	for _, e := range l {
		w.Text(e.Key)
		WriteRef(&w, e.Content)
	}
	return w
}

// ParseListing reverses [Listing.Encode].
func ParseListing(b []byte) (Listing, error) {
	r := wire.NewReader(b)
	return readListing(r), r.End()
}

func readListing(r *wire.Reader) Listing {
	l := make(Listing, r.Count(2+sha256.Size))
	for i := range l {
		l[i] = Entry{r.Text(), ReadRef(r)}
		r.Require(i == 0 || l[i-1].Key < l[i].Key, "the keys are out of order")
	}
	return l
}

// WriteRef appends a size and a hash.
func WriteRef(w *wire.Writer, ref Ref) {
	w.Int(ref.Size)
	w.Raw(ref.Sum[:])
}

// ReadRef reverses [WriteRef].
func ReadRef(r *wire.Reader) Ref {
	ref := Ref{Size: r.Int()}
	r.Raw(ref.Sum[:])
	return ref
}

// An Index is a listing that also says where each entry lies in the published
// file, for a player that no delta fits.
type Index struct {
	Listing Listing
	Extents []Extent // one for each entry
}

// An Extent is an encoded payload.
type Extent struct {
	Offset, Size int64
	// Compressed means by the codec of the pack's format.
	Compressed bool
}

// Encode returns the index as an object.
func (x *Index) Encode() []byte {
	w := wire.Writer(x.Listing.Encode())
	var end int64
	for _, e := range x.Extents {
		w.Signed(e.Offset - end)
		w.Int(e.Size)
		w.Len(int(format.CodecNumber(e.Compressed)))
		end = e.Offset + e.Size
	}
	return w.Compress()
}

// ParseIndex reads the index of a file of the given size.
func ParseIndex(b []byte, fileSize int64) (*Index, error) {
	r := wire.Decompress(b)
	x := &Index{Listing: readListing(r)}
	var end int64
	for range x.Listing {
		e := Extent{end + r.Signed(), r.Int(), r.Index(2) == 1}
		end = e.Offset + e.Size
		r.Require(e.Offset >= 0 && end <= fileSize, "an entry lies outside the pack")
		x.Extents = append(x.Extents, e)
	}
	return x, r.End()
}
