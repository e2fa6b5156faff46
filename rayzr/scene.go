package rayzr

import (
	"errors"
	"fmt"
	"iter"

	"github.com/gamepak/gamepak/rayzr/internal/jsonbind"
	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// currentFormat is the latest version of the engine's files. A file of a later one loads, but is never overwritten.
const currentFormat = 1

// A Scene is the content of a *.scene.json file. Make one with [NewScene].
type Scene struct {
	// Path is the scene's file within its project.
	Path string

	Format     int    `key:"format" default:"0"` // the version of the file; 0 and 1 read alike
	Name       string `key:"name"`
	DrawBounds bool   `key:"draw_bounds" default:"false"`
	Background *Color `key:"background"`
	Ambient    *Color `key:"ambient"` // the light that falls on everything
	// Camera counts only in a scene that has no CameraNode.
	Camera SceneCamera `key:"camera"`
	// Extra holds the keys that have no field.
	Extra map[string]any `key:"*" known:"guides"`

	// Root holds the scene's nodes. The engine loads only its children.
	Root *Node

	source jsondoc.Value
}

// SceneCamera is the older way to give a scene its camera.
type SceneCamera struct {
	Target Vec2    `key:"target_position" default:"[640, 360]"` // the point that it looks at
	Zoom   float64 `key:"zoom" default:"1"`
}

type sceneKeys struct {
	Scene
	// Top holds the scene's nodes. The engine loads only its children, not its own type, transform or script.
	Top jsondoc.Value `key:"root" ref:"node"`
}

var sceneLayout = jsonbind.Lazy[sceneKeys]("")

// NewScene returns an empty scene, to be saved as scenes/NAME.scene.json.
func NewScene(name string) *Scene {
	s := loadScene(jsondoc.Value{})
	s.Path, s.Format, s.Name = "scenes/"+name+sceneSuffix, currentFormat, name
	return s
}

// ParseScene loads a scene that belongs to no project. With no images to measure,
// it leaves each node's Origin as it is.
func ParseScene(data []byte) (*Scene, error) {
	v, err := parseObject(data)
	if err != nil {
		return nil, err
	}
	return loadScene(v), nil
}

// A SyntaxError gives the Line and JSON Path of a fault in a file's syntax.
type SyntaxError = jsondoc.SyntaxError

// parseObject returns a *SyntaxError if it fails.
func parseObject(data []byte) (jsondoc.Value, error) {
	v, err := jsondoc.Parse(data)
	if err == nil && !isObject(v) {
		cause := fmt.Errorf("the file must hold an object in { }, not this %s", v.Kind())
		err = &SyntaxError{Line: v.Line(), Err: cause}
	}
	return v, err
}

func loadScene(v jsondoc.Value) *Scene {
	k := new(sceneKeys)
	sceneLayout().Load(v, k)
	k.source, k.Root = v, newRoot()
	if k.Top.Exists() {
		k.Root = loadNode(k.Top)
		k.Root.screen = &defaultScreen
	}
	return &k.Scene
}

// defaultScreen is the virtual size for a scene that belongs to no project.
var defaultScreen = Vec2{1280, 720}

func newRoot() *Node {
	root := NewNode(PlainNode, "Root")
	root.screen = &defaultScreen
	return root
}

// Add makes nodes the last children of the root.
func (s *Scene) Add(nodes ...*Node) { s.Root.Add(nodes...) }

// Find returns the node at a path from the root, or with a name, as [Node.Find] does.
func (s *Scene) Find(nameOrPath string) *Node { return s.Root.Find(nameOrPath) }

// All yields every node but the root, as [Node.All] does.
func (s *Scene) All() iter.Seq[*Node] { return s.Root.All() }

// Marshal returns the text of the scene's file. For a scene that was loaded,
// that is the loaded text with only the edited values changed.
func (s *Scene) Marshal() ([]byte, error) {
	d, err := s.draft(asWritten)
	if err != nil {
		return nil, err
	}
	return d.Bytes()
}

func (s *Scene) draft(how spelling) (*jsondoc.Draft, error) {
	if s.Root == nil {
		return nil, errors.New("the scene has no root; make it with NewScene")
	}
	var base sceneKeys
	sceneLayout().Load(s.source, &base)
	d := sceneLayout().Store(s.source, &base, &sceneKeys{*s, base.Top})
	if base.Top.Exists() || len(s.Root.children) > 0 || !s.source.Exists() {
		d.Set(s.Root.draft(how), "root")
	}
	return d, nil
}

// text returns the scene, edits included, as it would be read from its file.
func (s *Scene) text() (jsondoc.Value, error) {
	d, err := s.draft(asWritten)
	if err != nil {
		return jsondoc.Value{}, err
	}
	return reread(d)
}

func reread(d *jsondoc.Draft) (jsondoc.Value, error) {
	data, err := d.Bytes()
	if err != nil {
		return jsondoc.Value{}, err
	}
	return jsondoc.Parse(data)
}
