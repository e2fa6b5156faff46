package rayzr

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// A figure is one thing to draw, in world coordinates.
type figure struct {
	node   *Node
	class  string
	points []Vec2
	closed bool
	faint  bool      // it or a node above it is hidden or disabled
	image  *picture  // nil unless it is a sprite
	place  Transform // from the image's pixels to the world
	crop   rect      // the part of the image to show; zero for all of it
}

// A picture is an image that sprites show.
type picture struct {
	id           int
	name, format string
	size         Vec2
}

// A drawing gathers the figures of a resolved scene.
type drawing struct {
	project  *Project
	screen   Transform // from the screen to the world
	marker   float64   // half the width of a marker, in the world
	figures  []figure
	pictures map[string]*picture
}

func (p *Project) newDrawing(s *Scene) *drawing {
	d := &drawing{project: p, pictures: map[string]*picture{}}
	view := *s.Root.screen
	camera, centre, zoom := s.view()
	d.screen = Transform{Position: centre.plus(view.scaled(-0.5 / zoom)), Scale: Vec2{1 / zoom, 1 / zoom}}
	d.marker = max(view.X, view.Y) / zoom / 200
	d.addChildren(s.Root, identity, false, false)
	slices.SortStableFunc(d.figures, func(a, b figure) int {
		return cmp.Or(cmp.Compare(a.node.Layer, b.node.Layer), cmp.Compare(a.node.ZIndex, b.node.ZIndex))
	})
	frame := d.screen.applyAll(rect{max: view}.corners())
	d.figures = append(d.figures, figure{node: camera, class: "camera", points: frame, closed: true})
	d.figures = slices.DeleteFunc(d.figures, func(f figure) bool {
		tooFar := func(p Vec2) bool { return !(math.Hypot(p.X, p.Y) < 1e15) } // true for NaN too
		return len(f.points) == 0 || slices.ContainsFunc(f.points, tooFar)
	})
	return d
}

// view returns the first current camera, or else the first, and what it looks at.
func (s *Scene) view() (camera *Node, centre Vec2, zoom float64) {
	for n := range s.All() {
		if n.Camera != nil && (camera == nil || n.Camera.Current && !camera.Camera.Current) {
			camera = n
		}
	}
	if camera == nil {
		return NewNode(CameraNode, "Camera"), s.Root.screen.scaled(0.5), 1 // the view then starts at the origin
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

func (d *drawing) addChildren(parent *Node, above Transform, faint, onScreen bool) {
	for _, n := range parent.children {
		t, faint, onScreen := n.within(above), faint || !n.Visible || !n.Enabled, onScreen || n.Type == ScreenLayerNode
		if onScreen {
			d.add(figure{node: n, faint: faint}, d.screen.compose(t))
		} else {
			d.add(figure{node: n, faint: faint}, t)
		}
		d.addChildren(n, t, faint, onScreen)
	}
}

// add adds the figures of one node, which lies at t.
func (d *drawing) add(f figure, t Transform) {
	n := f.node
	info, _ := n.Type.info()
	if f.class, f.closed = info.class, true; f.class == "" && n.isLinked() {
		f.class = "other" // a placeholder
	}
	shapes := n.Shapes
	if n.Character != nil && len(shapes) == 0 {
		shapes = []Shape{{Type: Capsule, Radius: n.Character.Radius, Size: Vec2{Y: n.Character.Height}}}
	}
	for _, shape := range shapes {
		f.points, f.closed = shape.outline()
		t.applyAll(f.points)
		d.figures = append(d.figures, f)
	}
	if f.class == "" || len(shapes) > 0 {
		return
	}
	switch size, pivot := d.box(n); {
	case n.Ray != nil:
		dir := n.Ray.Direction
		reach := dir.scaled(n.Ray.Length / cmp.Or(math.Hypot(dir.X, dir.Y), 1)).turned(t.Rotation)
		f.points, f.closed = []Vec2{t.Position, t.Position.plus(reach)}, false
	case size.X > 0 && size.Y > 0:
		corner := pivot.times(size).scaled(-1)
		f.points = t.applyAll(rect{corner, corner.plus(size)}.corners())
	case (n.Type.isSprite() || n.Type == AnimationPlayerNode) && n.image() != "":
		d.placeSprite(&f, t)
	case len(list(n.Extra["points"])) > 1: // of a line or path; a path's curves are drawn straight
		for _, point := range list(n.Extra["points"]) {
			f.points = append(f.points, t.Apply(pair(point)))
		}
		f.closed = n.Properties["closed"] == true
	default:
		f.points = Transform{t.Position, identity.Scale, 45}.applyAll(roundedBox(Vec2{d.marker, d.marker}, 0))
	}
	d.figures = append(d.figures, f)
}

// box returns the size of a node that is drawn as an outlined rectangle, and which
// point of it lies at the node's position, as a fraction. The size is zero for any other node.
func (d *drawing) box(n *Node) (size, pivot Vec2) {
	switch n.Type {
	case "TileMapNode":
		tilemap := object(n.Extra["tilemap"])
		cell := cmp.Or(pair(n.Properties["cellSize"]), pair(tilemap["tile_size"]))
		return cell.times(pair(tilemap["map_size"])), pivot
	case AnimationPlayerNode: // one cell of a sprite sheet
		animation := object(first(n.Extra["animations"]))
		if sheet, _ := animation["sheet"].(string); sheet != "" {
			whole, grid := d.picture(sheet).size, pair(animation["grid"])
			size = cmp.Or(pair(animation["cell_size"]), Vec2{whole.X / max(grid.X, 1), whole.Y / max(grid.Y, 1)})
		}
		return size, n.Pivot
	case TextNode: // an estimate, since no font is read
		text, _ := n.Properties["text"].(string)
		height, _ := n.Properties["fontSize"].(float64)
		for line := range strings.Lines(text) {
			size = Vec2{max(size.X, 0.5*float64(utf8.RuneCountInString(strings.TrimSpace(line)))), size.Y + 1.2}
		}
		return size.scaled(cmp.Or(height, 24)), n.Pivot
	case "VisibilityNotifierNode":
		return pair(n.Properties["size"]), Vec2{0.5, 0.5}
	}
	return pair(n.Properties["size"]), n.Pivot
}

func (d *drawing) picture(name string) *picture {
	name = cleanPath(name)
	if d.pictures[name] == nil {
		size, format := d.project.measure(name)
		d.pictures[name] = &picture{len(d.pictures), name, format, size}
	}
	return d.pictures[name]
}

func (d *drawing) placeSprite(f *figure, t Transform) {
	n := f.node
	f.image = d.picture(n.image())
	size := cmp.Or(f.image.size, Vec2{32, 32})
	if region := list(n.Extra["region"]); n.Type == AtlasSpriteNode && len(region) >= 4 {
		if corner, part := pair(region), pair(region[2:]); part.X > 0 && part.Y > 0 {
			f.crop, size = rect{corner, corner.plus(part)}, part
		}
	}
	origin := n.Pivot.times(size)
	if n.Type == TextureNode || n.Type == AtlasSpriteNode {
		origin = cmp.Or(n.Origin, origin)
	}
	f.place = t.compose(Transform{Position: origin.scaled(-1), Scale: identity.Scale})
	f.points = f.place.applyAll(rect{max: size}.corners())
}
