package mesh

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/gamepak/gamepak/renzora/internal/glb"
)

const (
	maxJSON = 64 << 20

	// A model may decode to budgetBase plus budgetFactor times its size.
	budgetBase   = 256 << 20
	budgetFactor = 16
	// indexCost is what an index is charged on top of its bytes, for the work it causes.
	indexCost = 16
)

// A model is a parsed GLB.
type model struct {
	file       glb.File
	doc        document
	pinned     pinned
	geometries []geometry
	notes      []Note

	budget    int64           // bytes that may still be decoded
	anyBlends bool            // some material is translucent
	byVertex  map[string]int  // geometries, by their vertex accessors
	byIndices map[listKey]int // each geometry's lists
}

type listKey struct {
	geometry int
	indices  int64 // accessor, or -1
}

func load(data []byte) (*model, error) {
	file, err := glb.Split(data)
	if err != nil {
		return nil, err
	}
	m := &model{
		file:      file,
		budget:    min(budgetBase+budgetFactor*int64(len(data)), math.MaxInt32),
		byVertex:  map[string]int{},
		byIndices: map[listKey]int{},
	}
	if len(file.JSON) > maxJSON {
		m.note("the whole model", fmt.Sprintf("left as it is: its JSON is over the limit of %d MiB", maxJSON>>20))
		return m, nil
	}
	if err = json.Unmarshal(file.JSON, &m.doc, wholeNumbers); err == nil {
		m.pinned, err = findPinned(file.JSON)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", glb.ErrInvalid, err)
	}
	if len(m.doc.Meshes) == 0 {
		return m, nil
	}
	if err := m.checkBuffer(); err != nil {
		m.note("the whole model", "left as it is: "+err.Error())
		return m, nil
	}
	m.anyBlends = slices.ContainsFunc(m.doc.Materials, material.blends)
	m.loadMeshes()
	return m, nil
}

// unsupportedError is the reason that a pass does not apply to valid glTF.
type unsupportedError struct{ error }

func unsupportedf(format string, args ...any) error {
	return unsupportedError{fmt.Errorf(format, args...)}
}

// wholeNumbers accepts 289.0 and 2.89e2 for an integer, as glTF does.
var wholeNumbers = json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFunc(unmarshalWhole[uint32]), json.UnmarshalFunc(unmarshalWhole[componentType])))

func unmarshalWhole[T ~uint32](text []byte, n *T) error {
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil || f != math.Trunc(f) || f < 0 || f > math.MaxUint32 {
		return fmt.Errorf("%.20s is not a whole number of 32 bits", text)
	}
	*n = T(f)
	return nil
}

func (m *model) note(where, reason string) {
	m.notes = append(m.notes, Note{Where: where, Reason: reason})
}

// checkBuffer makes sure that buffer views are all that point into the BIN chunk.
func (m *model) checkBuffer() error {
	if m.file.BIN == nil || len(m.doc.Buffers) == 0 || m.doc.Buffers[0].URI != "" {
		return errors.New("its data is not in a BIN chunk")
	}
	for _, b := range m.doc.Buffers {
		if b.Extensions.unknown() != "" {
			return unknownExtension(b.Extensions)
		}
	}
	for i, v := range m.doc.BufferViews {
		if v.Extensions.unknown() != "" {
			return unknownExtension(v.Extensions)
		}
		if v.Buffer == 0 && v.end() > int64(len(m.file.BIN)) {
			return fmt.Errorf("buffer view %d runs past the BIN chunk", i)
		}
	}
	return nil
}

func (m *model) loadMeshes() {
	for i, mesh := range m.doc.Meshes {
		var meshErr error
		if mesh.Extensions.unknown() != "" {
			meshErr = unknownExtension(mesh.Extensions)
		}
		for j, p := range mesh.Primitives {
			err := meshErr
			if err == nil {
				err = m.loadPrimitive(p, primitiveID{i, j})
			}
			if err != nil {
				_, valid := errors.AsType[unsupportedError](err)
				where := describe(mesh.Name, primitiveID{i, j})
				m.notes = append(m.notes, Note{where, "left as it is: " + err.Error(), !valid})
				m.pin(p)
			}
		}
	}
}

func describe(meshName string, at primitiveID) string {
	if meshName == "" {
		return fmt.Sprintf("mesh %d, primitive %d", at.mesh, at.primitive)
	}
	return fmt.Sprintf("mesh %d %.60q, primitive %d", at.mesh, meshName, at.primitive)
}

