package fores

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/packerr"
)

func sampleIndex() *Index {
	return &Index{
		Packs: []IndexedPack{{"Core", Identity{1, 2, 3}}, {"Mod", Identity{PackHash: 4}}},
		Entries: []format.Entry{
			{Path: "a", Offset: 32, Stored: 5, Size: 9, Sum: 7, Source: SourceOf(0, InPatch), Compressed: true},
			{Path: "b/c", Offset: 80, Source: SourceOf(1, InBase)},
		},
	}
}

func storedIndex(x *Index) []byte {
	body := x.Body()
	return x.File(format.Entry{Stored: int64(len(body)), Size: int64(len(body))}, body)
}

func readIndex(file []byte) (*Index, error) {
	return ReadIndex(bytes.NewReader(file), int64(len(file)), format.Limits{IndexSize: 1 << 20}.OrDefaults())
}

func TestIndexRejectsNonsense(t *testing.T) {
	if got, err := readIndex(storedIndex(sampleIndex())); !reflect.DeepEqual(got, sampleIndex()) {
		t.Fatalf("the sound index read as %+v, %v", got, err)
	}
	for name, edit := range map[string]func(*Index){
		"name leaves the folder": func(x *Index) { x.Packs[0].Name = "../Core" },
		"empty name":             func(x *Index) { x.Packs[0].Name = "" },
		"unlisted pack":          func(x *Index) { x.Entries[0].Source = SourceOf(2, InBase) },
		"unsorted":               func(x *Index) { slices.Reverse(x.Entries) },
	} {
		x := sampleIndex()
		edit(x)
		if _, err := readIndex(storedIndex(x)); !errors.Is(err, packerr.ErrDamaged) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzFoindex(f *testing.F) {
	x := sampleIndex()
	f.Add(storedIndex(x))
	packed := Format.Codec.Encode(nil, x.Body(), 6)
	f.Add(x.File(format.Entry{Stored: int64(len(packed)), Size: int64(len(x.Body())), Compressed: true}, packed))
	f.Fuzz(func(t *testing.T, file []byte) {
		if file = slices.Clone(file); len(file) >= indexHeaderSize {
			if x, err := parseIndexBody(file[indexHeaderSize:], le.Uint32(file[48:]), le.Uint32(file[44:]),
				defaultLimits); err == nil {
				le.PutUint64(file[8:], packListHash(x.Packs))
			}
			appendChecksum(file[:indexHeaderSize-8])
		}
		x, err := readIndex(file)
		if err != nil {
			if !errors.Is(err, packerr.ErrDamaged) && !errors.Is(err, packerr.ErrLimit) {
				t.Fatal(err)
			}
			return
		}
		if again, err := readIndex(storedIndex(x)); !reflect.DeepEqual(again, x) && !errors.Is(err, packerr.ErrLimit) {
			t.Fatalf("%+v was written and read back as %+v, %v", x, again, err)
		}
	})
}
