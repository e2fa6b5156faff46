package mesh

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gamepak/gamepak/renzora/internal/glb"
)

func optimize(t testing.TB, model []byte) []byte {
	t.Helper()
	out, notes, err := Optimize(t.Context(), model)
	if err != nil || notes != nil {
		t.Fatalf("Optimize: error %v, notes %v", err, notes)
	}
	return out
}

func checkSameTriangles(t testing.TB, before, after *fixture) {
	t.Helper()
	for i, p := range before.primitives() {
		want, got := before.triangles(p), after.triangles(after.primitives()[i])
		slices.Sort(want)
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("primitive %d: its %d triangles became %d different ones", i, len(want), len(got))
		}
	}
}

// checkRestSurvives compares all that is not geometry or an image.
func checkRestSurvives(t testing.TB, before, after *fixture) {
	t.Helper()
	rest := func(f *fixture) object {
		rest := maps.Clone(f.doc)
		for _, kind := range []string{"accessors", "bufferViews", "buffers", "meshes", "images"} {
			delete(rest, kind)
		}
		var data []any
		for _, p := range f.primitives() {
			data = append(data, p["material"], p["mode"], p["extras"], len(objects(p["targets"])))
		}
		for _, skin := range objects(f.doc["skins"]) {
			data = append(data, f.rows(skin["inverseBindMatrices"]))
		}
		for _, animation := range objects(f.doc["animations"]) {
			for _, sampler := range objects(animation["samplers"]) {
				data = append(data, strings.Join(f.rows(sampler["input"]), ""),
					strings.Join(f.rows(sampler["output"]), ""))
			}
		}
		if e, ok := f.doc["extensions"].(object); ok {
			data = append(data, f.viewBytes(e["ACME_notes"].(object)["text"]))
		}
		return object{"document": rest, "data": data}
	}
	if diff := cmp.Diff(rest(before), rest(after)); diff != "" {
		t.Error(diff)
	}
}

func (s sheet) shuffled() sheet {
	triangles := slices.Collect(slices.Chunk(s.indices, 3))
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(triangles),
		func(i, j int) { triangles[i], triangles[j] = triangles[j], triangles[i] })
	return sheet{s.positions, slices.Concat(triangles...)}
}

func TestMorphDeltasAndAllElseFollowTheirVertices(t *testing.T) {
	model := richModel(12)
	before, after := parse(t, model), parse(t, optimize(t, model))
	checkSameTriangles(t, before, after)
	checkRestSurvives(t, before, after)
	if got := after.viewBytes(after.get("images", 0)["bufferView"]); string(got) != texturePNG {
		t.Errorf("the texture became %q", got)
	}
	if got, want := after.count("accessors"), before.count("accessors"); got != want {
		t.Errorf("%d accessors became %d: shared ones were copied", want, got)
	}
	if dent := after.get("accessors",
		objects(after.primitives()[0]["targets"])[1]["POSITION"]); dent["bufferView"] != nil {
		t.Errorf("a sparse morph target became dense: %v", dent)
	}
}

func TestShuffledTrianglesGetACacheAndFetchOrder(t *testing.T) {
	model := newSheet(40, hill).shuffled().unshared().model()
	after := parse(t, optimize(t, model))
	checkSameTriangles(t, parse(t, model), after)
	if ratio := after.missRatio(16); ratio > 0.7 {
		t.Errorf("%.2f cache misses a triangle", ratio)
	}
	next := 0
	for _, v := range after.corners(after.primitives()[0]) {
		if v > next {
			t.Fatalf("vertex %d is used before vertex %d", v, next)
		}
		next = max(next, v+1)
	}
	if next != 41*41 {
		t.Errorf("%d vertices, want %d", next, 41*41)
	}
}

