package mesh

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/gamepak/gamepak/renzora/internal/glb"
)

// The tests build and read models with this file's code alone, so that a fault
// in the package's own reader cannot hide one in its writer.

type object = map[string]any

type fixture struct {
	doc object
	bin []byte
}

func newFixture() *fixture { return &fixture{doc: object{"asset": object{"version": "2.0"}}} }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (f *fixture) add(kind string, o object) int {
	list, _ := f.doc[kind].([]any)
	f.doc[kind] = append(list, o)
	return len(list)
}

func (f *fixture) get(kind string, index any) object {
	return f.doc[kind].([]any)[number(index)].(object)
}

func (f *fixture) count(kind string) int { return len(objects(f.doc[kind])) }

func number(v any) int {
	if x, ok := v.(float64); ok {
		return int(x)
	}
	n, _ := v.(int)
	return n
}

func objects(v any) []object {
	var out []object
	list, _ := v.([]any)
	for _, o := range list {
		out = append(out, o.(object))
	}
	return out
}

func (f *fixture) view(data any) int {
	f.bin = append(f.bin, make([]byte, -len(f.bin)&3)...)
	start := len(f.bin)
	f.bin = must(binary.Append(f.bin, binary.LittleEndian, data))
	return f.add("bufferViews", object{"buffer": 0, "byteOffset": start, "byteLength": len(f.bin) - start})
}

func (f *fixture) accessor(data any, count int, kind componentType, shape string) int {
	return f.add("accessors",
		object{"bufferView": f.view(data), "componentType": int(kind), "count": count, "type": shape})
}

func (f *fixture) indices(indices []uint32) int {
	return f.accessor(indices, len(indices), typeUint32, "SCALAR")
}

func (f *fixture) vectors(rows [][3]float32) int {
	index := f.accessor(rows, len(rows), typeFloat32, "VEC3")
	low, high := rows[0], rows[0]
	for _, row := range rows {
		for k, x := range row {
			low[k], high[k] = min(low[k], x), max(high[k], x)
		}
	}
	maps.Copy(f.get("accessors", index), object{"min": low, "max": high})
	return index
}

func (f *fixture) mesh(primitives ...any) { f.add("meshes", object{"primitives": primitives}) }

func (f *fixture) bytes() []byte {
	if f.doc["buffers"] == nil {
		f.add("buffers", object{})
	}
	f.get("buffers", 0)["byteLength"] = len(f.bin)
	return must(glb.File{JSON: must(json.Marshal(f.doc)), BIN: f.bin}.Join())
}

func parse(t testing.TB, data []byte) *fixture {
	t.Helper()
	file := must(glb.Split(data))
	f := &fixture{bin: file.BIN}
	if err := json.Unmarshal(file.JSON, &f.doc); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f *fixture) primitives() []object {
	var all []object
	for _, mesh := range objects(f.doc["meshes"]) {
		all = append(all, objects(mesh["primitives"])...)
	}
	return all
}

func (f *fixture) viewBytes(index any) []byte {
	v := f.get("bufferViews", index)
	return f.bin[number(v["byteOffset"]):][:number(v["byteLength"])]
}

// rows returns the bytes of each element of an accessor.
func (f *fixture) rows(index any) []string {
	a := f.get("accessors", index)
	sizes := map[int]int{5120: 1, 5121: 1, 5122: 2, 5123: 2, 5125: 4, 5126: 4}
	size := sizes[number(a["componentType"])] * map[any]int{"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4,
		"MAT4": 16}[a["type"]]
	read := func(from object, size, i int) string {
		if from["bufferView"] == nil {
			return string(make([]byte, size))
		}
		stride := max(size, number(f.get("bufferViews", from["bufferView"])["byteStride"]))
		return string(f.viewBytes(from["bufferView"])[number(from["byteOffset"])+i*stride:][:size])
	}
	rows := make([]string, number(a["count"]))
	for i := range rows {
		rows[i] = read(a, size, i)
	}
	if s, ok := a["sparse"].(object); ok {
		indices := s["indices"].(object)
		for i := range number(s["count"]) {
			rows[unsigned(read(indices, sizes[number(indices["componentType"])], i))] = read(s["values"].(object), size,
				i)
		}
	}
	return rows
}

