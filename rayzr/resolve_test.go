package rayzr

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
)

func resolve(t *testing.T, nodes string, files ...string) *Scene {
	t.Helper()
	p, s := loadNodes(t, nodes, files...)
	resolved, err := p.Resolve(s)
	testkit.Must(t, err)
	expect(t, "the original", marshal(t, s), sceneWith(nodes))
	return resolved
}

func paths(s *Scene) string {
	var all []string
	for n := range s.All() {
		all = append(all, n.Path())
	}
	return strings.Join(all, " ")
}

func TestComponents(t *testing.T) {
	s := resolve(t, `
		{name: "plain", component: "cart.json"},
		{name: "tuned", type: "Node", component: "cart.json", position: [5, 5], overrides: {
			".": {properties: {gravityScale: 2}, tags: null, script: {properties: {load: 9}}},
			"wheel001": {name: "front"},
			"wheel/hub": {texture: "a.png", origin: [100, 100]},
			"$added": {"wheel": [{name: "spoke"}]},
			"$removed": ["lamp"],
			"$later": 1}}`,
		"cart.json", `{node: {type: "dynamic_body", component: true, position: [1, 1], tags: ["t"], properties: `+
			`{fixedRotation: true},
			script: {path: "cart.lua", properties: {load: 1, speed: 2}},
			children: [{name: "wheel", uid: "wheel001", component: "wheel.json"}, {name: "lamp"}]}}`,
		"wheel.json", `{format: 1, children: [{name: "hub", type: "sprite"}]}`)
	expect(t, "tree", paths(s), "plain plain/wheel plain/wheel/hub plain/lamp tuned tuned/front tuned/front/hub "+
		"tuned/front/spoke")
	plain, tuned := s.Find("plain"), s.Find("tuned")
	expect(t, "plain", []any{plain.Body, plain.Tags, plain.Position, plain.From, plain.Component},
		[]any{&Body{1, true, 0.05, 0.05}, []string{"t"}, Vec2{1, 1}, "cart.json", ""})
	expect(t, "tuned", []any{tuned.Body, len(tuned.Tags), tuned.Position},
		[]any{&Body{2, true, 0.05, 0.05}, 0, Vec2{5, 5}})
	expect(t, "script", tuned.Script, &Script{Path: "cart.lua", Properties: map[string]any{"load": 9.0, "speed": 2.0}})
	expect(t, "pivots", []Vec2{plain.Find("hub").Pivot, tuned.Find("hub").Pivot}, []Vec2{{0.5, 0.5}, {0.5, 1}})

	again, err := ParseScene([]byte(marshal(t, s)))
	testkit.Must(t, err)
	expect(t, "a resolved scene saves without links", paths(again), paths(s))
}

func TestNodeTypes(t *testing.T) {
	n := resolve(t, `{name: "n", node_type: "fast.json", properties: {radius: 3}, script: {properties: {b: 2}}}`,
		"fast.json", `{name: "Fast", inherits: "base.json", defaults: {properties: {maxSpeed: 999}}}`,
		"base.json", `{name: "Base", base: "CharacterMoverNode", script: "s.lua",
			defaults: {script: {properties: {a: 1}}}}`).Find("n")
	expect(t, "character", n.Character, &Character{999, 320, 3, 28})
	expect(t, "script", n.Script, &Script{Path: "s.lua", Properties: map[string]any{"a": 1.0, "b": 2.0}})
}

func TestBrokenLinksLeavePlaceholders(t *testing.T) {
	s := resolve(t, `{name: "a", component: "gone.json"}, {name: "b", component: "loop.json"}`, "loop.json",
		`{children: [{name: "again", component: "loop.json"}]}`)
	expect(t, "tree", paths(s), "a b b/again")
	expect(t, "links", []string{s.Find("a").Component, s.Find("again").Component}, []string{"gone.json", "loop.json"})
}

