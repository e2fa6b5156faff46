package mesh

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// document is the part of glTF 2.0 that the passes read or change.
// At every depth, Other carries the remaining members through untouched.
type document struct {
	Meshes      []gltfMesh     `json:"meshes,omitzero"`
	Materials   []material     `json:"materials,omitzero"`
	Images      []gltfImage    `json:"images,omitzero"`
	Accessors   []accessor     `json:"accessors,omitzero"`
	BufferViews []bufferView   `json:"bufferViews,omitzero"`
	Buffers     []buffer       `json:"buffers,omitzero"`
	Other       jsontext.Value `json:",embed"`
}

type extensions map[string]jsontext.Value

type gltfMesh struct {
	Name       string         `json:"name,omitzero"`
	Primitives []primitive    `json:"primitives,omitzero"`
	Extensions extensions     `json:"extensions,omitzero"`
	Other      jsontext.Value `json:",embed"`
}

type primitive struct {
	Attributes map[string]uint32   `json:"attributes,omitzero"`
	Targets    []map[string]uint32 `json:"targets,omitzero"`
	Indices    *uint32             `json:"indices,omitzero"`
	Material   *uint32             `json:"material,omitzero"`
	Mode       *uint32             `json:"mode,omitzero"`
	Extensions extensions          `json:"extensions,omitzero"`
	Other      jsontext.Value      `json:",embed"`
}

// attributeSets returns the attributes, followed by each morph target's.
func (p primitive) attributeSets() []map[string]uint32 {
	return append([]map[string]uint32{p.Attributes}, p.Targets...)
}

type material struct {
	AlphaMode string         `json:"alphaMode,omitzero"`
	Other     jsontext.Value `json:",embed"`
}

func (m material) blends() bool { return m.AlphaMode == "BLEND" }

type gltfImage struct {
	URI        string         `json:"uri,omitzero"`
	MimeType   string         `json:"mimeType,omitzero"`
	BufferView *uint32        `json:"bufferView,omitzero"`
	Other      jsontext.Value `json:",embed"`
}

type accessor struct {
	BufferView    *uint32        `json:"bufferView,omitzero"`
	ByteOffset    uint32         `json:"byteOffset,omitzero"`
	ComponentType componentType  `json:"componentType"`
	Normalized    bool           `json:"normalized,omitzero"`
	Count         uint32         `json:"count"`
	Type          string         `json:"type"`
	Min           []float64      `json:"min,omitzero"`
	Max           []float64      `json:"max,omitzero"`
	Sparse        *sparse        `json:"sparse,omitzero"`
	Extensions    extensions     `json:"extensions,omitzero"`
	Other         jsontext.Value `json:",embed"`
}

// views returns the buffer views that a reads.
func (a accessor) views() []uint32 {
	var views []uint32
	if a.BufferView != nil {
		views = append(views, *a.BufferView)
	}
	if a.Sparse != nil {
		views = append(views, a.Sparse.Indices.BufferView, a.Sparse.Values.BufferView)
	}
	return views
}

type sparse struct {
	Count   uint32         `json:"count"`
	Indices sparsePart     `json:"indices"`
	Values  sparsePart     `json:"values"`
	Other   jsontext.Value `json:",embed"`
}

type sparsePart struct {
	BufferView    uint32         `json:"bufferView"`
	ByteOffset    uint32         `json:"byteOffset,omitzero"`
	ComponentType componentType  `json:"componentType,omitzero"`
	Other         jsontext.Value `json:",embed"`
}

type bufferView struct {
	Buffer     uint32         `json:"buffer"`
	ByteOffset uint32         `json:"byteOffset,omitzero"`
	ByteLength uint32         `json:"byteLength"`
	ByteStride uint32         `json:"byteStride,omitzero"`
	Target     uint32         `json:"target,omitzero"`
	Extensions extensions     `json:"extensions,omitzero"`
	Other      jsontext.Value `json:",embed"`
}

func (v bufferView) end() int64 { return int64(v.ByteOffset) + int64(v.ByteLength) }

type buffer struct {
	URI        string         `json:"uri,omitzero"`
	ByteLength uint32         `json:"byteLength"`
	Extensions extensions     `json:"extensions,omitzero"`
	Other      jsontext.Value `json:",embed"`
}

const (
	modeTriangles = 4

	targetVertices = 34962
	targetIndices  = 34963
)

// ignoresLayout reports whether an extension is known to have nothing to do with
// vertices, accessors or buffer views.
func ignoresLayout(extension string) bool {
	prefixes := []string{"KHR_materials_", "KHR_texture_", "EXT_texture_", "KHR_lights_punctual", "KHR_xmp"}
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(extension, p) })
}

// unknown returns the first name, in sorted order, that fails ignoresLayout, or "".
func (e extensions) unknown() string {
	first := ""
	for name := range e {
		if !ignoresLayout(name) && (first == "" || name < first) {
			first = name
		}
	}
	return first
}

// pinned holds the accessors and buffer views that something other than a primitive
// or an image may rely on, and that must therefore keep their content.
type pinned struct{ accessors, views map[uint32]bool }

// findPinned looks through a whole document. Nothing says which numbers in an
// unknown extension are references, so every one of them counts as both kinds.
func findPinned(doc []byte) (pinned, error) {
	p := pinned{map[uint32]bool{}, map[uint32]bool{}}
	return p, p.visit(jsontext.NewDecoder(bytes.NewBuffer(doc)), "", false)
}

// visit reads the next value, which belongs to the member called name.
func (p pinned) visit(d *jsontext.Decoder, name string, opaque bool) error {
	token, err := d.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case '0':
		if !opaque && name != "input" && name != "output" && name != "inverseBindMatrices" {
			break
		}
		if n, err := token.Float(); err == nil && n == math.Trunc(n) && 0 <= n && n <= math.MaxUint32 {
			p.accessors[uint32(n)] = true
			if opaque {
				p.views[uint32(n)] = true
			}
		}
	case '[':
		for err == nil && d.PeekKind() != ']' {
			err = p.visit(d, name, opaque)
		}
		return endValue(d, err)
	case '{':
		for err == nil && d.PeekKind() != '}' {
			if token, err = d.ReadToken(); err == nil {
				member := token.String()
				err = p.visit(d, member, opaque || name == "extensions" && !ignoresLayout(member))
			}
		}
		return endValue(d, err)
	}
	return nil
}

// endValue reads the closing bracket, unless reading has already failed.
func endValue(d *jsontext.Decoder, err error) error {
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}
