package rayzr

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
)

const (
	sample  = "../examples/rayzr"
	harbour = "scenes/harbour.scene.json"
	cove    = "scenes/cove.scene.json"
)

func openSample(t testing.TB) *Project {
	t.Helper()
	p, err := Open(sample)
	testkit.Must(t, err)
	return p
}

// qoi is the header of an image of 200 by 100 pixels.
const qoi = "qoif\x00\x00\x00\xc8\x00\x00\x00\x64\x04\x00"

// inMemory returns files from names and contents in turn, with a project.json that lists main.scene.json.
func inMemory(pairs ...string) fstest.MapFS {
	files := fstest.MapFS{ProjectFile: {Data: []byte(`{"scenes": ["main.scene.json"]}`)}, "a.png": {Data: []byte(qoi)}}
	for i := 0; i < len(pairs); i += 2 {
		files[pairs[i]] = &fstest.MapFile{Data: []byte(pairs[i+1])}
	}
	return files
}

func parseConfig(data []byte) (*Config, error) {
	v, err := parseObject(data)
	return loadConfig(v), err
}

func sceneWith(nodes string) string { return `{"root": {"children": [` + nodes + `]}}` }

func loadNodes(t testing.TB, nodes string, files ...string) (*Project, *Scene) {
	t.Helper()
	p, err := Load(inMemory(append(files, "main.scene.json", sceneWith(nodes))...))
	testkit.Must(t, err)
	s, err := p.Scene("")
	testkit.Must(t, err)
	return p, s
}

var sameValues = cmp.Options{
	cmpopts.IgnoreUnexported(Node{}, Scene{}, Config{}), cmpopts.EquateEmpty(), cmpopts.EquateApprox(0, 1e-9),
}

func expect[T any](t interface {
	Helper()
	Errorf(string, ...any)
}, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, sameValues); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// flat lists a scene's nodes with their paths, for comparing whole trees.
func flat(s *Scene) (nodes []any) {
	for n := range s.All() {
		nodes = append(nodes, n.Path(), n)
	}
	return nodes
}

func shape(t ShapeType, edit func(*Shape)) []Shape {
	s := NewShape(t)
	edit(&s)
	return []Shape{s}
}

func TestSampleLoadsAlikeFromFolderAndPackage(t *testing.T) {
	pack := filepath.Join(t.TempDir(), "game.rayzr")
	_, err := Export(t.Context(), sample, pack, ExportOptions{Strict: true})
	testkit.Must(t, err)
	for _, path := range []string{sample, pack} {
		p, err := Open(path)
		testkit.Must(t, err)
		defer p.Close()
		expect(t, "window", p.Config.Window, Window{"Keep the light burning", 1600, 900, 960, 540, 60, nil})
		expect(t, "gravity", p.Config.Physics.Gravity, Vec2{0, 860})

		old, err := p.Scene("")
		testkit.Must(t, err)
		expect(t, "scene", []any{old.Path, old.Name, old.DrawBounds, old.Camera},
			[]any{harbour, "Harbour", true, SceneCamera{Vec2{480, 270}, 1}})
		expect(t, "static", old.Find("Pier").Shapes,
			shape(Box, func(s *Shape) { s.Size, s.Friction, s.Restitution = Vec2{880, 32}, 0.9, 0 }))
		expect(t, "sprite", old.Find("Lighthouse").Pivot, Vec2{0.5, 1})
		expect(t, "ray", old.Find("Lighthouse/Beam").Ray, &Ray{Vec2{-4, -1}, 520})
		expect(t, "timer", old.Find("Blink").Timer, &Timer{2.5, true, true})
		expect(t, "body", old.Find("Barrel").Body, &Body{0.8, false, 0.05, 0.2})
		expect(t, "script", old.Find("Barrel").Script,
			&Script{Path: "assets/scripts/barrel.lua", Properties: map[string]any{"oil": 3.0, "sealed": true}})
		expect(t, "character", old.Find("Keeper").Character, &Character{180, 400, 14, 28})
		expect(t, "area", old.Find("Doorstep").Shapes,
			shape(Box, func(s *Shape) { s.Size, s.Friction, s.Restitution, s.IsSensor = Vec2{96, 80}, 0.3, 0, true }))
		expect(t, "particles", old.Find("Spray").Particles, &Particles{40, 0.75, true, true, 100})
		expect(t, "camera", old.Find("Rig/View").Camera, &Camera{Zoom: 1, Current: true})

		now, err := p.Scene("Cove")
		testkit.Must(t, err)
		expect(t, "background", now.Background, &Color{16, 26, 44, 255})
		expect(t, "static", now.Find("Shore").Shapes[1].Vertices,
			[]Vec2{{480, 470}, {510, 410}, {560, 420}, {590, 470}})
		expect(t, "sprite", now.Find("Lighthouse").Texture, "assets/textures/lighthouse.png")
		expect(t, "ray", now.Find("Beam").Ray, &Ray{Vec2{-1, 0}, 380})
		expect(t, "timer", now.Find("Blink").Timer, &Timer{Duration: 4})
		expect(t, "body", now.Find("Raft").Body, &Body{0.2, true, 0.05, 0.05})
		expect(t, "character", now.Find("Keeper").Character, &Character{200, 320, 12, 32})
		expect(t, "area", now.Find("Whirlpool").Shapes,
			shape(Capsule, func(s *Shape) { s.Radius, s.Size, s.Rotation, s.IsSensor = 26, Vec2{0, 70}, 90, true }))
		expect(t, "particles", now.Find("Mist").Particles, &Particles{12, 2, false, true, 100})
		expect(t, "camera", now.Find("Rig/View").Camera, &Camera{Zoom: 1.25, Target: Vec2{480, 290}, Current: true})
	}
}