func TestOuterLayersAreDrawnFirst(t *testing.T) {
	var layers sheet
	for _, z := range []float32{1, 3, 2} {
		layer := newSheet(1, func(_, _ float32) float32 { return z })
		layers.positions = append(layers.positions, layer.unshared().positions...)
	}
	f := newFixture()
	f.mesh(object{"attributes": object{"POSITION": f.vectors(layers.positions)}})
	after := parse(t, optimize(t, f.bytes()))
	corners := cornerValues[[3]float32](after, after.primitives()[0], "POSITION")
	if got := [3]float32{corners[0][2], corners[6][2], corners[12][2]}; got != [3]float32{3, 2, 1} {
		t.Errorf("layers are drawn at heights %v", got)
	}
}

func TestTranslucentTrianglesKeepTheirOrder(t *testing.T) {
	for _, use := range []object{{"material": 0}, {"extensions": object{"KHR_materials_variants": object{}}}} {
		f := newFixture()
		f.add("materials", object{"alphaMode": "BLEND"})
		p := f.sheet(newSheet(8, hill).shuffled())
		maps.Copy(p, use)
		f.mesh(p)
		before, after := parse(t, f.bytes()), parse(t, optimize(t, f.bytes()))
		if !slices.Equal(before.triangles(before.primitives()[0]), after.triangles(after.primitives()[0])) {
			t.Errorf("%v: the order changed", use)
		}
	}
}

func TestIndicesWidenPastSixteenBits(t *testing.T) {
	for cells, want := range map[int]componentType{254: typeUint16, 255: typeUint32} { // 255 makes vertex 65535
		after := parse(t, optimize(t, newSheet(cells, flat).model()))
		p := after.primitives()[0]
		if got := number(after.get("accessors", p["indices"])["componentType"]); got != int(want) ||
			slices.Max(after.corners(p)) != (cells+1)*(cells+1)-1 {
			t.Errorf("%d cells: index type %d, highest index %d", cells, got, slices.Max(after.corners(p)))
		}
	}
}

func TestAccessorsThatOthersUseKeepTheirContent(t *testing.T) {
	for name, use := range map[string]func(f *fixture, positions any){
		"points":    func(f *fixture, a any) { f.mesh(object{"mode": 0, "attributes": object{"POSITION": a}}) },
		"animation": func(f *fixture, a any) { f.add("animations", object{"samplers": []any{object{"output": a}}}) },
		"extension": func(f *fixture, a any) { f.add("nodes", object{"extensions": object{"ACME_hull": []any{a}}}) },
	} {
		f := newFixture()
		p := f.sheet(newSheet(4, hill).shuffled())
		f.mesh(p)
		positions := p["attributes"].(object)["POSITION"]
		use(f, positions)
		out, _, err := Optimize(t.Context(), f.bytes())
		if err != nil {
			t.Fatal(err)
		}
		after := parse(t, out)
		if !slices.Equal(after.rows(positions), f.rows(positions)) {
			t.Errorf("%s: its accessor changed", name)
		}
		after.doc["meshes"] = after.doc["meshes"].([]any)[:1]
		f.doc["meshes"] = f.doc["meshes"].([]any)[:1]
		checkSameTriangles(t, parse(t, f.bytes()), after)
	}
}