// pin protects the accessors of a primitive that passes through.
func (m *model) pin(p primitive) {
	for _, set := range p.attributeSets() {
		for _, index := range set {
			m.pinned.accessors[index] = true
		}
	}
	if p.Indices != nil {
		m.pinned.accessors[*p.Indices] = true
	}
}

// loadPrimitive adds p to the geometry that has its vertices, or to a new one.
func (m *model) loadPrimitive(p primitive, at primitiveID) error {
	if p.Mode != nil && *p.Mode != modeTriangles {
		return unsupportedf("mode %d is not a list of triangles", *p.Mode)
	}
	if p.Extensions.unknown() != "" {
		return unknownExtension(p.Extensions)
	}
	vertexKey := fmt.Sprintf("%#v", p.attributeSets()) // maps print sorted
	var g geometry
	n, seen := m.byVertex[vertexKey]
	if seen {
		g = m.geometries[n]
	} else {
		var err error
		if g, err = m.readVertices(p); err != nil {
			return err
		}
		n = len(m.geometries)
	}
	list, err := m.findList(&g, n, p.Indices)
	if err != nil {
		return err
	}
	list.users = append(list.users, at)
	list.keepOrder = list.keepOrder || m.mayBlend(p)
	if !seen {
		m.byVertex[vertexKey] = n
		m.geometries = append(m.geometries, geometry{})
	}
	m.geometries[n] = g
	return nil
}

// findList returns the list of g, geometry n, that has these indices, adding it if need be.
func (m *model) findList(g *geometry, n int, source *uint32) (*triangleList, error) {
	key := listKey{n, -1}
	if source != nil {
		key.indices = int64(*source)
	}
	if _, ok := m.byIndices[key]; !ok {
		indices, err := m.readIndices(source, g.vertices())
		if err != nil {
			return nil, err
		}
		m.byIndices[key] = len(g.lists)
		g.lists = append(g.lists, triangleList{source: source, indices: indices})
	}
	return &g.lists[m.byIndices[key]], nil
}

// mayBlend reports whether p can be drawn translucent, so that the order of its triangles shows.
func (m *model) mayBlend(p primitive) bool {
	if _, ok := p.Extensions["KHR_materials_variants"]; ok {
		return m.anyBlends
	}
	return p.Material != nil && int64(*p.Material) < int64(len(m.doc.Materials)) &&
		m.doc.Materials[*p.Material].blends()
}

func (m *model) readVertices(p primitive) (geometry, error) {
	var g geometry
	if _, ok := p.Attributes["POSITION"]; !ok {
		return g, unsupportedf("it has no positions")
	}
	for set, attributes := range p.attributeSets() {
		for _, semantic := range slices.Sorted(maps.Keys(attributes)) {
			c, err := m.readAccessor(attributes[semantic])
			if err != nil {
				return g, err
			}
			c.semantic, c.set = semantic, set
			if g.columns = append(g.columns, c); c.len() != g.vertices() {
				return g, errors.New("its attributes differ in length")
			}
		}
	}
	if c := g.attribute("POSITION"); c.width != 3 || m.doc.Accessors[c.source].BufferView == nil {
		return g, unsupportedf("its positions are not a stored list of 3D points")
	}
	return g, nil
}

// readIndices numbers the vertices in order when there is no accessor.
func (m *model) readIndices(source *uint32, vertices int) ([]uint32, error) {
	count, at := vertices, func(i int) uint32 { return uint32(i) }
	if source != nil {
		c, err := m.readAccessor(*source)
		if err != nil {
			return nil, err
		}
		if c.width != 1 || !c.kind.unsigned() {
			return nil, errors.New("its indices are not unsigned integers")
		}
		count, at = c.len(), func(i int) uint32 { return uint32(c.stored(i, 0)) }
	}
	if count%3 != 0 {
		return nil, fmt.Errorf("%d corners do not make whole triangles", count)
	}
	if err := m.spend(int64(count) * indexCost); err != nil {
		return nil, err
	}
	indices := make([]uint32, count)
	for i := range indices {
		if indices[i] = at(i); indices[i] >= uint32(vertices) {
			return nil, fmt.Errorf("index %d is past its %d vertices", indices[i], vertices)
		}
	}
	return indices, nil
}
