package rayzr

import (
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gamepak/gamepak/internal/testkit"
)

func marshal(t interface {
	Helper()
	Fatal(...any)
}, file interface{ Marshal() ([]byte, error) }) string {
	t.Helper()
	data, err := file.Marshal()
	testkit.Must(t, err)
	return string(data)
}

func TestAnEditChangesOnlyWhatWasEdited(t *testing.T) {
	for _, c := range []struct {
		before string
		edit   func(*Node)
		after  string
	}{
		{`{position: [1.50, 2.0, 9], x: 1e2}`, func(n *Node) { n.Position.Y += 0.1 + 0.2 },
			`{position: [1.50, 2.3, 9], x: 1e2}`},
		{`{layer: 99, scale: "big"}`, func(n *Node) { n.Visible = false },
			`{layer: 99, scale: "big", "visible": false}`},
		{`{type: "timer"}`, func(n *Node) { n.Timer.Loop = true }, `{type: "timer", "timer": {"loop": true}}`},
		{`{type: "timer"}`, func(n *Node) { n.Type = PlainNode }, `{type: "Node", "name": "timer"}`},
		{`{type: "raycast", raycast: {length: 5}}`, func(n *Node) { n.Ray.Direction.X = 0 },
			`{type: "raycast", raycast: {length: 5, "direction": [0, 0.5]}}`},
		{`{type: "raycast"}`, func(n *Node) { n.Ray.Length = 7 }, `{type: "raycast", "properties": {"length": 7}}`},
		{`{texture: {path: "a", filter: 1}}`, func(n *Node) { n.Texture = "b" }, `{texture: {path: "b", filter: 1}}`},
		{`{texture_path: "a", texture: "b"}`, func(n *Node) { n.Texture = "" }, `{texture_path: "", texture: ""}`},
		{`{script: {path: "a"}, x: 1}`, func(n *Node) { n.Script = nil }, `{x: 1}`},
		{`{x: 1}`, func(n *Node) { n.Script = &Script{Path: "a"} }, `{x: 1, "script": {"path": "a"}}`},
		{`{tags: ['a', 7, 'b', 'c']}`, func(n *Node) { n.Tags = slices.Delete(n.Tags, 0, 1) }, `{tags: ['b', 7, 'c']}`},
		{
			`{script: {properties: {id: 12345678901234567890, hp: 3.0, at: [1.0, 2.0], gone: 0}}}`,
			func(n *Node) {
				p := n.Script.Properties
				p["hp"], p["at"].([]any)[1], p["tint"] = 3, 5, Color{1, 2, 3, 4}
				delete(p, "gone")
			},
			`{script: {properties: {id: 12345678901234567890, hp: 3.0, at: [1.0, 5], "tint": [1, 2, 3, 4]}}}`,
		},
		{`{type: "Ghost", a: {b: 1.0, c: 2.0}}`, func(n *Node) { n.Extra["a"].(map[string]any)["c"] = nil },
			`{type: "Ghost", a: {b: 1.0, c: null}}`},

		{`{type: "area", area: {shape: {x: 1}}}`, func(n *Node) { n.Shapes[0].Size.X = 8 },
			`{type: "area", area: {shape: {x: 1, "size": [8, 64]}}}`},
		{`{type: "area", area: {shape: {}}}`, func(n *Node) { n.Shapes = nil }, `{type: "area"}`},
		{
			`{type: "staticbody", physics: {shape: {x: 1}}}`, func(n *Node) { n.Shapes[0].Offset.X = 8 },
			`{type: "staticbody", "shapes": [{"type": "Box", "size": [64, 64], "offset": [8, 0], "friction": 0.3, ` +
				`"restitution": 0, "x": 1}]}`,
		},
		{`{type: "area", shapes: [{x: 1}, {isSensor: false}]}`, func(n *Node) { n.Shapes = n.Shapes[1:] },
			`{type: "area", shapes: [{isSensor: false}]}`},
		{
			`{type: "staticbody", shapes: [{}]}`,
			func(n *Node) { n.Shapes[0].Vertices = []Vec2{{0, 0}, {1, 0}, {0, 1}} },
			`{type: "staticbody", shapes: [{"vertices": [[0, 0], [1, 0], [0, 1]], "vertexCount": 3}]}`,
		},

		{`{type: "sprite", texture: "a.png", origin: [50, 50]}`, func(n *Node) { n.Layer = 1 },
			`{type: "sprite", texture: "a.png", origin: [50, 50], "layer": 1}`},
		{`{type: "sprite", texture: "a.png", origin: [50, 50]}`, func(n *Node) { n.Pivot.Y = 1 },
			`{type: "sprite", texture: "a.png", origin: [0, 0], "pivot": [0.25, 1]}`},

		{`{children: [{a: 1}, 7, {b: 2}]}`, func(n *Node) { n.Add(n.children[0]) }, `{children: [{b: 2}, 7, {a: 1}]}`},
		{`{children: [{a: 1}]}`, func(n *Node) { n.children[0].Remove() }, `{children: []}`},
	} {
		_, s := loadNodes(t, c.before)
		expect(t, "unedited", marshal(t, s), sceneWith(c.before))
		c.edit(s.Root.children[0])
		expect(t, c.before, marshal(t, s), sceneWith(c.after))
	}
}

