package rayzr

import (
	"encoding/json"
	"math"
)

// Vec2 is a point, a size or a direction. In JSON it is [x, y].
type Vec2 struct{ X, Y float64 }

// MarshalJSON writes v as an array, so that it can be put in a node's Properties.
func (v Vec2) MarshalJSON() ([]byte, error) { return json.Marshal([]float64{v.X, v.Y}) }

func (v Vec2) plus(w Vec2) Vec2      { return Vec2{v.X + w.X, v.Y + w.Y} }
func (v Vec2) times(w Vec2) Vec2     { return Vec2{v.X * w.X, v.Y * w.Y} }
func (v Vec2) scaled(f float64) Vec2 { return Vec2{v.X * f, v.Y * f} }
func (v Vec2) isZero() bool          { return v == Vec2{} }

func (v Vec2) turned(degrees float64) Vec2 {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return Vec2{v.X*cos - v.Y*sin, v.X*sin + v.Y*cos}
}

// Transform places a node: it is scaled, then turned, then moved.
type Transform struct {
	Position Vec2    `key:"position" default:"[0, 0]"` // in pixels, y pointing down
	Scale    Vec2    `key:"scale" default:"[1, 1]"`
	Rotation float64 `key:"rotation" default:"0"` // in degrees, clockwise
}

var identity = Transform{Scale: Vec2{1, 1}}

// Apply returns where a point in t's own space lies outside it.
func (t Transform) Apply(point Vec2) Vec2 {
	return t.Position.plus(point.times(t.Scale).turned(t.Rotation))
}

// compose follows the engine: there is no shear, and a mirrored parent does not reverse a child's angle.
func (t Transform) compose(child Transform) Transform {
	return Transform{t.Apply(child.Position), t.Scale.times(child.Scale), t.Rotation + child.Rotation}
}

// Color is a colour with straight alpha. In JSON it is [r, g, b] or [r, g, b, a].
type Color struct {
	R, G, B uint8
	A       uint8 `default:"255"`
}

// MarshalJSON writes c as an array, so that it can be put in a node's Properties.
func (c Color) MarshalJSON() ([]byte, error) {
	return json.Marshal([...]uint8{c.R, c.G, c.B, c.A})
}
