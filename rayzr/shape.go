package rayzr

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/gamepak/gamepak/rayzr/internal/jsonbind"
	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// ShapeType is the outline of a shape.
type ShapeType string

// The outlines, each with the fields that give its size.
const (
	Box        ShapeType = "Box"        // Size
	RoundedBox ShapeType = "RoundedBox" // Size and CornerRadius
	Circle     ShapeType = "Circle"     // Radius
	Capsule    ShapeType = "Capsule"    // Radius, and Size.Y between the centres of its caps
	Segment    ShapeType = "Segment"    // Point1 and Point2
	Polygon    ShapeType = "Polygon"    // the convex hull of Vertices
	Chain      ShapeType = "Chain"      // ChainPoints and IsLoop; with fewer than four points, a Segment
)

// A Shape is a part of a body or area. Make one with [NewShape], which gives it the engine's defaults.
type Shape struct {
	Type ShapeType `key:"type" default:"Box" enum:"Box,RoundedBox,Circle,Capsule,Segment,Polygon,Chain" always:""`

	Size         Vec2    `key:"size" default:"[40, 40]"` // the full width and height
	CornerRadius float64 `key:"cornerRadius" default:"4"`
	Radius       float64 `key:"radius" default:"20"`
	Point1       Vec2    `key:"point1" default:"[-25, 0]"`
	Point2       Vec2    `key:"point2" default:"[25, 0]"`
	Vertices     []Vec2  `key:"vertices" default:"[[-20, -20], [20, -20], [20, 20], [-20, 20]]"` // three to eight
	// VertexCount is updated when edited vertices are saved.
	VertexCount int    `key:"vertexCount" default:"4"`
	ChainPoints []Vec2 `key:"chain_points"`
	IsLoop      bool   `key:"isLoop" default:"false"`

	Offset   Vec2    `key:"offset" default:"[0, 0]"` // from the node's position
	Rotation float64 `key:"rotation" default:"0"`    // in degrees, clockwise

	Density           float64 `key:"density" default:"1"`
	Friction          float64 `key:"friction" default:"0.6"`
	Restitution       float64 `key:"restitution" default:"0.2"`
	RollingResistance float64 `key:"rollingResistance" default:"0"`
	TangentSpeed      float64 `key:"tangentSpeed" default:"0"`

	IsSensor       bool     `key:"isSensor" default:"false"` // always true in an area
	SensorEvents   bool     `key:"enableSensorEvents" default:"true"`
	ContactEvents  bool     `key:"enableContactEvents" default:"true"`
	HitEvents      bool     `key:"enableHitEvents" default:"false"`
	PreSolveEvents bool     `key:"enablePreSolveEvents" default:"false"`
	GroupIndex     int      `key:"groupIndex" default:"0"`
	CategoryLayers []string `key:"categoryLayers" default:"['Layer1']"`
	MaskLayers     []string `key:"maskLayers" default:"['Layer1', 'Layer2', 'Layer3', 'Layer4', 'Layer5', 'Layer6', 'Layer7', 'Layer8', 'Layer9', 'Layer10', 'Layer11', 'Layer12', 'Layer13', 'Layer14', 'Layer15', 'Layer16']"` //nolint:lll // a struct tag cannot be wrapped

	// Extra holds the keys that have no field.
	Extra map[string]any `key:"*"`
}

var shapeLayout = jsonbind.Lazy[Shape]("")

// defaultShape is shared, and must be cloned before it is handed out.
var defaultShape = sync.OnceValue(func() (s Shape) {
	shapeLayout().Load(jsondoc.Value{}, &s)
	return s
})

// NewShape returns a shape with the engine's defaults.
func NewShape(t ShapeType) Shape {
	s := defaultShape()
	s.Type, s.Vertices = t, slices.Clone(s.Vertices)
	s.CategoryLayers, s.MaskLayers = slices.Clone(s.CategoryLayers), slices.Clone(s.MaskLayers)
	return s
}

// oldShape is a node's one shape in the old spelling, which has other defaults.
type oldShape struct {
	Type string `key:"type" default:"box" enum:"box,circle"`
	// Size is the full width and height; [32, 32] by default on a dynamic body.
	Size        Vec2           `key:"size" default:"[64, 64]" DynamicBodyNode:"[32, 32]"`
	Radius      float64        `key:"radius" default:"16"`
	Density     float64        `key:"density" default:"1"`
	Friction    float64        `key:"friction" default:"0.3"`
	Restitution float64        `key:"restitution" default:"0"`
	Extra       map[string]any `key:"*"`
}

func (o oldShape) upgraded(owner Type) Shape {
	s := NewShape(Box)
	if o.Type == "circle" {
		s.Type, s.Radius = Circle, o.Radius
	} else {
		s.Size = o.Size
	}
	s.Density, s.Friction, s.Restitution = o.Density, o.Friction, o.Restitution
	s.IsSensor, s.Extra = owner == AreaNode, maps.Clone(o.Extra)
	// A key such as "offset" does nothing here, and must not take effect once converted to the present spelling.
	maps.DeleteFunc(s.Extra, func(key string, _ any) bool { return shapeLayout().Claims(key) })
	return s
}

// edited returns o changed to stand for shapes, or nil if the old spelling cannot express them.
func (o oldShape) edited(shapes []Shape, owner Type) *oldShape {
	if len(shapes) != 1 {
		return nil
	}
	s := shapes[0]
	if s.Type == Circle {
		o.Type, o.Radius = "circle", s.Radius
	} else {
		o.Type, o.Size = "box", s.Size
	}
	o.Density, o.Friction, o.Restitution = s.Density, s.Friction, s.Restitution
	same := o.upgraded(owner)
	if same.Extra = s.Extra; !reflect.DeepEqual(same, s) {
		return nil
	}
	extra := map[string]any{}
	for key, value := range o.Extra {
		if shapeLayout().Claims(key) {
			extra[key] = value
		}
	}
	maps.Copy(extra, s.Extra)
	o.Extra = extra
	return &o
}

// countVertices returns shapes with the count set on each whose vertices no shape of base has.
func countVertices(shapes, base []Shape) []Shape {
	if len(shapes) == len(base) && reflect.DeepEqual(shapes, base) {
		return shapes
	}
	shapes = slices.Clone(shapes)
	for i, s := range shapes {
		same := func(other Shape) bool { return slices.Equal(other.Vertices, s.Vertices) }
		if !same(defaultShape()) && !slices.ContainsFunc(base, same) {
			shapes[i].VertexCount = len(s.Vertices)
		}
	}
	return shapes
}
