package mesh

import "slices"

// A geometry is a set of vertices and the primitives that draw from it.
type geometry struct {
	columns []*column // attributes and morph deltas, one row a vertex
	lists   []triangleList
}

// A triangleList is an index buffer.
type triangleList struct {
	indices   []uint32
	source    *uint32 // the accessor that it came from, if any
	users     []primitiveID
	keepOrder bool // it is drawn translucent
}

// A primitiveID locates a primitive in the document.
type primitiveID struct{ mesh, primitive int }

func (g geometry) vertices() int { return g.columns[0].len() }

func (g geometry) triangles() int {
	n := 0
	for _, list := range g.lists {
		n += len(list.indices) / 3
	}
	return n
}

// attribute returns nil if the vertices have no such attribute.
func (g geometry) attribute(semantic string) *column {
	for _, c := range g.columns {
		if c.set == 0 && c.semantic == semantic {
			return c
		}
	}
	return nil
}

// firstEqual returns, for each vertex, the first with equal values in the chosen columns.
func (g geometry) firstEqual(chosen func(*column) bool) []uint32 {
	var columns []*column
	for _, c := range g.columns {
		if chosen(c) {
			columns = append(columns, c.withoutNegativeZero())
		}
	}
	return firstEqual(columns, g.vertices())
}

func (g geometry) positions() []vec3 {
	c := g.attribute("POSITION")
	positions := make([]vec3, c.len())
	for i := range positions {
		positions[i] = vec3{c.value(i, 0), c.value(i, 1), c.value(i, 2)}
	}
	return positions
}

// optimized returns the same triangles in a good order for drawing, over
// distinct vertices that lie in the order of their first use.
func (g geometry) optimized() geometry {
	same, positions := firstEqual(g.columns, g.vertices()), g.positions()
	inList, overall := newNumbering(g.vertices()), newNumbering(g.vertices())
	out := geometry{lists: slices.Clone(g.lists)}
	for n, list := range g.lists {
		// Numbering each list afresh keeps its cost apart from the size of the shared vertices.
		inList.reset()
		indices := make([]uint32, len(list.indices))
		for i, v := range list.indices {
			indices[i] = inList.number(same[v])
		}
		if !list.keepOrder {
			indices = orderForCache(indices, len(inList.order))
			indices = orderForOverdraw(indices, pick(positions, inList.order))
		}
		for i, v := range indices {
			indices[i] = overall.number(inList.order[v])
		}
		out.lists[n].indices = indices
	}
	for _, c := range g.columns {
		out.columns = append(out.columns, c.gather(overall.order))
	}
	return out
}

// A numbering gives vertices new numbers in the order that it meets them.
type numbering struct {
	order   []uint32 // old numbers, by new number
	numbers []uint32 // new numbers plus one, by old number
}

func newNumbering(vertices int) *numbering {
	return &numbering{numbers: make([]uint32, vertices)}
}

func (n *numbering) number(v uint32) uint32 {
	if n.numbers[v] == 0 {
		n.order = append(n.order, v)
		n.numbers[v] = uint32(len(n.order))
	}
	return n.numbers[v] - 1
}

func (n *numbering) reset() {
	for _, v := range n.order {
		n.numbers[v] = 0
	}
	n.order = n.order[:0]
}

func pick[T any](from []T, indices []uint32) []T {
	out := make([]T, len(indices))
	for i, index := range indices {
		out[i] = from[index]
	}
	return out
}

// trianglesAround lists the triangles at each vertex.
func trianglesAround(indices []uint32, vertices int) [][]uint32 {
	counts := make([]uint32, vertices)
	for _, v := range indices {
		counts[v]++
	}
	around, free := make([][]uint32, vertices), make([]uint32, len(indices))
	for v, n := range counts {
		around[v], free = free[:0:n], free[n:]
	}
	for i, v := range indices {
		around[v] = append(around[v], uint32(i/3))
	}
	return around
}
