package mesh

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
)

// A rewriter makes a copy of a model with new geometry.
//
// Nothing is ever renumbered, since an unknown extension may refer to anything.
// New accessors and buffer views take the slots of those that nothing needs any
// more, or else go at the end.
type rewriter struct {
	*model
	out       document
	bin       []byte
	obsolete  map[uint32]bool // accessors whose slots are free
	freeViews []uint32
	written   map[content]uint32
}

// content identifies what was written in place of an accessor, so that
// primitives that shared one go on sharing wherever their data is still equal.
type content struct {
	source, target uint32
	sum            [sha256.Size]byte
}

// rewrite encodes the model with geometries in place of its own, and with the
// images in uris pointing there.
func (m *model) rewrite(geometries []geometry, uris map[int]string) ([]byte, error) {
	w := rewriter{model: m, out: m.doc, obsolete: m.obsoleteAccessors(), written: map[content]uint32{}}
	w.out.Accessors, w.out.BufferViews = slices.Clone(m.doc.Accessors), slices.Clone(m.doc.BufferViews)
	w.out.Buffers, w.out.Images = slices.Clone(m.doc.Buffers), slices.Clone(m.doc.Images)
	w.out.Meshes = slices.Clone(m.doc.Meshes)
	for i := range w.out.Meshes {
		w.out.Meshes[i].Primitives = slices.Clone(w.out.Meshes[i].Primitives)
	}
	for i, uri := range uris {
		w.out.Images[i].URI, w.out.Images[i].BufferView = uri, nil
	}

	w.keepViews(w.obsoleteViews(uris))
	for _, g := range geometries {
		w.writeGeometry(g)
	}
	for _, slot := range w.freeViews {
		w.out.BufferViews[slot] = bufferView{ByteLength: 1} // the least that glTF allows
	}
	w.out.Buffers[0].ByteLength = uint32(len(w.bin))

	file := m.file
	var err error
	if file.JSON, err = json.Marshal(w.out, json.Deterministic(true)); err != nil {
		return nil, err
	}
	file.BIN = w.bin
	return file.Join()
}

// obsoleteAccessors returns those that only the geometries use.
func (m *model) obsoleteAccessors() map[uint32]bool {
	obsolete := map[uint32]bool{}
	for _, g := range m.geometries {
		for _, c := range g.columns {
			obsolete[c.source] = true
		}
		for _, list := range g.lists {
			if list.source != nil {
				obsolete[*list.source] = true
			}
		}
	}
	maps.DeleteFunc(obsolete, func(a uint32, _ bool) bool { return m.pinned.accessors[a] })
	return obsolete
}

// obsoleteViews returns those that only obsolete accessors and moved images use.
func (w *rewriter) obsoleteViews(movedImages map[int]string) map[uint32]bool {
	obsolete, needed := map[uint32]bool{}, maps.Clone(w.pinned.views)
	use := func(view uint32, userGoes bool) {
		if userGoes {
			obsolete[view] = true
		} else {
			needed[view] = true
		}
	}
	for i, a := range w.doc.Accessors {
		for _, view := range a.views() {
			use(view, w.obsolete[uint32(i)])
		}
	}
	for i, image := range w.doc.Images {
		if image.BufferView != nil {
			use(*image.BufferView, movedImages[i] != "")
		}
	}
	maps.DeleteFunc(obsolete, func(view uint32, _ bool) bool { return needed[view] })
	return obsolete
}

// keepViews copies the views that stay into the new buffer. Views that overlap
// still do, and each keeps its alignment.
func (w *rewriter) keepViews(obsolete map[uint32]bool) {
	w.freeViews = slices.Sorted(maps.Keys(obsolete))
	var kept []*bufferView
	for i := range w.out.BufferViews {
		if v := &w.out.BufferViews[i]; v.Buffer == 0 && !obsolete[uint32(i)] {
			kept = append(kept, v)
		}
	}
	slices.SortFunc(kept, func(a, b *bufferView) int { return cmp.Compare(a.ByteOffset, b.ByteOffset) })
	var copied int64 // where, in the old buffer, the end of the new one lies
	for _, v := range kept {
		if start := int64(v.ByteOffset) &^ 3; start > copied {
			w.align()
			copied = start
		}
		if end := v.end(); end > copied {
			w.bin, copied = append(w.bin, w.file.BIN[copied:end]...), end
		}
		v.ByteOffset -= uint32(copied - int64(len(w.bin)))
	}
}

