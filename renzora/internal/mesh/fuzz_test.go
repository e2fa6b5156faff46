package mesh

import (
	"fmt"
	"testing"

	"github.com/gamepak/gamepak/renzora/internal/glb"
)

// FuzzModel mutates the two chunks apart, so that their lengths stay right.
func FuzzModel(f *testing.F) {
	for _, model := range [][]byte{richModel(3), newSheet(3, flat).model()} {
		file := must(glb.Split(model))
		f.Add(file.JSON, file.BIN)
	}
	f.Fuzz(func(t *testing.T, doc, bin []byte) {
		model := must(glb.File{JSON: doc, BIN: bin}.Join())
		out, _, err := Optimize(t.Context(), model)
		if err != nil {
			return
		}
		want := usable(t, model)
		files := append(lods(t, model, 2), File{Data: out, Level: 1})
		for _, file := range files {
			if file.Level > 0 && usable(t, file.Data) < want {
				t.Fatalf("%q has fewer than the model's %d usable primitives", file.Data, want)
			}
		}
	})
}

func usable(t *testing.T, data []byte) int {
	m, err := load(data)
	if err != nil {
		t.Fatal(err)
	}
	n := 0
	for _, g := range m.geometries {
		for _, list := range g.lists {
			n += len(list.users)
		}
	}
	return n
}

// FuzzTriangles joins a few points in any way at all: with fins, doubled faces and knots.
func FuzzTriangles(f *testing.F) {
	grid := newSheet(3, flat)
	var seed []byte
	for _, v := range grid.indices {
		seed = append(seed, byte(v))
	}
	f.Add(seed)
	f.Add([]byte{0, 1, 4, 0, 4, 5, 0, 5, 1, 2, 4, 1, 2, 5, 4, 2, 1, 5})
	f.Fuzz(func(t *testing.T, data []byte) {
		s := sheet{positions: grid.positions}
		for _, b := range data[:len(data)/3*3] {
			s.indices = append(s.indices, uint32(b)%uint32(len(s.positions)))
		}
		if s.indices == nil {
			return
		}
		checkSameTriangles(t, parse(t, s.model()), parse(t, optimize(t, s.model())))
		want := fmt.Sprint(openEdges(pick(s.positions, s.indices)))
		for _, file := range lods(t, s.model(), 4) {
			lod := parse(t, file.Data)
			if got := fmt.Sprint(openEdges(cornerValues[[3]float32](lod, lod.primitives()[0],
				"POSITION"))); got != want {
				t.Fatalf("%s has the border %s, want %s", file.Name, got, want)
			}
		}
	})
}