// The engine's description holds one project.json and one scene.
func TestExamplesOfTheDescription(t *testing.T) {
	text, err := os.ReadFile(testkit.Outside(t, "formats/rayzr.txt"))
	testkit.Must(t, err)
	objects := regexp.MustCompile(`(?ms)^\{.*?^\}`).FindAllString(strings.ReplaceAll(string(text), "\r", ""), -1)
	config, err := parseConfig([]byte(objects[0]))
	testkit.Must(t, err)
	scene, err := ParseScene([]byte(objects[1]))
	testkit.Must(t, err)
	files := inMemory(ProjectFile, objects[0], config.Scenes[0], objects[1], config.Scenes[1], "{}")
	for n := range scene.All() {
		if n.Script != nil {
			files[n.Script.Path] = &fstest.MapFile{}
		} else if n.Texture != "" {
			files[n.Texture] = &fstest.MapFile{}
		}
	}
	report, err := CheckFS(t.Context(), files, Options{})
	testkit.Must(t, err)
	expect(t, "findings", len(report.Findings), 0)
	expect(t, "saved", marshal(t, scene), objects[1])
}

func TestDefaults(t *testing.T) {
	c, err := parseConfig([]byte(`{"window": {"width": 640}, "export": {"presets": [{}]}}`))
	testkit.Must(t, err)
	expect(t, "config", c, &Config{
		Name: "Untitled Project", Version: "1.0.0", InitialScene: "main",
		Window: Window{"Rayzr", 640, 720, 1280, 720, 60, nil}, Physics: Physics{Gravity: Vec2{0, 980}, DebugDraw: true},
		Video: Video{VSync: true, Resizable: true}, Audio: Audio{MasterVolume: 1, MusicVolume: 1, SFXVolume: 1},
		Input:  Input{TouchAsMouse: true},
		Export: ExportConfig{Compress: true, IncludeFont: true, Presets: []Preset{{SingleFile: true}}},
	})
	layers := strings.Fields("Layer1 Layer2 Layer3 Layer4 Layer5 Layer6 Layer7 Layer8 Layer9 Layer10 Layer11 " +
		"Layer12 Layer13 Layer14 Layer15 Layer16")
	expect(t, "shape", NewShape(Box), Shape{
		Type: Box, Size: Vec2{40, 40}, CornerRadius: 4, Radius: 20, Point1: Vec2{-25, 0}, Point2: Vec2{25, 0},
		Vertices: []Vec2{{-20, -20}, {20, -20}, {20, 20}, {-20, 20}}, VertexCount: 4, Density: 1, Friction: 0.6,
		Restitution:  0.2,
		SensorEvents: true, ContactEvents: true, CategoryLayers: layers[:1], MaskLayers: layers,
	})
}

