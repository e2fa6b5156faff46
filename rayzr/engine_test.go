package rayzr

// These tests hold what the engine's source says that it reads, and what its editor writes.

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/testkit"
)

func findings(t *testing.T, files ...string) (all []string) {
	t.Helper()
	report, err := CheckFS(t.Context(), inMemory(files...), Options{})
	testkit.Must(t, err)
	for _, f := range report.Findings {
		all = append(all, f.String())
	}
	return all
}

func TestWhatTheEditorWritesIsClean(t *testing.T) {
	const flags = `uid: "abcd1234", position: [0, 0], scale: [1, 1], rotation: 0, enabled: true, visible: true,
		layer: 0, z_index: 1, y_sort: true, y_sort_offset: 2, pause_mode: "always", texture_filter: "nearest",
		pixel_snap: "on", text_pixels: "crisp", lit_layers: 2, ignore_lighting: true, emission: "#ff6020ff",
		emission_strength: 1.5, paused: true, editor_locked: true, editor_hidden: true, tags: ["t"], signals: [],
		connections: []`
	own := map[string]string{
		"AnimationPlayerNode": `pivot: [0, 0], fps: 8, animation: "a", default_animation: "a", animations: []`,
		"AsepriteNode":        `pivot: [0, 0]`,
		"AtlasSpriteNode":     `pivot: [0, 0], origin: [1, 1], texture: "a.png", region: [0, 0, 4, 4]`,
		"BehaviorTreeNode":    `behavior_tree: {}`,
		"CameraNode":          `follow: "../Hero"`,
		"FrameAnimationNode":  `pivot: [0, 0], fps: 8, loop: true, frames: ["a.png"]`,
		"GoapNode":            `goap: {}`,
		"JointNode":           `joint: {a: "", b: ""}`,
		"LdtkLevelNode":       `ldtk: {}`,
		"LevelGeneratorNode":  `level_generator: {params: []}`,
		"LightOccluderNode":   `shapes: [{type: "Box"}]`,
		"LineNode":            `points: []`,
		"MusicNode":           `audio: ""`,
		"OscillatorNode":      `oscillator: {}`,
		"ParticleEmitterNode": `particle_texture: "a.png", color_ramp: [], size_curve: [], alpha_curve: [], ` +
			`speed_curve: []`,
		"PathNode":         `points: []`,
		"SoundNode":        `sounds: []`,
		"SpawnerNode":      `spawner: {entries: []}`,
		"StateMachineNode": `state_machine: {}`,
		"TileMapNode":      `tilemap: {tileset: "a.png"}`,
		"UIContainerNode":  `properties: {direction: "Vertical"}`,
		"VectorShapeNode":  `pivot: [0, 0]`,
	}
	var nodes []string
	for _, name := range typeNames() {
		keys := fmt.Sprintf(`%s, exposed: [], material: {shader: ""}, %s`, flags, own[name])
		nodes = append(nodes, fmt.Sprintf(`{type: %q, %s}`, name, keys),
			fmt.Sprintf(`{type: %q, node_type: "T.node.json", %s}`, name, keys),
			fmt.Sprintf(`{type: %q, %s, component: "c.component.json", overrides: {".": {%s}}}`, name, flags, keys))
		// Only the common types report every unknown key, so ask the layout itself.
		v, err := parseObject([]byte("{" + keys + "}"))
		testkit.Must(t, err)
		for key := range v.Members() {
			expect(t, name+" knows "+key.Text(), Type(name).layout().Knows(key.Text()), true)
		}
	}
	expect(t, "findings", findings(t, "main.scene.json", sceneWith(strings.Join(nodes, ",\n")),
		"c.component.json", `{name: "C", component: true, type: "Node", children: [{name: "x"}]}`,
		"T.node.json", `{format: 1, name: "T", base: "Node", icon: "", color: "", category: "", description: ""}`,
		ProjectFile, `{scenes: ["main.scene.json"], scripting: {lua_checks: "strict"}, lighting: {layers: ["World"]},
			physics: {fps: 60}, input: {gamepad_fallback: false}, palette: [], scene_flow: {}, debug: {},
			accessibility: {}, export: {targets: ["web"], mods: "off", android_key_alias: "", macos_sign: ""}}`), nil)
}

func TestAliases(t *testing.T) {
	for alias, want := range map[Type]Type{
		"spawner": "SpawnerNode", "HUD": ScreenLayerNode, "Picture In Picture": "ViewportNode", "empty": PlainNode,
		"AnimationNode": FrameAnimationNode, "uipanelnode": "UIContainerNode", "UIXYPlot": "UIXYPlotNode",
		"kinematic_physics": KinematicBodyNode, "shadow caster": "LightOccluderNode", "Wizard": "Wizard",
	} {
		expect(t, string(alias), alias.canonical(), want)
	}
	expect(t, "types", len(typeNames()), 75)
}

