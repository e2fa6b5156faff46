package mesh

import "slices"

// minFacing is the least cosine between a triangle's normal and its first one.
const minFacing = 0.3

// A collapse moves the point from onto its neighbour to. The two triangles on
// their edge die, and show for each side what the corners at from become.
type collapse struct {
	from, to      uint32
	dying         [2]*triangle
	before, after [2]corner
	opposite      [2]uint32 // the dying triangles' third points
}

// newCollapse describes the collapse of from along the edge that leaves it in t.
func (s *surface) newCollapse(from uint32, t *triangle) collapse {
	at, to, third := t.from(from)
	other := s.across(from, to.point)
	otherAt, otherThird, otherTo := other.from(from)
	return collapse{
		from:     from,
		to:       to.point,
		dying:    [2]*triangle{t, other},
		before:   [2]corner{*at, *otherAt},
		after:    [2]corner{*to, *otherTo},
		opposite: [2]uint32{third.point, otherThird.point},
	}
}

func (c *collapse) kills(t *triangle) bool { return t == c.dying[0] || t == c.dying[1] }

// moved returns what a corner at from becomes. It fails for a corner that a
// seam parts from both dying triangles: a seam's points move only along it.
func (c *collapse) moved(old corner) (corner, bool) {
	for side, before := range c.before {
		if old == before {
			return c.after[side], true
		}
	}
	for side, before := range c.before {
		if old.body == before.body {
			return corner{c.to, c.after[side].body, old.lighting}, true
		}
	}
	return corner{}, false
}

// keepsTopology reports whether c leaves the surface and its seams connected as they were.
func (s *surface) keepsTopology(c *collapse) bool {
	from, to := &s.points[c.from], &s.points[c.to]
	if to.crowded || len(from.fan)+len(to.fan)-4 > maxFan {
		return false
	}
	if c.before[0].body == c.before[1].body && c.after[0].body != c.after[1].body {
		return false // the last edge of a seam
	}
	// The link condition: the two points share no neighbour or edge but the dying triangles'.
	var room [maxFan]uint32
	others := room[:0]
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

// distortion returns the mean squared change that c makes to the traits, after
// Hoppe, "New Quadric Metric for Simplifying Meshes with Appearance Attributes"
// (1999), in its memoryless form. It fails if c tears a seam or folds a triangle over.
func (s *simplifier) distortion(c *collapse) (float64, bool) {
	var sum, total float64
	origin, target := s.positions[c.from], s.positions[c.to]
	step := target.sub(origin)
	for _, i := range s.points[c.from].fan {
		t := &s.triangles[i]
		if c.kills(t) {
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
		if area := normal.length(); area > 0 && s.traits != nil {
			dual := normal.scale(1 / area / area)
			alongU, alongV := step.cross(v).dot(dual), u.cross(step).dot(dual)
			sum += mul(area, mismatch(
				&s.traits[moved.body], &s.traits[at.body], &s.traits[next.body], &s.traits[last.body],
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
	c.dying[0].dead, c.dying[1].dead = true, true
	s.alive -= 2
	for _, p := range [...]uint32{c.to, c.opposite[0], c.opposite[1]} {
		s.points[p].fan = slices.DeleteFunc(s.points[p].fan, func(t uint32) bool { return s.triangles[t].dead })
	}
	for _, i := range from.fan {
		if t := &s.triangles[i]; !t.dead {
			at, _, _ := t.from(c.from)
			*at, _ = c.moved(*at)
			to.fan = append(to.fan, i)
		}
	}
	to.planes.add(&from.planes)
	from.fan, from.movable = nil, false
}