func TestAMovedNodeTakesItsNewIndentation(t *testing.T) {
	s, err := ParseScene([]byte(`{
	root: {
		children: [
			// the hero
			{
				name: "a"
			},
			{
				name: "b" // in hand
			},
		]
	}
}`))
	testkit.Must(t, err)
	s.Find("a").Add(s.Find("b"))
	expect(t, "text", marshal(t, s), `{
	root: {
		children: [
			// the hero
			{
				name: "a",
				"children": [
					{
						name: "b" // in hand
					}
				]
			},
		]
	}
}`)
}

func TestCreateEditAndSave(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "game")
	p, err := Create(dir, "Game")
	testkit.Must(t, err)
	s := NewScene("main")
	for _, t := range commonTypes {
		s.Add(NewNode(t, string(t)))
	}
	s.Find("DynamicBodyNode").Shapes = []Shape{NewShape(Capsule)}
	s.Find("ParticleEmitterNode").Particles.Amount = 3
	p.Config.Scenes, p.Config.Export.Presets = []string{s.Path}, []Preset{NewPreset("all")}
	testkit.Must(t, errors.Join(p.SaveScene(s), p.SaveConfig()))

	again, err := Open(dir)
	testkit.Must(t, err)
	loaded, err := again.Scene("")
	testkit.Must(t, err)
	expect(t, "config", again.Config, p.Config)
	expect(t, "nodes", flat(loaded), flat(s))
	report, err := Check(t.Context(), dir, Options{})
	testkit.Must(t, errors.Join(err, report.Err(true)))
	if text := marshal(t, s); !json.Valid([]byte(text)) || !strings.HasPrefix(text, "{\n  \"format\": 1,\n") {
		t.Errorf("not as the engine writes it:\n%s", text)
	}
	if _, err := Create(dir, "Other"); !errors.Is(err, fs.ErrExist) {
		t.Errorf("creating it twice: %v", err)
	}
}

func TestRefusedSavesLeaveTheFile(t *testing.T) {
	dir := testkit.Files{ProjectFile: []byte(`{"format": 2}`), "a.scene.json": []byte("{}")}.Folder(t)
	p, err := Open(dir)
	testkit.Must(t, err)
	s, err := p.Scene("a.scene.json")
	testkit.Must(t, err)
	before := testkit.Hashes(t, os.DirFS(dir))

	p.Config.Format = 1
	if err := p.SaveConfig(); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("a later format: %v", err)
	}
	resolved, err := p.Resolve(s)
	testkit.Must(t, err)
	s.Camera.Zoom = math.NaN()
	for what, s := range map[string]*Scene{"NaN": s, "resolved": resolved, "outside": NewScene("../../x"),
		"no root": {Path: "b"}} {
		if p.SaveScene(s) == nil {
			t.Errorf("%s: saved", what)
		}
	}
	if packed, _ := loadNodes(t, ""); !errors.Is(packed.SaveConfig(), ErrReadOnly) {
		t.Error("saved with no folder")
	}
	expect(t, "files", testkit.Hashes(t, os.DirFS(dir)), before)
}