func TestUnsafePrimitivesPassThroughWithANote(t *testing.T) {
	positions := func(f *fixture) object { return f.get("accessors", 0) }
	for want, spoil := range map[string]func(f *fixture, p object){
		"mode 1":      func(_ *fixture, p object) { p["mode"] = 1 },
		"mode 5":      func(_ *fixture, p object) { p["mode"] = 5 },
		"in buffer 1": func(f *fixture, _ object) { f.get("bufferViews", 0)["buffer"] = 1 },
		"KHR_draco": func(_ *fixture,
			p object) {
			p["extensions"] = object{"KHR_draco_mesh_compression": object{}}
		},
		"ACME_accessor": func(f *fixture,
			_ object) {
			positions(f)["extensions"] = object{"ACME_accessor": true}
		},
		"ACME_mesh": func(f *fixture,
			_ object) {
			f.get("meshes", 0)["extensions"] = object{"ACME_mesh": true}
		},
		"no positions":        func(_ *fixture, p object) { p["attributes"] = object{"NORMAL": 0} },
		"99 does not exist":   func(_ *fixture, p object) { p["indices"] = 99 },
		"does not fit":        func(f *fixture, _ object) { positions(f)["byteOffset"] = 4 },
		"past its 3 vertices": func(f *fixture, _ object) { positions(f)["count"] = 3 },
		"whole triangles":     func(f *fixture, _ object) { f.get("accessors", 1)["count"] = 4 },
		"differ in length":    func(_ *fixture, p object) { p["targets"] = []any{object{"POSITION": 1}} },
		"not unsigned":        func(_ *fixture, p object) { p["indices"] = 0 },
		"NaN":                 func(f *fixture, _ object) { copy(f.bin, "\x00\x00\xc0\x7f") },
		"far more data":       func(f *fixture, _ object) { positions(f)["count"] = uint32(1<<32 - 1) },
	} {
		t.Run(want, func(t *testing.T) {
			f := newFixture()
			f.mesh(f.sheet(newSheet(4, hill).shuffled()))
			f.mesh(f.sheet(newSheet(4, hill).shuffled()))
			spoil(f, f.primitives()[0])
			out, notes, err := Optimize(t.Context(), f.bytes())
			if err != nil || len(notes) != 1 || !strings.HasPrefix(notes[0].String(), "mesh 0, primitive 0: ") ||
				!strings.Contains(notes[0].Reason, want) {
				t.Fatalf("error %v, notes %v", err, notes)
			}
			kept := func(f *fixture) []any {
				return []any{f.get("meshes", 0), f.get("accessors", 0), f.get("accessors", 1), f.viewBytes(1)}
			}
			before, after := parse(t, f.bytes()), parse(t, out)
			if diff := cmp.Diff(kept(before), kept(after)); diff != "" {
				t.Error(diff)
			}
			if slices.Equal(after.corners(after.primitives()[1]), before.corners(before.primitives()[1])) {
				t.Error("the sound primitive beside it was not optimised")
			}
		})
	}
}

func TestModelsWithForeignBuffersPassThroughWhole(t *testing.T) {
	for want, spoil := range map[string]func(f *fixture){
		"not in a BIN chunk": func(f *fixture) { f.add("buffers", object{"uri": "a.bin"}) },
		"EXT_meshopt": func(f *fixture) {
			f.get("bufferViews",
				0)["extensions"] = object{"EXT_meshopt_compression": object{}}
		},
		"past the BIN chunk": func(f *fixture) { f.bin = f.bin[:8] },
	} {
		f := newFixture()
		f.mesh(f.sheet(newSheet(4, hill)))
		spoil(f)
		out, notes, err := Optimize(t.Context(), f.bytes())
		if err != nil || !bytes.Equal(out, f.bytes()) || len(notes) != 1 || !strings.Contains(notes[0].Reason, want) {
			t.Errorf("%s: error %v, notes %v", want, err, notes)
		}
	}
}

func TestUnparsableModelsAreErrors(t *testing.T) {
	for _, model := range [][]byte{[]byte("solid cube"), richModel(2)[:500],
		must(glb.File{JSON: []byte(`{"meshes":[`)}.Join())} {
		_, _, optimizeErr := Optimize(t.Context(), model)
		_, _, lodErr := LODs(t.Context(), "m.glb", model, 1)
		if !errors.Is(optimizeErr, glb.ErrInvalid) || !errors.Is(lodErr, glb.ErrInvalid) {
			t.Errorf("%.30q: errors %v and %v", model, optimizeErr, lodErr)
		}
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, optimizeErr := Optimize(ctx, richModel(4))
	_, _, lodErr := LODs(ctx, "m.glb", richModel(4), 1)
	if !errors.Is(optimizeErr, context.Canceled) || !errors.Is(lodErr, context.Canceled) {
		t.Errorf("errors %v and %v", optimizeErr, lodErr)
	}
}

func BenchmarkOptimize(b *testing.B) {
	model := newSheet(500, hill).shuffled().model()
	b.SetBytes(int64(len(model)))
	for b.Loop() {
		optimize(b, model)
	}
}