// nestedComponents returns the files 0, 1 and so on, each of which holds width instances of the next.
func nestedComponents(count, width int) (files []string) {
	for i := range count - 1 {
		child := fmt.Sprintf(`{component: "%d"},`, i+1)
		files = append(files, fmt.Sprint(i), "{children: ["+strings.Repeat(child, width)+"]}")
	}
	return append(files, fmt.Sprint(count-1), "{}")
}

func TestComponentsCannotExplode(t *testing.T) {
	p, s := loadNodes(t, `{component: "0"}`, nestedComponents(60, 10)...)
	if _, err := p.Resolve(s); !errors.Is(err, gamepak.ErrLimit) {
		t.Error(err)
	}
}

func TestUpgrade(t *testing.T) {
	p, err := Load(inMemory("main.scene.json", `{camera: {zoom: 2.00001}, mine: -0.0, root: {children: [
		{type: "dynamic_body", layer: 2, texture_path: "a.png", physics: {gravity_scale: 3, shape: {type: "circle"}}},
		{type: "TextureNode", texture_path: "a.png", origin: [50, 50]},
		{type: "NineSliceNode", properties: {texturePath: "a.png"}, origin: [50, 50]}]}}`))
	testkit.Must(t, err)
	s, err := p.Scene("")
	testkit.Must(t, err)
	s, err = p.Upgrade(s)
	testkit.Must(t, err)
	plain, err := s.MarshalPlain()
	testkit.Must(t, err)
	expect(t, "text", strings.Join(strings.Fields(strings.ReplaceAll(string(plain), `"`, "")), ""),
		`{format:1,mine:0,root:{children:[`+
			`{type:DynamicBodyNode,layer:2,shapes:[{type:Circle,radius:16,friction:0.3,restitution:0}],`+
			`properties:{gravityScale:3},name:dynamic_body,`+
			`children:[{type:TextureNode,name:Sprite,layer:2,texture:a.png}]},`+
			`{type:TextureNode,pivot:[0.25,0.5],texture:a.png},{type:NineSliceNode,properties:{texturePath:a.png},`+
			`pivot:[0.25,0.5]},`+
			`{type:CameraNode,name:MainCamera,position:[640,360],properties:{targetZoom:2,targetPosition:[640,`+
			`360]}}]}}`)
}

func TestSVG(t *testing.T) {
	p, s := loadNodes(t, `{position: [100, 100], rotation: 90, scale: [2, 2], children: [
		{type: "staticbody", name: "<script>&\u0001", position: [10, 0], shapes: [{size: [10, 20]}]},
		{type: "area", shapes: [{type: "polygon", vertices: [[0, 0], [1, 1], [4, 0], [0, 4]]}]},
		{type: "raycast", raycast: {direction: [3, 0], length: 50}},
		{type: "sprite", texture: "a.png", pivot: [0, 1]},
		{type: "staticbody", position: [1e308, 1e308], shapes: [{}]},
		{type: "camera", camera: {zoom: 2}}]}`)
	var out bytes.Buffer
	testkit.Must(t, p.WriteSVG(&out, s))
	type outline struct {
		Class  string `xml:"class,attr"`
		Points string `xml:"points,attr"`
	}
	var svg struct {
		Polygons []outline `xml:"g>polygon"`
		Lines    []outline `xml:"g>polyline"`
		Labels   []string  `xml:"text"`
	}
	testkit.Must(t, xml.Unmarshal(out.Bytes(), &svg))
	expect(t, "outlines", append(slices.Delete(svg.Polygons, 2, 3), svg.Lines...),
		[]outline{ // less the ray's arrowhead
			{"static", "80,130 80,110 120,110 120,130"},
			{"area", "100,100 100,108 92,100"},
			{"sprite", "300,100 300,500 100,500 100,100"},
			{"camera", "-220,-80 420,-80 420,280 -220,280"},
			{"ray", "100,100 100,150"},
		})
	expect(t, "label", svg.Labels[0], "<script>&\ufffd")
}