func (w *rewriter) align() {
	w.bin = append(w.bin, make([]byte, -len(w.bin)&3)...)
}

func (w *rewriter) writeGeometry(g geometry) {
	first := g.lists[0].users[0]
	sets := w.doc.Meshes[first.mesh].Primitives[first.primitive].attributeSets()
	for i := range sets {
		sets[i] = maps.Clone(sets[i])
	}
	for _, c := range g.columns {
		sets[c.set][c.semantic] = w.replace(c, targetVertices)
	}
	for _, list := range g.lists {
		var slot uint32
		if c := indexColumn(list.indices); list.source != nil {
			c.source = *list.source
			slot = w.replace(&c, targetIndices)
		} else {
			slot = w.appendAccessor(w.encode(accessor{Type: "SCALAR"}, &c, targetIndices))
		}
		for _, at := range list.users {
			p := &w.out.Meshes[at.mesh].Primitives[at.primitive]
			p.Attributes, p.Indices = sets[0], &slot
			if p.Targets != nil {
				p.Targets = sets[1:]
			}
		}
	}
}

// replace writes c as the successor of its source accessor, and returns its slot.
func (w *rewriter) replace(c *column, target uint32) uint32 {
	key := content{c.source, target, sha256.Sum256(c.data)}
	slot, ok := w.written[key]
	if ok {
		return slot
	}
	if a := w.encode(w.doc.Accessors[c.source], c, target); w.obsolete[c.source] {
		delete(w.obsolete, c.source)
		slot, w.out.Accessors[c.source] = c.source, a
	} else {
		slot = w.appendAccessor(a)
	}
	w.written[key] = slot
	return slot
}

func (w *rewriter) appendAccessor(a accessor) uint32 {
	w.out.Accessors = append(w.out.Accessors, a)
	return uint32(len(w.out.Accessors) - 1)
}

// encode stores c, and returns a changed to describe it. An accessor that
// listed only its rows that are not zero, as morph targets often do, still does.
func (w *rewriter) encode(a accessor, c *column, target uint32) accessor {
	wasSparse := a.BufferView == nil && target == targetVertices
	a.ComponentType, a.Count, a.ByteOffset, a.Sparse = c.kind, uint32(c.len()), 0, nil
	if a.Min != nil || a.Max != nil {
		a.Min, a.Max = c.bounds()
	}
	if wasSparse {
		a.Sparse = w.encodeSparse(c)
	} else {
		a.BufferView = new(w.addView(c, target))
	}
	return a
}

func (w *rewriter) encodeSparse(c *column) *sparse {
	var rows []uint32
	zero := make([]byte, c.rowSize())
	for i := range c.len() {
		if !bytes.Equal(c.row(i), zero) {
			rows = append(rows, uint32(i))
		}
	}
	if rows == nil {
		return nil
	}
	indices := indexColumn(rows)
	return &sparse{
		Count:   uint32(len(rows)),
		Indices: sparsePart{BufferView: w.addView(&indices, 0), ComponentType: indices.kind},
		Values:  sparsePart{BufferView: w.addView(c.gather(rows), 0)},
	}
}

func (w *rewriter) addView(c *column, target uint32) uint32 {
	w.align()
	v := bufferView{ByteOffset: uint32(len(w.bin)), Target: target}
	if target == targetVertices {
		v.ByteStride = uint32(c.rowSize()+3) &^ 3 // glTF aligns each vertex's value
	}
	if int(v.ByteStride) > c.rowSize() {
		for i := range c.len() {
			w.bin = append(w.bin, c.row(i)...)
			w.align()
		}
	} else {
		w.bin = append(w.bin, c.data...)
	}
	v.ByteLength = uint32(len(w.bin)) - v.ByteOffset

	if len(w.freeViews) == 0 {
		w.out.BufferViews = append(w.out.BufferViews, v)
		return uint32(len(w.out.BufferViews) - 1)
	}
	slot := w.freeViews[0]
	w.freeViews, w.out.BufferViews[slot] = w.freeViews[1:], v
	return slot
}
