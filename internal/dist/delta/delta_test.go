package delta

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/dist/wire"
	"github.com/gamepak/gamepak/internal/testkit"
)

type tree map[string][]byte

func (t tree) listing() (l manifest.Listing) {
	for key, data := range t {
		l = append(l, manifest.Entry{Key: key, Content: manifest.RefOf(data)})
	}
	l.Sort()
	return l
}

func (t tree) sources(p *Plan) *bytes.Reader {
	var b []byte
	for _, i := range p.Sources {
		b = append(b, t[p.old[i].Key]...)
	}
	return bytes.NewReader(b)
}

func encode(old, next tree) (plan, data []byte, err error) {
	var b bytes.Buffer
	d := Diff(old.listing(), next.listing())
	err = d.WriteData(context.Background(), &b, old.sources(&d.Plan), func(key string) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(next[key])), nil
	})
	return d.Encode(), b.Bytes(), err
}

func apply(old tree, plan, data []byte) (manifest.Listing, error) {
	p, err := ParsePlan(plan, old.listing())
	if err != nil {
		return nil, err
	}
	if p.FreshSize() > 64<<20 {
		return nil, errors.New("too large for a test")
	}
	var out bytes.Buffer
	if err := p.ReadData(&out, bytes.NewReader(data), old.sources(p)); err != nil {
		return nil, err
	}
	var fresh []manifest.Ref
	for _, size := range p.Fresh {
		fresh = append(fresh, manifest.RefOf(out.Next(int(size))))
	}
	return p.Apply(fresh), nil
}

// roundTrip returns the delta's size.
func roundTrip(t interface{ Fatalf(string, ...any) }, old, next tree) int {
	plan, data, err := encode(old, next)
	if err != nil {
		t.Fatalf("encode: %v", err)
	}
	if got, err := apply(old, plan, data); err != nil || !slices.Equal(got, next.listing()) {
		t.Fatalf("apply: %v; got %v, want %v", err, got, next.listing())
	}
	return len(plan) + len(data)
}

// sprinkle changes one byte in every so many.
func sprinkle(b []byte, every int) []byte {
	b = bytes.Clone(b)
	for i := every / 2; i < len(b); i += every {
		b[i]++
	}
	return b
}

func TestADeltaCostsAboutTheEdit(t *testing.T) {
	size := 2*maxLiterals + chunk
	if testing.Short() {
		size = 2 * chunk
	}
	big, edit, zeros := testkit.Noise(1, size), testkit.Noise(2, 1000), make([]byte, size)
	for _, tt := range []struct {
		name      string
		old, next tree
		most      int
	}{
		{"rename", tree{"a": big}, tree{"b": big, "c": big}, 40},
		{"insert", tree{"a": big}, tree{"a": slices.Concat(big[:size/3], edit, big[size/3:])}, 1200},
		{"delete", tree{"a": big}, tree{"a": slices.Concat(big[:777], big[size/2:])}, 200},
		{"swap halves", tree{"a": big}, tree{"a": slices.Concat(big[size/2:], big[:size/2])}, 200},
		{"rename and edit", tree{"a.bin": big}, tree{"b.dat": slices.Concat(edit, big)}, 1200},
		{"copy and edit", tree{"a.bin": big}, tree{"a.bin": big, "b.bin": slices.Concat(big, edit)}, 1200},
		{"split", tree{"a": big}, tree{"b.x": big[:size/2], "c.y": big[size/2:]}, 200},
		{"edit among zeros", tree{"a": zeros}, tree{"a": slices.Concat(zeros[:size/2], edit, zeros[size/2:])}, 1300},
		{"sparse edits", tree{"a": big}, tree{"a": sprinkle(big, 100_000)}, 2000},
		{"dense edits over several segments", tree{"a": big}, tree{"a": sprinkle(big, 500)}, size / 50},
		{"all new", tree{}, tree{"a": big, "empty": nil}, size + 1000},
	} {
		if got := roundTrip(t, tt.old, tt.next); got > tt.most {
			t.Errorf("%s: %d bytes, want at most %d", tt.name, got, tt.most)
		}
	}
}

func TestRandomEditsRoundTrip(t *testing.T) {
	pool := testkit.Noise(3, 20_000)
	piece := rapid.Custom(func(t *rapid.T) []byte {
		from := rapid.IntRange(0, len(pool)).Draw(t, "from")
		return pool[from:rapid.IntRange(from, len(pool)).Draw(t, "to")]
	})
	content := rapid.Map(rapid.SliceOfN(piece, 0, 3), func(p [][]byte) []byte { return slices.Concat(p...) })
	trees := rapid.MapOfN(rapid.StringMatching(`[ab]/[cd]\.[xy]`), content, 0, 5)
	rapid.Check(t, func(t *rapid.T) {
		old, next := trees.Draw(t, "old"), trees.Draw(t, "next")
		if rapid.Bool().Draw(t, "keep") {
			maps.Insert(next, func(yield func(string, []byte) bool) {
				_ = yield("a/c.x", old["a/c.x"]) && yield("moved", old["b/d.y"])
			})
		}
		roundTrip(t, old, next)
	})
}

// FuzzApply takes the plan uncompressed, so that mutations reach its fields.
func FuzzApply(f *testing.F) {
	old := tree{"a": testkit.Noise(1, 3000), "b": []byte("the quick brown fox"), "c": nil}
	for _, next := range []tree{
		{"a": slices.Concat(old["a"][:2500], []byte("edit")), "d": old["b"]},
		{"b": []byte("the quick brown dog"), "e": []byte("new")},
	} {
		plan, data, err := encode(old, next)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(wire.Decompress(plan).Rest(), data)
	}
	f.Fuzz(func(t *testing.T, fields, data []byte) {
		w := wire.Writer(fields)
		listing, err := apply(old, w.Compress(), data)
		if err != nil {
			return
		}
		if _, err := manifest.ParseListing(listing.Encode()); err != nil {
			t.Errorf("an accepted delta gave a bad listing: %v", err)
		}
	})
}

func BenchmarkDelta(b *testing.B) {
	big := testkit.Noise(1, 64<<20)
	old := tree{"a": big}
	for _, every := range []int{16 << 20, 8 << 10} {
		next := tree{"a": sprinkle(big, every)}
		b.Run(fmt.Sprint("edit every ", every), func(b *testing.B) {
			b.SetBytes(int64(len(big)))
			for b.Loop() {
				b.ReportMetric(float64(roundTrip(b, old, next)), "delta-bytes")
			}
		})
	}
}
