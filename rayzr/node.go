package rayzr

import "github.com/gamepak/gamepak/rayzr/internal/jsondoc"

// A Node is one member of a scene's tree. Make one with [NewNode], which gives it the engine's defaults.
//
// Of the pointers from Body to Camera, the one that goes with the node's type
// is set and the others are nil.
type Node struct {
	// Type is the node's type, which a file may spell in any case or by an alias.
	Type Type `key:"type" default:"Node" always:""`
	// Name is the node's name. Without one, it is named as its type is spelled.
	Name string `key:"name" always:""`
	// UID is eight characters of 0-9 and a-z that identify the node when it is renamed.
	UID string `key:"uid"`

	// Component is the file that the node is an instance of.
	Component string `key:"component" path:"" also:"boolean"`
	// Overrides holds an instance's changes to its component, by the path of each changed node.
	Overrides map[string]any `key:"overrides"`
	// NodeType is the file that gives the node its defaults.
	NodeType string `key:"node_type" path:""`
	// From is set by [Project.Resolve], to the component or node type that it has put in place.
	From string

	Transform
	Enabled     bool     `key:"enabled" default:"true"`
	Visible     bool     `key:"visible" default:"true"`
	Paused      bool     `key:"paused" default:"false"`
	Layer       int      `key:"layer" default:"0" range:"0,7"` // the drawing layer
	ZIndex      int      `key:"z_index" default:"0"`           // the drawing order within the layer
	YSort       bool     `key:"y_sort" default:"false"`
	YSortOffset float64  `key:"y_sort_offset" default:"0"`
	Tags        []string `key:"tags"`

	// Texture is the image that the node shows.
	Texture string `key:"texture,texture/path" wins:"texture_path" path:""`
	// Pivot is the point of the image that lies at the node's position, as a fraction of its size.
	// On an AnimationPlayerNode, and a NineSliceNode or TextNode that is not centered, its default is [0, 0].
	Pivot Vec2 `key:"pivot" default:"[0.5, 0.5]" listed:""`
	// Origin is the older form of the pivot, in pixels. Unless it is zero, it
	// overrides the pivot of a TextureNode or AtlasSpriteNode.
	Origin Vec2 `key:"origin" listed:""`

	// Shapes are what a body, character, area or light occluder is made of.
	// Even an empty list replaces a shape in the old spelling.
	Shapes []Shape `key:"shapes" listed:""`

	Body      *Body      `for:"DynamicBodyNode"`
	Character *Character `for:"CharacterMoverNode"`
	Ray       *Ray       `for:"RaycastNode"`
	Particles *Particles `for:"ParticleEmitterNode"`
	Timer     *Timer     `for:"TimerNode"`
	Camera    *Camera    `for:"CameraNode"`

	// Script is the Lua script that drives the node, if any.
	Script *Script `key:"script"`

	// Properties holds the keys of "properties" that have no field, and Extra
	// the node's own such keys, in the types of encoding/json.
	// Both are nil if there are none.
	Properties map[string]any `key:"properties/*" open:""`
	Extra      map[string]any `key:"*"`

	parent    *Node
	children  []*Node
	screen    *Vec2 // set only on a scene's root: the game's virtual size
	source    jsondoc.Value
	converted *conversion
}

// Script attaches a Lua file to a node.
type Script struct {
	// Path names the file. A component or node type may supply it.
	Path string `key:"path" path:""`
	// Properties are handed to the script.
	Properties map[string]any `key:"properties"`
	Extra      map[string]any `key:"*"`
}

// Body is how a DynamicBodyNode moves.
type Body struct {
	GravityScale   float64 `key:"properties/gravityScale" old:"physics/gravity_scale" default:"1"`
	FixedRotation  bool    `key:"properties/fixedRotation" old:"physics/fixed_rotation" default:"false"`
	LinearDamping  float64 `key:"properties/linearDamping" old:"physics/linear_damping" default:"0.05"`
	AngularDamping float64 `key:"properties/angularDamping" old:"physics/angular_damping" default:"0.05"`
}

// Character is the capsule that a CharacterMoverNode moves.
type Character struct {
	Speed     float64 `key:"properties/maxSpeed" old:"character/speed" default:"240"`       // in pixels a second
	JumpSpeed float64 `key:"properties/jumpSpeed" old:"character/jump_speed" default:"320"` // in pixels a second
	Radius    float64 `key:"properties/radius" old:"character/radius" default:"14"`
	Height    float64 `key:"properties/height" old:"character/height" default:"28"`
}

// Ray is what a RaycastNode casts.
type Ray struct {
	Direction Vec2    `key:"properties/direction" old:"raycast/direction" default:"[1, 0.5]"` // of any length
	Length    float64 `key:"properties/length" old:"raycast/length" default:"450"`
}

// Particles is what a ParticleEmitterNode emits.
type Particles struct {
	Amount     int     `key:"properties/emitter.amount" old:"particles/amount" default:"100"`
	Lifetime   float64 `key:"properties/emitter.lifetime" old:"particles/lifetime" default:"2"` // in seconds
	Emitting   bool    `key:"properties/emitter.emitting" old:"particles/emitting" default:"true"`
	Continuous bool    `key:"properties/emitter.continuous" old:"particles/continuous" default:"true"`
	Velocity   float64 `key:"properties/emitter.velocity" old:"particles/velocity" default:"100"`
}

// Timer is the clock of a TimerNode.
type Timer struct {
	Duration  float64 `key:"timer/duration" default:"1"` // in seconds
	AutoStart bool    `key:"timer/auto_start" default:"false"`
	Loop      bool    `key:"timer/loop" default:"false"`
}

// Camera is the view of a CameraNode.
type Camera struct {
	Zoom    float64 `key:"properties/targetZoom" old:"camera/zoom" default:"1"`
	Target  Vec2    `key:"properties/targetPosition" default:"[0, 0]"` // the point that it looks at
	Current bool    `key:"properties/isCurrent" default:"true"`
	Follow  string  `key:"follow"` // the path of a node to keep in view
	// IgnoredTarget is kept, but the engine reads it only from a scene's own camera, never from a node.
	IgnoredTarget *Vec2 `key:"camera/target_position"`
}

// NewNode returns a node with the defaults of its type.
func NewNode(t Type, name string) *Node {
	n := &loadKeys(jsondoc.Value{}, t.canonical()).Node
	n.Type, n.Name = t.canonical(), name
	return n
}