func TestNodes(t *testing.T) {
	old := func(size float64) []Shape {
		return shape(Box, func(s *Shape) { s.Size, s.Friction, s.Restitution = Vec2{size, size}, 0.3, 0 })
	}
	centre := Vec2{0.5, 0.5}
	for text, want := range map[string]Node{
		`{}`:                    {Type: PlainNode, Name: "Node"},
		`{type: "SPRITE"}`:      {Type: TextureNode, Name: "SPRITE", Pivot: centre},
		`{type: "lightnode"}`:   {Type: "LightNode", Name: "lightnode"},
		`{type: "Ghost", x: 1}`: {Type: "Ghost", Name: "Ghost", Extra: map[string]any{"x": 1.0}},

		`{name: "n", layer: 9.5, z_index: -2.9, position: [1], scale: "big", visible: 0, component: true}`: {
			Type: PlainNode, Name: "n", Layer: 7, ZIndex: -2,
		},

		`{type: "timer"}`:   {Type: TimerNode, Name: "timer", Timer: &Timer{Duration: 1}},
		`{type: "raycast"}`: {Type: RaycastNode, Name: "raycast", Ray: &Ray{Vec2{1, 0.5}, 450}},
		`{type: "particle"}`: {Type: ParticleEmitterNode, Name: "particle",
			Particles: &Particles{100, 2, true, true, 100}},
		`{type: "character_mover"}`: {Type: CharacterMoverNode, Name: "character_mover",
			Character: &Character{240, 320, 14, 28}},
		`{type: "area"}`: {Type: AreaNode, Name: "area"},

		`{type: "camera", camera: {zoom: 2, target_position: [3, 4]}}`: {
			Type: CameraNode, Name: "camera",
			Camera: &Camera{Zoom: 2, Current: true, IgnoredTarget: &Vec2{3, 4}},
		},
		`{type: "camera", properties: {targetZoom: 3, x: 1}, camera: {zoom: 2}}`: {
			Type: CameraNode, Name: "camera", Camera: &Camera{Zoom: 3, Current: true},
			Properties: map[string]any{"x": 1.0},
		},

		`{type: "dynamicbody", physics: {shape: {type: "star"}}}`: {
			Type: DynamicBodyNode, Name: "dynamicbody", Body: &Body{1, false, 0.05, 0.05}, Shapes: old(32),
		},
		`{type: "staticbody", physics: {shape: {}}}`: {
			Type: StaticBodyNode, Name: "staticbody", Shapes: old(64),
		},
		`{type: "staticbody", shapes: [], physics: {shape: {}}}`: {Type: StaticBodyNode, Name: "staticbody"},
		`{type: "staticbody", shapes: [7, {type: "ROUNDEDBOX"}]}`: {
			Type: StaticBodyNode, Name: "staticbody", Shapes: []Shape{NewShape(RoundedBox)},
		},
		`{type: "staticbody", physics: {shape: {type: "CIRCLE"}}}`: {
			Type: StaticBodyNode, Name: "staticbody",
			Shapes: shape(Circle, func(s *Shape) { s.Radius, s.Friction, s.Restitution = 16, 0.3, 0 }),
		},

		`{name: "n", texture_path: "old\\a.png", texture: "b.png"}`: {Type: PlainNode, Name: "n", Texture: "old/a.png"},
		`{name: "n", texture_path: "", texture: {path: "b.png"}}`:   {Type: PlainNode, Name: "n", Texture: "b.png"},
	} {
		_, s := loadNodes(t, text)
		want.Scale, want.Enabled, want.Visible = Vec2{1, 1}, true, true
		expect(t, text, s.Root.children[0], &want)
	}
}

func TestPivots(t *testing.T) {
	for keys, want := range map[string][2]Vec2{
		`type: "TextureNode", texture: "a.png", origin: [50, 150]`:                         {{0.25, 1.5}, {}},
		`type: "AtlasSpriteNode", texture: "a.png", origin: [50, 0], scale: [2,2]`:         {{0.25, 0}, {}},
		`type: "FrameAnimationNode", frames: ["a.png"], origin: [200, 100]`:                {{1, 1}, {}},
		`type: "TextureNode", texture: "a.png", origin: [0, 0]`:                            {{0.5, 0.5}, {}},
		`type: "TextureNode", texture: "a.png", origin: [8, 8], pivot: [0, 1]`:             {{0, 1}, {8, 8}},
		`type: "TextureNode", texture: "gone.png", origin: [8, 8]`:                         {{0.5, 0.5}, {8, 8}},
		`type: "AnimationPlayerNode"`:                                                      {},
		`type: "AnimationPlayerNode", animations: [{frames: ["a.png"]}], origin: [50, 50]`: {{0.25, 0.5}, {}},
		`type: "AnimationPlayerNode", animations: [{sheet: "a.png"}], origin: [50, 50]`:    {{}, {50, 50}},
		`type: "NineSliceNode", properties: {texturePath: "a.png"}, origin: [50, 50]`:      {{0.25, 0.5}, {}},
		`type: "TextNode", texture: "a.png", origin: [50, 50]`:                             {{0.25, 0.5}, {}},
		`type: "TextNode", origin: [50, 50]`:                                               {{}, {50, 50}},
		`type: "NineSliceNode"`:                                                            {},
		`type: "TextNode", properties: {centered: true}`:                                   {{0.5, 0.5}, {}},
		`type: "TextNode", properties: {centered: true}, pivot: [1, 0]`:                    {{1, 0}, {}},
	} {
		_, s := loadNodes(t, "{"+keys+"}")
		n := s.Root.children[0]
		expect(t, keys, [2]Vec2{n.Pivot, n.Origin}, want)
		resolved := resolve(t, "{"+keys+"}").Root.children[0]
		expect(t, "resolved "+keys, [2]Vec2{resolved.Pivot, resolved.Origin}, want)
		clone, err := n.Clone()
		testkit.Must(t, err)
		expect(t, "a clone of "+keys, clone, n)
	}
}