func unsigned(row string) int { return int(binary.LittleEndian.Uint32([]byte(row + "\x00\x00\x00"))) }

func decode[T any](row string) (v T) {
	must(binary.Decode([]byte(row), binary.LittleEndian, &v))
	return v
}

// corners returns a primitive's indices.
func (f *fixture) corners(p object) []int {
	var corners []int
	if p["indices"] == nil {
		for i := range f.rows(p["attributes"].(object)["POSITION"]) {
			corners = append(corners, i)
		}
		return corners
	}
	for _, row := range f.rows(p["indices"]) {
		corners = append(corners, unsigned(row))
	}
	return corners
}

// cornerValues returns one attribute at each corner of a primitive.
func cornerValues[T any](f *fixture, p object, semantic string) []T {
	var values []T
	rows := f.rows(p["attributes"].(object)[semantic])
	for _, v := range f.corners(p) {
		values = append(values, decode[T](rows[v]))
	}
	return values
}

// triangles spells out every attribute and morph delta of each triangle, in drawing order.
func (f *fixture) triangles(p object) []string {
	vertices := map[int]string{}
	for n, set := range append([]object{p["attributes"].(object)}, objects(p["targets"])...) {
		for _, semantic := range slices.Sorted(maps.Keys(set)) {
			a := f.get("accessors", set[semantic])
			label := fmt.Sprint(n, semantic, a["componentType"], a["normalized"] == true)
			for v, row := range f.rows(set[semantic]) {
				vertices[v] += label + row
			}
		}
	}
	var triangles []string
	for c := range slices.Chunk(f.corners(p), 3) {
		triangles = append(triangles, vertices[c[0]]+vertices[c[1]]+vertices[c[2]])
	}
	return triangles
}

// missRatio returns the vertices transformed for each triangle, with a FIFO cache.
func (f *fixture) missRatio(cacheSize int) float64 {
	misses, corners := 0, 0
	for _, p := range f.primitives() {
		var cache []int
		for _, v := range f.corners(p) {
			if corners++; !slices.Contains(cache, v) {
				misses++
				cache = append(cache[max(0, len(cache)+1-cacheSize):], v)
			}
		}
	}
	return 3 * float64(misses) / float64(corners)
}

// A sheet is a square grid over x and y from 0 to 1, facing +z.
type sheet struct {
	positions [][3]float32
	indices   []uint32
}

func newSheet(cells int, height func(x, y float32) float32) sheet {
	var s sheet
	for row := range cells + 1 {
		for col := range cells + 1 {
			x, y := float32(col)/float32(cells), float32(row)/float32(cells)
			s.positions = append(s.positions, [3]float32{x, y, height(x, y)})
			if v, up := uint32(len(s.positions)-1), uint32(cells+1); row < cells && col < cells {
				s.indices = append(s.indices, v, v+1, v+up+1, v, v+up+1, v+up)
			}
		}
	}
	return s
}

func flat(_, _ float32) float32 { return 0 }

func hill(x, y float32) float32 { return 4 * x * (1 - x) * y * (1 - y) }

func perVertex[T any](s sheet, value func(x, y float32) T) []T {
	var values []T
	for _, p := range s.positions {
		values = append(values, value(p[0], p[1]))
	}
	return values
}

// unshared gives every corner a vertex of its own.
func (s sheet) unshared() sheet {
	out := sheet{positions: pick(s.positions, s.indices)}
	for i := range s.indices {
		out.indices = append(out.indices, uint32(i))
	}
	return out
}

func (f *fixture) sheet(s sheet) object {
	return object{"attributes": object{"POSITION": f.vectors(s.positions)}, "indices": f.indices(s.indices)}
}

func (s sheet) model() []byte {
	f := newFixture()
	f.mesh(f.sheet(s))
	return f.bytes()
}

// texturePNG is one pixel.
const texturePNG = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01\x00\x00\x00\x01\x08\x00\x00\x00\x00:~\x9bU" +
	"\x00\x00\x00\nIDATx\x9cc`\x00\x00\x00\x02\x00\x01H\xaf\xa4q\x00\x00\x00\x00IEND\xaeB`\x82"

