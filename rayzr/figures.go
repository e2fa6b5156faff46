package rayzr

import (
	"cmp"
	"math"
	"slices"
)

// A figure is one thing to draw, in world coordinates.
type figure struct {
	node   *Node
	class  string
	points []Vec2
	closed bool
	faint  bool      // it or a node above it is hidden or disabled
	image  *picture  // with the place of its top left corner:
	place  Transform // in image pixels
}

// A picture is an image that sprites show.
type picture struct {
	id           int
	name, format string
	size         Vec2
}

// A sketch gathers the figures of a resolved scene.
type sketch struct {
	project  *Project
	screen   Transform // from the screen to the world
	figures  []figure
	pictures map[string]*picture
}

func (p *Project) sketch(s *Scene) *sketch {
	k := &sketch{project: p, pictures: map[string]*picture{}}
	view := Vec2{p.Config.Window.VirtualWidth, p.Config.Window.VirtualHeight}
	camera, centre, zoom := s.view()
	k.screen = Transform{Position: centre.plus(view.scaled(-0.5 / zoom)), Scale: Vec2{1 / zoom, 1 / zoom}}
	k.addChildren(s.Root, identity, false, false)
	slices.SortStableFunc(k.figures, func(a, b figure) int {
		return cmp.Or(cmp.Compare(a.node.Layer, b.node.Layer), cmp.Compare(a.node.ZIndex, b.node.ZIndex))
	})
	k.figures = append(k.figures, figure{node: camera, class: "camera", points: k.screen.applyAll(rect{max: view}.corners()), closed: true})
	k.figures = slices.DeleteFunc(k.figures, func(f figure) bool {
		const far = 1e15 // and so neither infinite nor NaN
		return len(f.points) == 0 || slices.ContainsFunc(f.points, func(p Vec2) bool { return !(math.Hypot(p.X, p.Y) < far) })
	})
	return k
}

// view returns the first current camera, or else the first, and what it looks at.
func (s *Scene) view() (camera *Node, centre Vec2, zoom float64) {
	for n := range s.All() {
		if n.Camera != nil && (camera == nil || n.Camera.Current && !camera.Camera.Current) {
			camera = n
		}
	}
	if camera == nil {
		return NewNode(CameraNode, "Camera"), s.Camera.Target, 1
	}
	centre, zoom = cmp.Or(camera.Camera.Target, camera.World().Position), camera.Camera.Zoom
	if path := camera.Camera.Follow; path != "" {
		if followed := cmp.Or(camera.at(path), s.Find(path)); followed != nil {
			centre = followed.World().Position
		}
	}
	if zoom <= 0 {
		zoom = 1
	}
	return camera, centre, zoom
}

func (k *sketch) addChildren(parent *Node, above Transform, faint, onScreen bool) {
	for _, n := range parent.children {
		t, faint, onScreen := n.within(above), faint || !n.Visible || !n.Enabled, onScreen || n.Type == ScreenLayerNode
		if onScreen {
			k.add(figure{node: n, faint: faint}, k.screen.compose(t))
		} else {
			k.add(figure{node: n, faint: faint}, t)
		}
		k.addChildren(n, t, faint, onScreen)
	}
}

var shapeClasses = map[Type]string{
	StaticBodyNode: "static", DynamicBodyNode: "dynamic", KinematicBodyNode: "kinematic",
	CharacterMoverNode: "character", AreaNode: "area",
}

func (k *sketch) add(f figure, t Transform) {
	n := f.node
	shapes := n.Shapes
	if n.Character != nil {
		shapes = append([]Shape{{Type: Capsule, Radius: n.Character.Radius, Size: Vec2{Y: n.Character.Height}}}, shapes...)
	}
	for _, shape := range shapes {
		points, closed := shape.outline()
		f.class, f.points, f.closed = shapeClasses[n.Type], t.applyAll(points), closed
		k.figures = append(k.figures, f)
	}
	switch {
	case n.Ray != nil:
		d := n.Ray.Direction
		reach := d.scaled(n.Ray.Length / cmp.Or(math.Hypot(d.X, d.Y), 1)).turned(t.Rotation)
		f.class, f.points = "ray", []Vec2{t.Position, t.Position.plus(reach)}
	case n.Particles != nil:
		f.class, f.closed = "particles", true
		f.points = Transform{t.Position, identity.Scale, 45}.applyAll(roundedBox(Vec2{6, 6}, 0))
	case (n.Type.isSprite() || n.Type == AnimationPlayerNode) && n.image() != "":
		k.placeSprite(&f, t)
	default:
		return
	}
	k.figures = append(k.figures, f)
}

func (k *sketch) placeSprite(f *figure, t Transform) {
	name := cleanPath(f.node.image())
	if k.pictures[name] == nil {
		size, format := k.project.measure(name)
		k.pictures[name] = &picture{len(k.pictures), name, format, cmp.Or(size, Vec2{32, 32})}
	}
	f.class, f.closed, f.image = "sprite", true, k.pictures[name]
	origin := f.node.Pivot.times(f.image.size)
	if f.node.Type == TextureNode || f.node.Type == AtlasSpriteNode {
		origin = cmp.Or(f.node.Origin, origin)
	}
	f.place = t.compose(Transform{Position: origin.scaled(-1), Scale: identity.Scale})
	f.points = f.place.applyAll(rect{max: f.image.size}.corners())
}
