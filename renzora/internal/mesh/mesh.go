// Package mesh reorders and simplifies the triangles of GLB models.
//
// Begin with [Optimize] and [LODs]. Both decode the primitives that they can
// change safely into geometries (load.go), transform those (geometry.go,
// order.go, simplify.go), and write them back into the otherwise unchanged
// document (rewrite.go). The same input gives the same bytes on every machine.
package mesh

import (
	"context"
	"fmt"
	"path"
	"strings"
)

// MaxLevels is the number of LOD levels that the Renzora runtime looks for.
const MaxLevels = 4

// errorPerLevel times n bounds the error of level n, as a share of a primitive's
// longest side. A point's error sums over all its planes, so the visible change is smaller.
const errorPerLevel = 0.04

// A Note describes a part of a model that was left as it was.
type Note struct {
	Where  string // such as `mesh 2 "Head", primitive 0`
	Reason string
	// Malformed means that the part is not valid glTF. Otherwise the pass does not apply to it.
	Malformed bool
}

func (n Note) String() string { return n.Where + ": " + n.Reason }

// A File is one LOD level, or a texture that the levels share.
type File struct {
	Name      string
	Data      []byte
	Level     int // 0 for a texture
	Triangles int // of the primitives that could be simplified
}

// Optimize merges identical vertices, drops unused ones, and orders triangles
// and vertices for the vertex cache, overdraw and fetching. What is drawn stays
// the same. Errors about the file's content wrap glb.ErrInvalid.
func Optimize(ctx context.Context, file []byte) ([]byte, []Note, error) {
	m, err := load(file)
	if err != nil {
		return nil, nil, err
	}
	if len(m.geometries) == 0 {
		return file, m.notes, nil
	}
	optimized := make([]geometry, len(m.geometries))
	for i, g := range m.geometries {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		optimized[i] = g.optimized()
	}
	out, err := m.rewrite(optimized, nil)
	return out, m.notes, err
}

// LODName returns the name of a level of the model called name.
func LODName(name string, level int) string {
	ext := path.Ext(name)
	return fmt.Sprintf("%s_lod%d%s", strings.TrimSuffix(name, ext), level, ext)
}

// LODs makes levels 1 to levels of the model called name, a slash-separated path.
// Level n has 1/2^n of the triangles, or as few as its error bound allows.
// The last levels are left out where they would be no simpler than the one before.
// Embedded textures become files beside the model, which all levels share.
func LODs(ctx context.Context, name string, file []byte, levels int) ([]File, []Note, error) {
	if levels < 1 || levels > MaxLevels {
		return nil, nil, fmt.Errorf("cannot make %d LOD levels: the engine loads 1 to %d", levels, MaxLevels)
	}
	m, err := load(file)
	if err != nil || len(m.doc.Meshes) == 0 {
		return nil, nil, err
	}
	chain, err := simplifyAll(ctx, m.geometries, levels)
	if err != nil {
		return nil, nil, err
	}
	if made := len(chain); made < levels {
		m.note(fmt.Sprintf("LOD level %d and up", made+1),
			"left out, since no more triangles can go without changing the shape, a seam or a border")
		if made == 0 {
			return nil, m.notes, nil
		}
	}
	textures, uris := m.embeddedTextures(path.Dir(name))
	var files []File
	for i, geometries := range chain {
		data, err := m.rewrite(geometries, uris)
		if err != nil {
			return nil, nil, err
		}
		files = append(files, File{
			Name: LODName(name, i+1), Data: data, Level: i + 1, Triangles: countTriangles(geometries),
		})
	}
	return append(files, textures...), m.notes, nil
}

// simplifyAll returns the geometries of each level, up to the last level that
// has fewer triangles than the one before.
func simplifyAll(ctx context.Context, geometries []geometry, levels int) ([][]geometry, error) {
	chain := make([][]geometry, levels+1)
	chain[0] = geometries
	for _, g := range geometries {
		s := newSimplifier(g)
		for level := 1; level <= levels; level++ {
			if err := s.reduce(ctx, g.triangles()>>level, errorPerLevel*float64(level)); err != nil {
				return nil, err
			}
			chain[level] = append(chain[level], s.result().optimized())
		}
	}
	for levels > 0 && countTriangles(chain[levels]) == countTriangles(chain[levels-1]) {
		levels--
	}
	return chain[1 : levels+1], nil
}

func countTriangles(geometries []geometry) int {
	n := 0
	for _, g := range geometries {
		n += g.triangles()
	}
	return n
}