// richModel has interleaved, shared, padded, sparse and empty accessors, morph
// targets, a skin, an animation, a texture, an unused vertex and an unknown extension.
func richModel(cells int) []byte {
	f, s := newFixture(), newSheet(cells, hill)
	s.positions = append(s.positions, [3]float32{2, 2, 2})
	type vertex struct {
		UV              [2]float32
		Colour          [3]uint8
		_               uint8
		Joints, Weights [4]uint8
	}
	interleaved := f.view(perVertex(s, func(x, y float32) vertex {
		w := uint8(min(x, 1)*253) + 1
		return vertex{UV: [2]float32{x, y}, Colour: [3]uint8{w, 7, 9}, Joints: [4]uint8{0, 1},
			Weights: [4]uint8{w, 255 - w}}
	}))
	f.get("bufferViews", interleaved)["byteStride"] = 20
	n := len(s.positions)
	field := func(offset int, kind componentType, shape string, normalized bool) int {
		return f.add("accessors", object{
			"bufferView": interleaved, "byteOffset": offset, "count": n,
			"componentType": int(kind), "type": shape, "normalized": normalized, "name": shape,
		})
	}
	attributes := object{
		"POSITION": f.vectors(s.positions), "TEXCOORD_0": field(0, typeFloat32, "VEC2", false),
		"COLOR_0":  field(8, typeUint8, "VEC3", true),
		"JOINTS_0": field(12, typeUint8, "VEC4", false), "WEIGHTS_0": field(16, typeUint8, "VEC4", true),
	}
	empty := object{"count": n, "componentType": int(typeFloat32), "type": "VEC3", "min": []int{0, 0, 0},
		"max": []int{0, 0, 0}}
	dent := maps.Clone(empty)
	maps.Copy(dent, object{"max": []float32{0, 0, 0.5}, "sparse": object{
		"count":   2,
		"indices": object{"bufferView": f.view([]uint16{1, uint16(cells + 2)}), "componentType": int(typeUint16)},
		"values":  object{"bufferView": f.view([]float32{0, 0, 0.25, 0, 0, 0.5})},
	}})
	targets := []any{
		object{"POSITION": f.vectors(perVertex(s, func(x, y float32) [3]float32 { return [3]float32{0, 0, x * y} }))},
		object{"POSITION": f.add("accessors", dent)},
		object{"POSITION": f.add("accessors", empty)},
	}
	half := len(s.indices) / 6 * 3
	f.mesh(object{"attributes": attributes, "targets": targets, "indices": f.indices(s.indices[:half]), "material": 0},
		object{"attributes": attributes, "targets": targets, "indices": f.indices(s.indices[half:]),
			"extras": object{"a": "b"}})

	f.add("images", object{"bufferView": f.view([]byte(texturePNG)), "mimeType": "image/png"})
	f.add("textures", object{"source": 0})
	f.add("materials", object{"emissiveTexture": object{"index": 0}})
	identity := [16]float32{0: 1, 5: 1, 10: 1, 15: 1}
	f.add("skins", object{"joints": []int{1, 2},
		"inverseBindMatrices": f.accessor([2][16]float32{identity, identity}, 2, typeFloat32, "MAT4")})
	f.doc["nodes"] = []any{object{"mesh": 0, "skin": 0}, object{"children": []int{2}}, object{}}
	times := f.accessor([]float32{0, 1}, 2, typeFloat32, "SCALAR")
	maps.Copy(f.get("accessors", times), object{"min": []int{0}, "max": []int{1}})
	f.add("animations", object{
		"samplers": []any{object{"input": times, "output": f.vectors([][3]float32{{}, {1, 2, 3}})}},
		"channels": []any{object{"sampler": 0, "target": object{"node": 2, "path": "translation"}}},
	})
	f.doc["extensionsUsed"] = []string{"ACME_notes"}
	f.doc["extensions"] = object{"ACME_notes": object{"text": f.view([]byte("remember me"))}}
	return f.bytes()
}
