package mesh

import (
	"math"
	"slices"
)

// maxFan is the most triangles that may meet at a point that takes part in a
// collapse. It keeps the cost of each collapse constant.
const maxFan = 48

// A surface is a geometry as connected triangles. Vertices that always stay
// together, however they differ in texture or lighting, are one point.
type surface struct {
	points    []point
	positions []vec3 // by point, within the unit cube
	triangles []triangle
	remaining int // triangles
}

type point struct {
	fan        []uint32 // the remaining triangles that meet here
	planes     quadric  // of the original triangles and seams that have been merged into it
	movable    bool     // it lies inside one list's surface, not on a border
	overMaxFan bool     // too many triangles meet here; fan is not kept
}

type triangle struct {
	corners [3]corner
	normal  vec3 // as it was at first
	list    int
	removed bool
}

// A corner names the rows that make up a vertex. Its lighting is kept apart
// from the rest, so that a flat-shaded face keeps its normal when a corner moves.
type corner struct {
	point    uint32
	unlit    uint32 // the row for everything but lighting; it differs across a seam
	lighting uint32 // the row for normals and tangents
}

func isLighting(c *column) bool { return c.semantic == "NORMAL" || c.semantic == "TANGENT" }

func isUnlit(c *column) bool { return !isLighting(c) }

// isPlacement reports whether c helps to decide where a vertex ends up.
func isPlacement(c *column) bool {
	return c.semantic == "POSITION" || c.is("JOINTS_") || c.is("WEIGHTS_")
}

// from returns the corners in winding order, starting with the one at point p.
func (t *triangle) from(p uint32) (at, next, last *corner) {
	c := &t.corners
	switch p {
	case c[0].point:
		return &c[0], &c[1], &c[2]
	case c[1].point:
		return &c[1], &c[2], &c[0]
	}
	return &c[2], &c[0], &c[1]
}

func newSurface(g geometry) surface {
	places, unlit, lighting := g.firstEqual(isPlacement), g.firstEqual(isUnlit), g.firstEqual(isLighting)
	s := surface{triangles: make([]triangle, 0, g.triangles())}
	points, indices := newNumbering(g.vertices()), make([]uint32, 0, 3*g.triangles())
	for i, list := range g.lists {
		for vertices := range slices.Chunk(list.indices, 3) {
			t := triangle{list: i}
			for k, v := range vertices {
				t.corners[k] = corner{points.number(places[v]), unlit[v], lighting[v]}
			}
			// A triangle with two corners at one point never covers a pixel.
			if a, b, c := t.corners[0].point, t.corners[1].point, t.corners[2].point; a != b && b != c && c != a {
				s.triangles, indices = append(s.triangles, t), append(indices, a, b, c)
			}
		}
	}
	s.remaining = len(s.triangles)

	positions := g.positions()
	origin, side := boundingCube(g.attribute("POSITION"))
	s.points, s.positions = make([]point, len(points.order)), make([]vec3, len(points.order))
	for p, fan := range trianglesAround(indices, len(s.points)) {
		s.positions[p] = positions[points.order[p]].sub(origin).scale(1 / side)
		if s.points[p].overMaxFan = len(fan) > maxFan; !s.points[p].overMaxFan {
			s.points[p].fan = fan
			s.points[p].movable = s.isInterior(uint32(p))
		}
	}
	s.addFacePlanes()
	s.addSeamPlanes()
	return s
}

// boundingCube returns a corner and the side, which is never 0, of a cube around all positions.
func boundingCube(positions *column) (origin vec3, side float64) {
	low, high := positions.bounds()
	origin = vec3{low[0], low[1], low[2]}
	side = max(high[0]-low[0], high[1]-low[1], high[2]-low[2], math.SmallestNonzeroFloat32)
	if positions.normalized {
		return origin.scale(1 / positions.kind.one()), side / positions.kind.one()
	}
	return origin, side
}

// across returns the triangle on the other side of the edge that leaves p for q, or nil.
func (s *surface) across(p, q uint32) *triangle {
	for _, t := range s.points[p].fan {
		if _, _, last := s.triangles[t].from(p); last.point == q {
			return &s.triangles[t]
		}
	}
	return nil
}

// isInterior reports whether the triangles at p form one closed ring within one list.
func (s *surface) isInterior(p uint32) bool {
	fan := s.points[p].fan
	if len(fan) < 3 {
		return false
	}
	first := &s.triangles[fan[0]]
	t := first
	for step := 1; step <= len(fan); step++ {
		_, next, _ := t.from(p)
		if t = s.across(p, next.point); t == nil || t.list != first.list {
			return false
		}
		if t == first {
			return step == len(fan)
		}
	}
	return false
}

func (s *surface) position(c *corner) vec3 { return s.positions[c.point] }

func (s *surface) addFacePlanes() {
	for i := range s.triangles {
		t := &s.triangles[i]
		a, b, c := &t.corners[0], &t.corners[1], &t.corners[2]
		t.normal = areaNormal(s.position(a), s.position(b), s.position(c)).unit()
		plane := planeQuadric(t.normal, s.position(a))
		for _, at := range t.corners {
			s.points[at.point].planes.add(&plane)
		}
	}
}

// addSeamPlanes adds a perpendicular plane through each seam edge, so that bending a
// seam counts as error even where the surface is flat.
func (s *surface) addSeamPlanes() {
	for p := range s.points {
		if !s.points[p].movable {
			continue
		}
		for _, i := range s.points[p].fan {
			t := &s.triangles[i]
			at, next, _ := t.from(uint32(p))
			otherAt, _, otherNext := s.across(at.point, next.point).from(at.point)
			if at.unlit != otherAt.unlit || next.unlit != otherNext.unlit {
				edge := s.position(next).sub(s.position(at))
				plane := planeQuadric(edge.cross(t.normal).unit(), s.position(at))
				s.points[p].planes.add(&plane)
			}
		}
	}
}