func TestWorld(t *testing.T) {
	s, err := ParseScene([]byte(`{root: {position: [999, 999], children: [
		{name: "a", position: [10, 20], scale: [-2, 3], rotation: 90, children: [
			{name: "b", position: [1, 1], scale: [2, 2], rotation: 10},
			{name: "hud", type: "ScreenLayerNode", position: [5, 5], children: [{name: "c", position: [1, 0]}]}]}]}}`))
	testkit.Must(t, err)
	expect(t, "b", s.Find("b").World(), Transform{Vec2{7, 18}, Vec2{-4, 6}, 100})
	expect(t, "c", s.Find("a/hud/c").World(), Transform{Vec2{6, 5}, Vec2{1, 1}, 0})
}

func TestTree(t *testing.T) {
	_, s := loadNodes(t, `{name: "a", children: [{name: "x", uid: "00000001"}]}, {name: "x"}, {name: "b"}`)
	expect(t, "a path beats a name", s.Find("x").Path(), "x")
	expect(t, "by UID", s.Find("00000001").Path(), "a/x")
	expect(t, "upwards", s.Find("a/x").Find("../../b").Path(), "b")
	expect(t, "absent", []*Node{s.Find("a/b"), s.Find(""), s.Find("../a")}, []*Node{nil, nil, nil})
	clone, err := s.Find("a").Clone()
	testkit.Must(t, err)
	s.Find("b").Add(s.Find("x"), clone)
	var seen []string
	for n := range s.All() {
		if seen = append(seen, n.Path()); n.Path() == "a" {
			n.Remove()
		}
	}
	expect(t, "walk", seen, []string{"a", "b", "b/x", "b/a", "b/a/x"})
}

func TestSceneNames(t *testing.T) {
	p, err := Load(inMemory(ProjectFile,
		`{initial_scene: "Start", scenes: ["a.scene.json", "s\\b.scene.json", "b.scene.json"]}`,
		"a.scene.json", `{name: "Start"}`, "s/b.scene.json", `{name: "Start"}`,
		"b.scene.json", `{}`, "other.json", `{}`))
	testkit.Must(t, err)
	for name, want := range map[string]string{"": "a.scene.json", "b": "s/b.scene.json", "b.scene.json": "b.scene.json",
		"./other.json": "other.json"} {
		s, err := p.Scene(name)
		testkit.Must(t, err)
		expect(t, name, s.Path, want)
	}
	for name, hint := range map[string]string{"start": `did you mean "Start"?`, "../a.scene.json": "", "s": ""} {
		if _, err := p.Scene(name); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), hint) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestBadFiles(t *testing.T) {
	if _, err := Open(t.TempDir()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an empty folder: %v", err)
	}
	_, err := Load(inMemory(ProjectFile, "\n[]"))
	if err == nil || !strings.Contains(err.Error(), "project.json: line 2: the file must hold an object") {
		t.Errorf("an array: %v", err)
	}
	_, err = ParseScene([]byte(`{"root":` + strings.Repeat(`{"children":[`, 100_000)))
	if !errors.Is(err, gamepak.ErrLimit) {
		t.Errorf("deep nesting: %v", err)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean, err := os.ReadFile(filepath.Join(sample, cove))
	testkit.Must(t, err)
	want, err := ParseScene(clean)
	testkit.Must(t, err)
	untidy := "\ufeff" + strings.NewReplacer("\n", " // note\r\n", "textures/", `textures\\`, `": 12,`, `": 12.0,`,
		`"Capsule"`, `'capsule'`,
		`"AreaNode"`, `"AREANODE"`, "true\n", "true,\r\n").Replace(string(clean))
	got, err := ParseScene([]byte(untidy))
	testkit.Must(t, err)
	expect(t, "nodes", flat(got), flat(want))
	expect(t, "saved", marshal(t, got), untidy)
}

func TestManySiblingsKeepTheirOrder(t *testing.T) {
	nodes := make([]string, 2*siblingsPerJob+1)
	for i := range nodes {
		nodes[i] = fmt.Sprintf(`{type: "sprite", name: "n%d", children: [{type: "timer", name: "t"}]}`, i)
	}
	_, s := loadNodes(t, strings.Join(nodes, ","))
	var paths, want []string
	for n := range s.All() {
		paths = append(paths, n.Path())
	}
	for i := range nodes {
		want = append(want, fmt.Sprintf("n%d", i), fmt.Sprintf("n%d/t", i))
	}
	expect(t, "paths", paths, want)
}
