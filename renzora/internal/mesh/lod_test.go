package mesh

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func lods(t testing.TB, model []byte, levels int) []File {
	t.Helper()
	files, _, err := LODs(t.Context(), "models/m.glb", model, levels)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// coarsest returns level 4 and its first primitive.
func coarsest(t testing.TB, model []byte) (*fixture, object) {
	t.Helper()
	f := parse(t, lods(t, model, 4)[3].Data)
	return f, f.primitives()[0]
}

func toVec(p [3]float32) vec3 { return vec3{float64(p[0]), float64(p[1]), float64(p[2])} }

// openEdges counts the edges that have no partner running the other way.
func openEdges(corners [][3]float32) map[[2][3]float32]int {
	open := map[[2][3]float32]int{}
	for i, a := range corners {
		b := corners[i/3*3+(i+1)%3]
		if back := [2][3]float32{b, a}; open[back] > 1 {
			open[back]--
		} else if open[back] == 1 {
			delete(open, back)
		} else if a != b {
			open[[2][3]float32{a, b}]++
		}
	}
	return open
}

func TestEachLevelHalvesTrianglesAndDropsUnusedVertices(t *testing.T) {
	model := newSheet(64, hill).model()
	size, files := len(model), lods(t, model, 4)
	if len(files) != 4 {
		t.Fatalf("%d files", len(files))
	}
	for _, file := range files {
		f := parse(t, file.Data)
		p := f.primitives()[0]
		corners := f.corners(p)
		if want := 2 * 64 * 64 >> file.Level; file.Triangles != want || len(corners) != 3*want {
			t.Errorf("%s: %d triangles reported, %d held, want %d", file.Name, file.Triangles, len(corners)/3, want)
		}
		slices.Sort(corners)
		if used, held := len(slices.Compact(corners)), len(f.rows(p["attributes"].(object)["POSITION"])); used != held {
			t.Errorf("%s uses %d of its %d vertices", file.Name, used, held)
		}
		if len(file.Data) > size*6/10 {
			t.Errorf("%s has %d bytes, after %d", file.Name, len(file.Data), size)
		}
		size = len(file.Data)
	}
}

func TestShapeStaysWithinTheBoundAndBordersStayPut(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		waves, height := rapid.Float64Range(0, 12).Draw(r, "waves"), rapid.Float64Range(0, 0.2).Draw(r, "height")
		s := newSheet(rapid.IntRange(2, 14).Draw(r, "cells"), func(x, y float32) float32 {
			return float32(height * math.Sin(waves*float64(x)) * math.Cos(waves*float64(y)))
		})
		holes := rapid.SliceOfN(rapid.IntRange(0, len(s.indices)/3-4), 0, 3).Draw(r, "holes")
		for _, hole := range holes {
			s.indices = slices.Delete(s.indices, 3*hole, 3*hole+3)
		}
		for _, file := range lods(t, s.model(), 4) {
			f := parse(t, file.Data)
			corners := cornerValues[[3]float32](f, f.primitives()[0], "POSITION")
			if got, want := fmt.Sprint(openEdges(corners)), fmt.Sprint(openEdges(pick(s.positions,
				s.indices))); got != want {
				r.Fatalf("%s has the border %s, want %s", file.Name, got, want)
			}
			for _, v := range s.indices {
				if d := distanceToSurface(toVec(s.positions[v]), corners); d > errorPerLevel*float64(file.Level) {
					r.Fatalf("%s passes %.3f from vertex %d", file.Name, d, v)
				}
			}
		}
	})
}

func distanceToSurface(p vec3, corners [][3]float32) float64 {
	least := math.Inf(1)
	for t := range slices.Chunk(corners, 3) {
		normal, inside := areaNormal(toVec(t[0]), toVec(t[1]), toVec(t[2])).unit(), true
		for k := range t {
			edge, offset := toVec(t[(k+1)%3]).sub(toVec(t[k])), p.sub(toVec(t[k]))
			inside = inside && edge.cross(offset).dot(normal) > 0
			least = min(least, offset.sub(edge.scale(max(0, min(1, offset.dot(edge)/edge.dot(edge))))).length())
		}
		if inside {
			least = min(least, math.Abs(p.sub(toVec(t[0])).dot(normal)))
		}
	}
	return least
}

func TestTextureSeamsStayWhereTheyAre(t *testing.T) {
	s := newSheet(32, flat).unshared()
	uvs := perVertex(s, func(x, y float32) [2]float32 { return [2]float32{x, y} })
	for i := range uvs { // the top right quarter is an island of its own
		if first := s.positions[i/6*6]; first[0] >= 0.5 && first[1] >= 0.5 {
			uvs[i][0] += 10
		}
	}
	f := newFixture()
	p := f.sheet(s)
	p["attributes"].(object)["TEXCOORD_0"] = f.accessor(uvs, len(uvs), typeFloat32, "VEC2")
	f.mesh(p)

	f, p = coarsest(t, f.bytes())
	corners, uvs := cornerValues[[3]float32](f, p, "POSITION"), cornerValues[[2]float32](f, p, "TEXCOORD_0")
	island := 0.0
	for i := 0; i < len(corners); i += 3 {
		if in := uvs[i][0] > 5; in != (uvs[i+1][0] > 5) || in != (uvs[i+2][0] > 5) {
			t.Fatalf("a triangle spans the seam: %v", uvs[i:i+3])
		} else if in {
			island += areaNormal(toVec(corners[i]), toVec(corners[i+1]), toVec(corners[i+2])).z / 2
		}
	}
	if island != 0.25 || len(corners) > len(s.indices)/12 || len(openEdges(corners)) != 4*32 {
		t.Errorf("the island's area is %v, with %d triangles and %d open edges", island, len(corners)/3,
			len(openEdges(corners)))
	}
}

