package rayzr

import (
	"cmp"
	"math"
	"slices"
)

// outline returns the points along a shape's edge, in its node's space, and whether the last joins the first.
func (s Shape) outline() (points []Vec2, closed bool) {
	half := Vec2{math.Abs(s.Size.X) / 2, math.Abs(s.Size.Y) / 2}
	switch {
	case s.Type == Circle:
		points, closed = roundedBox(Vec2{}, s.Radius), true
	case s.Type == Capsule:
		points, closed = roundedBox(Vec2{Y: half.Y}, s.Radius), true
	case s.Type == RoundedBox:
		r := max(0, min(s.CornerRadius, half.X, half.Y))
		points, closed = roundedBox(Vec2{half.X - r, half.Y - r}, r), true
	case s.Type == Polygon:
		points, closed = convexHull(s.Vertices), true
	case s.Type == Chain && len(s.ChainPoints) >= 4:
		points, closed = slices.Clone(s.ChainPoints), s.IsLoop
	case s.Type == Chain, s.Type == Segment:
		points = []Vec2{s.Point1, s.Point2}
	default:
		points, closed = roundedBox(half, 0), true
	}
	return Transform{s.Offset, identity.Scale, s.Rotation}.applyAll(points), closed
}

func (t Transform) applyAll(points []Vec2) []Vec2 {
	for i, point := range points {
		points[i] = t.Apply(point)
	}
	return points
}

// roundedBox returns the edge of all that lies within radius of a box around the origin.
func roundedBox(half Vec2, radius float64) []Vec2 {
	const stepsPerCorner = 8
	var points []Vec2
	for corner, sign := range []Vec2{{1, 1}, {-1, 1}, {-1, -1}, {1, -1}} {
		for step := range stepsPerCorner + 1 {
			angle := 90 * (float64(corner) + float64(step)/stepsPerCorner)
			points = append(points, half.times(sign).plus(Vec2{X: radius}.turned(angle)))
		}
	}
	return slices.Compact(points)
}

// convexHull is Andrew's monotone chain: the lower edge from left to right, then the upper one back.
func convexHull(points []Vec2) []Vec2 {
	points = slices.SortedFunc(slices.Values(points), func(a, b Vec2) int {
		return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y))
	})
	var hull []Vec2
	for range min(2, len(points)) {
		start := len(hull)
		for _, c := range points {
			for ; len(hull) >= start+2; hull = hull[:len(hull)-1] {
				if a, b := hull[len(hull)-2], hull[len(hull)-1]; (b.X-a.X)*(c.Y-a.Y) > (b.Y-a.Y)*(c.X-a.X) {
					break
				}
			}
			hull = append(hull, c)
		}
		hull = hull[:len(hull)-1]
		slices.Reverse(points)
	}
	return hull
}

// A rect is an upright rectangle.
type rect struct{ min, max Vec2 }

var noRect = rect{Vec2{math.Inf(1), math.Inf(1)}, Vec2{math.Inf(-1), math.Inf(-1)}}

func (r rect) with(points ...Vec2) rect {
	for _, p := range points {
		r = rect{Vec2{min(r.min.X, p.X), min(r.min.Y, p.Y)}, Vec2{max(r.max.X, p.X), max(r.max.Y, p.Y)}}
	}
	return r
}

func (r rect) size() Vec2 { return r.max.plus(r.min.scaled(-1)) }

func (r rect) corners() []Vec2 {
	return []Vec2{r.min, {r.max.X, r.min.Y}, r.max, {r.min.X, r.max.Y}}
}

func (r rect) overlaps(o rect) bool {
	return r.min.X < o.max.X && o.min.X < r.max.X && r.min.Y < o.max.Y && o.min.Y < r.max.Y
}