func TestWhatTheEngineMissesOrIgnores(t *testing.T) {
	nodes := func(nodes string, files ...string) []string {
		return append(files, "main.scene.json", sceneWith(nodes), "c.component.json", `{children: [{name: "X"}]}`)
	}
	file := func(name, text string, more ...string) []string { return nodes("", append(more, name, text)...) }
	presets := func(list string) []string {
		return file(ProjectFile, `{scenes: ["main.scene.json"], export: {presets: [`+list+`]}}`)
	}
	for _, c := range []struct {
		files []string
		want  []string // a part of each finding
	}{
		{
			nodes(`{type: "text", properties: {font: "a.ttf"}}, {type: "nineslice", properties: {texturePath: ` +
				`"b.png"}}`),
			[]string{`error: font "a.ttf"`, `error: texture "b.png"`},
		},
		{nodes(`{type: "torch", properties: {texture: "b.png"}}`), []string{`error: texture "b.png"`}},
		{nodes(`{type: "timer", fps: 3}`), []string{`warning: unknown key "fps"`}},
		{nodes(`{type: "hud", properties: {anchor: "Centre"}}`), []string{`warning: "Centre" is none of TopLeft`}},
		{
			nodes(`{type: "AnimationPlayerNode", animations: [{tracks: [
				{kind: "audio", keys: [{t: 0, text: "a.wav"}, [0, "b.wav", "c.wav"]]},
				{kind: "spawn", keys: [{text: "a.json"}, [0, "b.json"]]}, {kind: "method", keys: [{text:
				"go.png"}]}]}]}`),
			[]string{`error: sound "a.wav"`, `error: sound "b.wav"`, `error: component "a.json"`,
				`error: component "b.json"`},
		},
		{
			nodes(`{component: "c.component.json", properties: {a: 1}, texture: "b.png", children: [{}], Layer: 1}`),
			[]string{`unknown key "Layer"`, `ignores the children`, `ignores "properties"`, `ignores "texture"`},
		},
		{
			file("d.component.json", `{children: [{component: "c.component.json", texture: "b.png", children: [{}]}]}`),
			[]string{`ignores the children`, `error: texture "b.png"`},
		},
		{nodes(`{component: "c.component.json", overrides: {$order: {Y: []}}}`), []string{`has no node at "Y"`}},
		{nodes(`{component: "0"}`, nestedComponents(16, 1)...), nil},
		{
			nodes(`{component: "1"}, {component: "0"}`, nestedComponents(17, 1)...),
			[]string{`15:1 (children[0].component): error: "16" is not loaded: the engine stops at 16 levels`},
		},
		{file("T.node.json", `{name: "2D"}`), []string{`(name): error: the engine cannot load this node type`}},
		{file("T.node.json", `{name: "Torch"}`), []string{`is that of a built-in type`}},
		{file("T.node.json", `{name: "T", base: "AreNode"}`), []string{`did you mean "AreaNode"?`}},
		{file("T.node.json", `{name: "T", inherits: "T.node.json"}`), []string{`inherits from itself`}},
		{file("T.node.json", `{name: "T", inherits: "U.node.json"}`), []string{`error: node type "U.node.json"`}},
		{
			file("T.node.json", `{name: "T", script: "t.lua", type: "area", defaults: {texture: "b.png"}}`),
			[]string{`error: texture "b.png"`, `error: script "t.lua"`, `unknown key "type"`},
		},
		{
			file("l.levelgen.json", `{nodes: [{script: "g.lua", rules: [{component: "r.json"}]}]}`),
			[]string{`error: component "r.json"`, `error: script "g.lua"`},
		},
		{file("a.png.import.json", `{emission_map: "e.png"}`), []string{`error: emission map "e.png"`}},
		{presets(`{name: "p"}`), []string{`the preset has no target`}},
		{presets(`{target: "web", window_width: 3}`), []string{`both window_width and window_height`}},
	} {
		if got := findings(t, c.files...); !slices.EqualFunc(got, c.want, strings.Contains) {
			t.Errorf("%q:\n got %q\nwant %q", c.files, got, c.want)
		}
	}
}

func TestInstances(t *testing.T) {
	s := resolve(t, `{name: "A", component: "c", layer: 2, properties: {gravityScale: 9}, texture: "b.png",
		children: [{name: "Extra"}], overrides: {".": {layer: 1, z_index: 4}}}, {name: "B", component: "outer"}`,
		"c", `{type: "DynamicBodyNode", texture: "a.png", properties: {gravityScale: 2}}`,
		"outer", `{children: [{name: "Inner", component: "c", properties: {gravityScale: 7}}]}`)
	a := s.Find("A")
	expect(t, "tree", paths(s), "A A/Sprite B B/Inner B/Inner/Sprite")
	expect(t, "keys", []any{a.Body.GravityScale, a.Find("Sprite").Texture, a.Layer, a.ZIndex},
		[]any{2.0, "a.png", 2, 4})
	expect(t, "in a component's file", s.Find("Inner").Body.GravityScale, 7)
}