func TestFlatShadedModelsSimplify(t *testing.T) {
	s := newSheet(32, hill).unshared()
	var normals [][3]float32
	for c := range slices.Chunk(s.positions, 3) {
		n := areaNormal(toVec(c[0]), toVec(c[1]), toVec(c[2])).unit()
		normals = append(normals, slices.Repeat([][3]float32{{float32(n.x), float32(n.y), float32(n.z)}}, 3)...)
	}
	f := newFixture()
	p := f.sheet(s)
	p["attributes"].(object)["NORMAL"] = f.vectors(normals)
	f.mesh(p)
	if got := lods(t, f.bytes(), 2)[1].Triangles; got != 2*32*32/4 {
		t.Errorf("level 2 has %d triangles", got)
	}
}

func TestDetailThatOnlyAttributesShowIsKept(t *testing.T) {
	s := newSheet(32, flat)
	spot := perVertex(s, func(x, y float32) [3]float32 {
		if x == 0.25 && y == 0.5 {
			return [3]float32{1, 1, 1}
		}
		return [3]float32{}
	})
	for name, mark := range map[string]func(f *fixture, p, attributes object){
		"nothing": func(*fixture, object, object) {},
		"colour":  func(f *fixture, _, a object) { a["COLOR_0"] = f.vectors(spot) },
		"morph":   func(f *fixture, p, _ object) { p["targets"] = []any{object{"POSITION": f.vectors(spot)}} },
		"skin": func(f *fixture, _, a object) {
			var joints [][4]uint8
			for _, v := range spot {
				joints = append(joints, [4]uint8{uint8(v[0])})
			}
			a["JOINTS_0"] = f.accessor(joints, len(spot), typeUint8, "VEC4")
			a["WEIGHTS_0"] = f.accessor(slices.Repeat([][4]float32{{1}}, len(spot)), len(spot), typeFloat32, "VEC4")
		},
	} {
		f := newFixture()
		p := f.sheet(s)
		mark(f, p, p["attributes"].(object))
		f.mesh(p)
		lod := parse(t, lods(t, f.bytes(), 3)[2].Data)
		kept := slices.Contains(cornerValues[[3]float32](lod, lod.primitives()[0], "POSITION"),
			[3]float32{0.25, 0.5, 0})
		if kept != (name != "nothing") {
			t.Errorf("a point marked by %s: kept = %v", name, kept)
		}
	}
}

func TestLevelsShareOneCopyOfEmbeddedTextures(t *testing.T) {
	model := richModel(24)
	files := lods(t, model, 3)
	if len(files) != 4 || files[3].Level != 0 || string(files[3].Data) != texturePNG {
		t.Fatalf("got %d files, want three levels and the texture", len(files))
	}
	for _, file := range files[:3] {
		f := parse(t, file.Data)
		checkRestSurvives(t, parse(t, model), f)
		if uri := f.get("images", 0)["uri"]; fmt.Sprint("models/", uri) != files[3].Name ||
			bytes.Contains(file.Data, []byte(texturePNG)) {
			t.Errorf("%s has the image %v, want only a reference to %s", file.Name, f.get("images", 0), files[3].Name)
		}
		both := slices.Concat(cornerValues[[3]float32](f, f.primitives()[0], "POSITION"),
			cornerValues[[3]float32](f, f.primitives()[1], "POSITION"))
		if open := len(openEdges(both)); open != 4*24 {
			t.Errorf("%s has %d open edges: its primitives came apart", file.Name, open)
		}
	}
}

func TestOnlyTheFileNameGetsTheLevel(t *testing.T) {
	for name, want := range map[string]string{"a.glb.d/m.glb": "a.glb.d/m_lod2.glb", "m.v2.GLB": "m.v2_lod2.GLB"} {
		if got := LODName(name, 2); got != want {
			t.Errorf("LODName(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestLevelsThatTheEngineNeverLoadsAreRefused(t *testing.T) {
	for _, levels := range []int{0, 5} {
		if _, _, err := LODs(t.Context(), "m.glb", richModel(2), levels); err == nil ||
			!strings.Contains(err.Error(), "1 to 4") {
			t.Errorf("%d levels: %v", levels, err)
		}
	}
}

func TestLevelsThatSaveNothingAreLeftOutWithANote(t *testing.T) {
	tiny := sheet{
		positions: [][3]float32{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1000, 0, 0}},
		indices:   []uint32{0, 2, 1, 0, 1, 3, 1, 2, 3, 2, 0, 3},
	}
	for want, s := range map[int]sheet{0: tiny, 1: newSheet(3, flat)} {
		files, notes, err := LODs(t.Context(), "m.glb", s.model(), 3)
		if err != nil || len(files) != want || len(notes) != 1 ||
			notes[0].Where != fmt.Sprintf("LOD level %d and up", want+1) {
			t.Errorf("%d files, want %d; notes %v, error %v", len(files), want, notes, err)
		}
	}
}

// The sum changes with any change to the algorithms. It is here to show that it
// does not change with the run or the processor.
func TestOutputIsTheSameEverywhere(t *testing.T) {
	f := parse(t, optimize(t, richModel(32))) // 32 keeps the model's own arithmetic exact
	sum := sha256.New()
	sum.Write(f.bin)
	for _, file := range lods(t, richModel(32), 4) {
		sum.Write(file.Data)
	}
	if got, want := fmt.Sprintf("%.8x", sum.Sum(nil)), "818673be19e31d61"; got != want {
		t.Errorf("sum %s, want %s", got, want)
	}
}

func BenchmarkLODs(b *testing.B) {
	model := newSheet(500, hill).model()
	b.SetBytes(int64(len(model)))
	for b.Loop() {
		lods(b, model, 3)
	}
}
