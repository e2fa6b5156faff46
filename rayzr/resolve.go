package rayzr

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// Resolve returns a copy of a scene as the engine builds it:
//
//   - Components and node types are in place, with their overrides. A node whose
//     file is missing, contains itself or is nested too deep keeps its link, as a placeholder.
//   - The scene's own camera is a CameraNode, unless there is one already.
//   - A texture on a node that is no sprite is a child named Sprite.
//
// The copy has no Path, since saving it over the scene would lose the links.
func (p *Project) Resolve(s *Scene) (*Scene, error) {
	v, top, err := p.expand(s)
	if err != nil {
		return nil, err
	}
	var k sceneKeys
	sceneLayout().Load(v, &k)
	resolved := &k.Scene
	resolved.source, resolved.Root = v, newRoot()
	resolved.Root.Name = s.Root.Name
	top.buildChildren(resolved.Root)
	p.attach(resolved, "")
	resolved.addImplied(!top.hasCamera(map[*expandedNode]bool{}))
	return resolved, nil
}

// expand returns a scene's text, edits included, and its nodes with their links expanded.
func (p *Project) expand(s *Scene) (v jsondoc.Value, top *expandedNode, err error) {
	if v, err = s.text(); err == nil {
		top, err = newExpander(p, func(check.Finding) {}).scene(s.Path, v)
	}
	if err != nil {
		err = fmt.Errorf("scene %s: %w", cmp.Or(s.Path, s.Name), err)
	}
	return v, top, err
}

func (p *expandedNode) buildChildren(parent *Node) {
	parent.children = make([]*Node, len(p.children))
	for i, child := range p.children {
		n := &loadKeys(child.keys, typeOf(child.keys)).Node
		n.From, n.parent, parent.children[i] = child.from, parent, n
		child.buildChildren(n)
	}
}

// addImplied adds the nodes that the engine makes from older keys.
func (s *Scene) addImplied(needsCamera bool) {
	for n := range s.All() {
		if n.Texture != "" && !n.Type.isSprite() && !n.isLinked() {
			sprite := NewNode(TextureNode, "Sprite")
			sprite.Texture, sprite.Layer, n.Texture = n.Texture, n.Layer, ""
			n.Insert(0, sprite)
		}
	}
	if needsCamera && isObject(s.source.Get("camera")) {
		camera := NewNode(CameraNode, "MainCamera")
		camera.Position, camera.Camera.Target, camera.Camera.Zoom = s.Camera.Target, s.Camera.Target, s.Camera.Zoom
		s.Add(camera)
	}
}

// Upgrade returns a copy of a scene in the spellings that the engine now
// writes. Links stay links, and comments and unknown keys stay too.
func (p *Project) Upgrade(s *Scene) (*Scene, error) {
	v, top, err := p.expand(s)
	if !v.Exists() { // components matter only for their cameras, so a broken one is ignored
		return nil, err
	}
	work := p.attach(loadScene(v), s.Path)
	work.addImplied(!top.hasCamera(map[*expandedNode]bool{}))
	work.Format = max(work.Format, currentFormat)
	d, err := work.draft(upgraded)
	if err != nil {
		return nil, err
	}
	d.Delete("camera")
	d.MoveFirst("format")
	if v, err = reread(d); err != nil {
		return nil, err
	}
	return p.attach(loadScene(v), s.Path), nil
}

// MarshalPlain returns the scene as the engine lays a file out: plain JSON
// indented by two spaces, with vectors on one line and at most four decimals.
func (s *Scene) MarshalPlain() ([]byte, error) {
	v, err := s.text()
	if err != nil {
		return nil, err
	}
	return jsondoc.Plain(v, func(number jsondoc.Value) string {
		f, _ := number.Float()
		return decimal(f)
	}).Bytes()
}

// decimal spells a number with at most four decimals, and never as -0.
func decimal(f float64) string {
	s := strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(f, 'f', 4, 64), "0"), ".")
	if s == "-0" {
		return "0"
	}
	return s
}