func TestOrderOfChildren(t *testing.T) {
	for order, want := range map[string]string{
		`"Y", "X"`: "Y X Z X", `"+X", "z0000000"`: "X Z X Y", `"gone", "Z", "Z", 3`: "Z X Y X",
	} {
		s := resolve(t, `{name: "A", component: "c", overrides: {$added: {".": [{name: "X"}]},
			$order: {".": [`+order+`]}}}`,
			"c", `{children: [{name: "X"}, {name: "Y"}, {name: "Z", uid: "z0000000"}]}`)
		expect(t, order, strings.ReplaceAll(paths(s), "A/", ""), "A "+want)
	}
}

func TestComponentsStopAtSixteenLevels(t *testing.T) {
	s := resolve(t, `{name: "deep", component: "0"}, {name: "fits", component: "4"}`, nestedComponents(20, 1)...)
	deep, fits := slices.Collect(s.Find("deep").All()), slices.Collect(s.Find("fits").All())
	expect(t, "placeholder", []any{len(deep), deep[len(deep)-1].Component}, []any{16, "16"})
	expect(t, "whole", []any{len(fits), fits[len(fits)-1].From}, []any{15, "19"})
}

const smallScreen = `{scenes: ["main.scene.json"], window: {virtual_width: 320, virtual_height: 180}}`

func TestScreenLayersLieAtTheirAnchor(t *testing.T) {
	const hud = `{position: [9, 9], children: [{type: "hud", position: [0, 1], properties: {anchor: %q},
		children: [{name: "Heart", position: [-40, -41]}]}]}`
	expect(t, "default", resolve(t, fmt.Sprintf(hud, "BottomRight")).Find("Heart").World().Position, Vec2{1240, 680})
	for anchor, want := range map[string]Vec2{"top": {120, -40}, "Left": {-40, 50}, "": {-40, -40}} {
		_, s := loadNodes(t, fmt.Sprintf(hud, anchor), ProjectFile, smallScreen)
		expect(t, anchor, s.Find("Heart").World().Position, want)
	}
}

func TestALightBackgroundIsDarkened(t *testing.T) {
	p, s := loadNodes(t, "")
	s.Background = &Color{64, 128, 128, 255}
	var out bytes.Buffer
	testkit.Must(t, p.WriteSVG(&out, s))
	expect(t, "darkened", strings.Contains(out.String(), "rgb(32,64,64)"), true)
}

func TestOutlines(t *testing.T) {
	const frame = "camera 0,0 320,0 320,180 0,180" // without a camera, from the origin
	for node, want := range map[string]string{
		`type: "timer"`: "",
		`type: "character_mover", shapes: [{size: [2, 2]}]`:                     "character 1,1 -1,1 -1,-1 1,-1",
		`type: "tilemap", tilemap: {tile_size: [8, 8], map_size: [3, 2]}`:       "tiles 0,0 24,0 24,16 0,16",
		`type: "animationplayer", animations: [{sheet: "a.png", grid: [4, 2]}]`: "sprite 0,0 50,0 50,50 0,50",
		`type: "atlas", texture: "a.png", region: [8, 8, 4, 2]`:                 "sprite -2,-1 2,-1 2,1 -2,1",
		`type: "text", properties: {text: "éé\nx", fontSize: 10}`:               "text 0,0 10,0 10,24 0,24",
		`type: "uibutton", position: [5, 5], properties: {size: [20, 10]}`:      "ui 5,5 25,5 25,15 5,15",
		`type: "line", points: [[0, 0], [3, 4]], properties: {closed: true}`:    "other 0,0 3,4",
		`type: "light"`:        "other 0,2.2627 -2.2627,0 0,-2.2627 2.2627,0",
		`component: "missing"`: "other 0,2.2627 -2.2627,0 0,-2.2627 2.2627,0",
	} {
		p, s := loadNodes(t, `{name: "N", `+node+"}", ProjectFile, smallScreen)
		var out bytes.Buffer
		testkit.Must(t, p.WriteSVG(&out, s))
		var svg struct {
			Polygons []struct {
				Class  string `xml:"class,attr"`
				Points string `xml:"points,attr"`
			} `xml:"g>polygon"`
			Labels []string `xml:"text"`
		}
		testkit.Must(t, xml.Unmarshal(out.Bytes(), &svg))
		var got []string
		for _, polygon := range svg.Polygons {
			got = append(got, polygon.Class+" "+polygon.Points)
		}
		expect(t, node, strings.Join(got, ""), want+frame)
		expect(t, node+" is labelled", slices.Contains(svg.Labels, "N"), want != "")
	}
}

