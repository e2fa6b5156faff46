package mesh

import "math"

// mul rounds a product before it is used. Otherwise the compiler may fuse it
// with an addition on some processors, and the output would differ between them.
func mul(a, b float64) float64 { return float64(a * b) }

type vec3 struct{ x, y, z float64 }

func (a vec3) add(b vec3) vec3      { return vec3{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a vec3) sub(b vec3) vec3      { return vec3{a.x - b.x, a.y - b.y, a.z - b.z} }
func (a vec3) scale(s float64) vec3 { return vec3{mul(a.x, s), mul(a.y, s), mul(a.z, s)} }
func (a vec3) dot(b vec3) float64   { return mul(a.x, b.x) + mul(a.y, b.y) + mul(a.z, b.z) }
func (a vec3) length() float64      { return math.Sqrt(a.dot(a)) }

func (a vec3) cross(b vec3) vec3 {
	return vec3{
		float64(a.y*b.z) - float64(a.z*b.y),
		float64(a.z*b.x) - float64(a.x*b.z),
		float64(a.x*b.y) - float64(a.y*b.x),
	}
}

// unit leaves the zero vector as it is.
func (a vec3) unit() vec3 {
	if length := a.length(); length > 0 {
		return a.scale(1 / length)
	}
	return a
}

// areaNormal is perpendicular to a triangle, and twice its area long.
func areaNormal(a, b, c vec3) vec3 { return b.sub(a).cross(c.sub(a)) }

// A quadric gives the sum of a point's squared distances from a set of planes:
// Garland and Heckbert, "Surface Simplification Using Quadric Error Metrics" (1997).
type quadric struct {
	squares  vec3 // coefficients of xx, yy, zz
	products vec3 // of xy, yz, zx
	linear   vec3 // of x, y, z
	constant float64
}

// planeQuadric is that of the plane through p with the unit normal n.
func planeQuadric(n, p vec3) quadric {
	d := -n.dot(p)
	return quadric{n.times(n), n.times(n.rotated()).scale(2), n.scale(2 * d), mul(d, d)}
}

func (q *quadric) add(r *quadric) {
	*q = quadric{q.squares.add(r.squares), q.products.add(r.products), q.linear.add(r.linear), q.constant + r.constant}
}

func (q *quadric) at(p vec3) float64 {
	return q.squares.dot(p.times(p)) + q.products.dot(p.times(p.rotated())) + q.linear.dot(p) + q.constant
}

func (a vec3) times(b vec3) vec3 { return vec3{mul(a.x, b.x), mul(a.y, b.y), mul(a.z, b.z)} }
func (a vec3) rotated() vec3     { return vec3{a.y, a.z, a.x} }
