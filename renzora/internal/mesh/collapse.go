package mesh

import "slices"

// minFacing is the least cosine between a triangle's normal and its original normal.
const minFacing = 0.3

// A collapse moves the point from onto its neighbour to. The two triangles on
// their edge are removed. before and after say, for each side of the edge,
// how the corner at from changes.
type collapse struct {
	from, to      uint32
	removed       [2]*triangle
	before, after [2]corner
	opposite      [2]uint32 // the removed triangles' third points
}

// newCollapse describes the collapse of from along the edge that leaves it in t.
func (s *surface) newCollapse(from uint32, t *triangle) collapse {
	at, to, third := t.from(from)
	other := s.across(from, to.point)
	otherAt, otherThird, otherTo := other.from(from)
	return collapse{
		from:     from,
		to:       to.point,
		removed:  [2]*triangle{t, other},
		before:   [2]corner{*at, *otherAt},
		after:    [2]corner{*to, *otherTo},
		opposite: [2]uint32{third.point, otherThird.point},
	}
}

func (c *collapse) removes(t *triangle) bool { return t == c.removed[0] || t == c.removed[1] }

// moved returns what a corner at from becomes. It fails for a corner that a
// seam separates from both removed triangles: a seam's points move only along it.
func (c *collapse) moved(old corner) (corner, bool) {
	for side, before := range c.before {
		if old == before {
			return c.after[side], true
		}
	}
	for side, before := range c.before {
		if old.unlit == before.unlit {
			return corner{c.to, c.after[side].unlit, old.lighting}, true
		}
	}
	return corner{}, false
}

// keepsTopology reports whether c leaves the surface and its seams connected as they were.
func (s *surface) keepsTopology(c *collapse) bool {
	from, to := &s.points[c.from], &s.points[c.to]
	if to.overMaxFan || len(from.fan)+len(to.fan)-4 > maxFan {
		return false
	}
	if c.before[0].unlit == c.before[1].unlit && c.after[0].unlit != c.after[1].unlit {
		return false // the last edge of a seam
	}
	// The link condition: the two points share no neighbour or edge but the removed triangles'.
	var storage [maxFan]uint32
	others := storage[:0]
	for _, t := range from.fan {
		if _, next, _ := s.triangles[t].from(c.from); !slices.Contains(c.opposite[:], next.point) {
			others = append(others, next.point)
		}
	}
	for _, t := range to.fan {
		_, next, last := s.triangles[t].from(c.to)
		if slices.Contains(others, next.point) || slices.Contains(others, last.point) {
			return false
		}
		if len(from.fan) == 3 && slices.Contains(c.opposite[:], next.point) &&
			slices.Contains(c.opposite[:], last.point) {
			return false
		}
	}
	return true
}

// distortion returns the mean squared change that c makes to the appearance, after
// Hoppe, "New Quadric Metric for Simplifying Meshes with Appearance Attributes"
// (1999), in its memoryless form. It fails if c tears a seam or folds a triangle over.
func (s *simplifier) distortion(c *collapse) (float64, bool) {
	var sum, total float64
	origin, target := s.positions[c.from], s.positions[c.to]
	step := target.sub(origin)
	for _, i := range s.points[c.from].fan {
		t := &s.triangles[i]
		if c.removes(t) {
			continue
		}
		at, next, last := t.from(c.from)
		moved, ok := c.moved(*at)
		if !ok {
			return 0, false
		}
		after := areaNormal(target, s.position(next), s.position(last))
		if t.normal != (vec3{}) && after.dot(t.normal) <= minFacing*after.length() {
			return 0, false
		}
		u, v := s.position(next).sub(origin), s.position(last).sub(origin)
		normal := u.cross(v)
		if area := normal.length(); area > 0 && s.appearance != nil {
			dual := normal.scale(1 / area / area)
			alongU, alongV := step.cross(v).dot(dual), u.cross(step).dot(dual)
			sum += mul(area, interpolationError(
				&s.appearance[moved.unlit], &s.appearance[at.unlit], &s.appearance[next.unlit],
				&s.appearance[last.unlit],
				float32(alongU), float32(alongV)))
			total += area
		}
	}
	if total == 0 {
		return 0, true
	}
	return sum / total, true
}

func (s *surface) apply(c *collapse) {
	from, to := &s.points[c.from], &s.points[c.to]
	c.removed[0].removed, c.removed[1].removed = true, true
	s.remaining -= 2
	for _, p := range [...]uint32{c.to, c.opposite[0], c.opposite[1]} {
		s.points[p].fan = slices.DeleteFunc(s.points[p].fan, func(t uint32) bool { return s.triangles[t].removed })
	}
	for _, i := range from.fan {
		if t := &s.triangles[i]; !t.removed {
			at, _, _ := t.from(c.from)
			*at, _ = c.moved(*at)
			to.fan = append(to.fan, i)
		}
	}
	to.planes.add(&from.planes)
	from.fan, from.movable = nil, false
}