// exported exports files strictly, beside an empty main.scene.json, and checks the package in turn.
func exported(t *testing.T, o Options, files ...string) (*gamepak.Archive, check.Result) {
	t.Helper()
	folder := testkit.Files{}
	for name, f := range inMemory(append([]string{"main.scene.json", "{}"}, files...)...) {
		folder[name] = f.Data
	}
	out := filepath.Join(t.TempDir(), "game.rayzr")
	result, err := Export(t.Context(), folder.Folder(t), out, ExportOptions{Options: o, Strict: true})
	testkit.Must(t, err)
	report, err := Check(t.Context(), out, Options{})
	testkit.Must(t, err)
	expect(t, "the package's findings", report.Findings, []check.Finding{})
	pack, err := gamepak.Open(out)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, pack.Close()) })
	return pack, result
}

func TestPresetsAsTheEditorResolvesThem(t *testing.T) {
	const config = `{scenes: ["main.scene.json"], window: {title: "Full", height: 700}, export: {presets: [
		{name: "Demo", target: "linux", version: "0.5.0", icon: "a.png", window_title: "Demo",
			window_width: 640, window_height: 360, fullscreen: true, include: [""]},
		{target: "Web", exclude: ["notes/"]}, {name: "Spaced", target: "linux", exclude: [" notes/ "]}]}}`
	for preset, want := range map[string]string{
		"":       "1.0.0  Full 1280 700 false, notes: true",
		"Demo":   "0.5.0 a.png Demo 640 360 true, notes: true",
		"web":    "1.0.0  Full 1280 700 false, notes: false",
		"Spaced": "1.0.0  Full 1280 700 false, notes: false",
	} {
		pack, _ := exported(t, Options{Preset: preset}, ProjectFile, config, "notes/n.txt", "")
		p, err := Load(pack)
		testkit.Must(t, err)
		_, err = fs.Stat(pack, "notes/n.txt")
		c, w := p.Config, p.Config.Window
		got := fmt.Sprintln(c.Version, c.Icon, w.Title, w.Width, w.Height, c.Video.Fullscreen)
		expect(t, preset, fmt.Sprint(strings.TrimSpace(got), ", notes: ", err == nil), want)
		text, err := fs.ReadFile(pack, ProjectFile)
		testkit.Must(t, err)
		expect(t, preset+" changes the text", string(text) != config, preset == "Demo")
	}
	exported(t, Options{Preset: "web"}, ProjectFile, `{scenes: ["main.scene.json"], export: {targets: ["web"]}}`)
	exported(t, Options{Preset: hostTarget})

	report, err := CheckFS(t.Context(), inMemory("main.scene.json", "{}", ProjectFile, `{scenes: ["main.scene.json"],
		export: {presets: [{target: "web", icon: "a.png", exclude: ["*.png"]}]}}`), Options{Preset: "web"})
	testkit.Must(t, err)
	expect(t, "its own icon", strings.Contains(fmt.Sprint(report.Err(false)), `icon "a.png" is left out`), true)
}

func TestFilesThatTheEngineFindsByName(t *testing.T) {
	pack, _ := exported(t, Options{ReferencedOnly: true}, "main.scene.json", sceneWith(`{texture: "a.png"}`),
		"a_e.png", "", "a_s.png", "", "locale/dlc/q.CSV", "", "locale/x.txt", "", "T.node.json", `{name: "T"}`)
	expect(t, "files", strings.Join(slices.Collect(pack.Paths()), " "),
		"T.node.json a.png a_e.png a_s.png locale/dlc/q.CSV main.scene.json project.json")
}

func TestUTF16ShipsAsUTF8(t *testing.T) {
	texts := map[string]string{ProjectFile: `{name: "é", scenes: ["main.scene.json"]}`, "main.scene.json": "{}\r\n"}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		var files []string
		for name, text := range texts {
			wide, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			testkit.Must(t, err)
			files = append(files, name, wide)
		}
		pack, _ := exported(t, Options{}, files...)
		for name, want := range texts {
			got, err := fs.ReadFile(pack, name)
			testkit.Must(t, err)
			expect(t, name, string(got), want)
		}
	}
}

func TestImportSettingsGetANote(t *testing.T) {
	for settings, want := range map[string]int{`{compress: "qoi"}`: 1, `{atlas: true}`: 1, `{mipmaps: true}`: 0} {
		_, result := exported(t, Options{}, "a.png.import.json", settings)
		expect(t, settings, strings.Count(fmt.Sprint(result.Notes), "a.png.import.json asks"), want)
	}
}
