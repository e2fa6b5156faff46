package rayzr

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// A text generates scenes with known and unknown keys, values of right and wrong types, and any layout.
type text struct{ *rapid.T }

func (g text) pick(choices ...string) string { return rapid.SampledFrom(choices).Draw(g.T, "choice") }

func (g text) join(opener string, most int, item func() string, closer string) string {
	space := func() string { return g.pick("", " ", "\n  ", "\r\n\t", " /* , */ ", " // }\n") }
	var items []string
	for range rapid.IntRange(0, most).Draw(g.T, "length") {
		items = append(items, space()+item()+space())
	}
	if items != nil {
		closer = g.pick("", ",") + closer
	}
	return opener + strings.Join(items, ",") + space() + closer
}

func (g text) number() string {
	return g.pick("0", "-0.0", "1.50", "1e2", "0x10", ".25", "12345678901234567890")
}
func (g text) vector() string { return "[" + g.number() + ", " + g.number() + "]" }

func (g text) unknown(depth int) string {
	key, _ := json.Marshal("x" + rapid.StringN(0, 3, -1).Draw(g.T, "key"))
	return string(key) + ": " + g.value(depth)
}

func (g text) value(depth int) string {
	switch kind := g.pick("scalar", "number", "array", "object"); {
	case kind == "array" && depth > 0:
		return g.join("[", 3, func() string { return g.value(depth - 1) }, "]")
	case kind == "object" && depth > 0:
		return g.join("{", 3, func() string { return g.unknown(depth - 1) }, "}")
	case kind == "number":
		return g.number()
	}
	return g.pick("null", "true", `'é'`, `"\u00e9\/"`, "NaN")
}

// object draws from keys, each of which gets a value from its function, or now and then any value.
func (g text) object(keys ...any) string {
	return g.join("{", 5, func() string {
		i := 2 * rapid.IntRange(0, len(keys)/2).Draw(g.T, "key")
		switch {
		case i == len(keys):
			return g.unknown(2)
		case rapid.IntRange(0, 9).Draw(g.T, "wrong") == 9:
			return keys[i].(string) + ": " + g.value(1)
		}
		return keys[i].(string) + ": " + keys[i+1].(func() string)()
	}, "}")
}

func (g text) node(depth int) string {
	of := func(keys ...any) func() string { return func() string { return g.object(keys...) } }
	list := func(item func() string) func() string { return func() string { return g.join("[", 3, item, "]") } }
	file := func() string { return g.pick(`"a.png"`, `""`, `"s\\b.png"`) }
	shape := of("type", func() string { return g.pick(`"circle"`, `"Polygon"`) }, "size", g.vector, "friction",
		g.number, "vertices", list(g.vector))
	keys := []any{
		"position", g.vector, "layer", g.number, "tags", list(file), "texture", file, "texture", of("path", file),
		"texture_path", file,
		"origin", g.vector, "pivot", g.vector, "physics", of("gravity_scale", g.number, "shape", shape), "area",
		of("shape", shape),
		"shapes", list(shape), "properties", of("gravityScale", g.number, "length", g.number), "raycast",
		of("length", g.number),
		"script", of("path", file, "properties", of()),
	}
	own := fmt.Sprintf("{type: %q, ", g.pick("", "sprite", "DynamicBodyNode", "AREA", "raycast", "Ghost"))
	if depth > 0 {
		own += "children: " + list(func() string { return g.node(depth - 1) })() + ", "
	}
	return own + g.object(keys...)[1:]
}

func (g text) edit(s *Scene, n *Node) {
	f := float64(rapid.IntRange(-8, 8).Draw(g.T, "f")) / 4
	switch g.pick("none", "move", "name", "texture", "pivot", "part", "shape", "shapes", "extra", "script", "tag",
		"add", "remove", "lift") {
	case "move":
		n.Position.X, n.Layer = f, 3
	case "name":
		n.Name = rapid.String().Draw(g.T, "name")
	case "texture":
		n.Texture = g.pick("", "c.png")
	case "pivot":
		if n.Type == TextureNode {
			n.Pivot, n.Origin = Vec2{f, f}, Vec2{}
		}
	case "part":
		if n.Body != nil {
			n.Body.GravityScale = f
		} else if n.Ray != nil {
			n.Ray.Length = f
		}
	case "shape":
		if len(n.Shapes) > 0 {
			n.Shapes[0].Friction, n.Shapes[0].Offset.X = f, max(f, 0)
		}
	case "shapes":
		if n.Type == DynamicBodyNode {
			n.Shapes = append(n.Shapes[min(1, len(n.Shapes)):], NewShape(Circle))
		}
	case "extra":
		n.Extra, n.Properties = map[string]any{"x": []any{f}}, map[string]any{"y": f}
	case "script":
		n.Script = rapid.SampledFrom([]*Script{nil, {Path: "s.lua"}}).Draw(g.T, "script")
	case "tag":
		n.Tags = append([]string{"first"}, n.Tags...)
	case "add":
		n.Insert(0, NewNode(TimerNode, "new"))
	case "remove":
		n.Remove()
	case "lift":
		s.Add(n)
	}
}

// asSaved is what a scene holds once its numbers have the 32 bits that an edit is saved with.
var asSaved = cmp.Options{cmpopts.IgnoreUnexported(Node{}), cmpopts.EquateEmpty(), cmpopts.EquateApprox(1e-6, 0)}

func TestLoadSaveLoad(t *testing.T) {
	if f := flag.Lookup("rapid.seed"); f.Value.String() == f.DefValue {
		testkit.Must(t, f.Value.Set("1"))
	}
	load := func(t *rapid.T, text string) (*Project, *Scene) {
		p, err := Load(inMemory("main.scene.json", text))
		testkit.Must(t, err)
		s, err := p.Scene("")
		testkit.Must(t, err)
		return p, s
	}
	rapid.Check(t, func(t *rapid.T) {
		g := text{t}
		source := g.pick("", "\ufeff") + "{" + g.unknown(2) + ", root: {children: [" + g.node(2) + "]}}" + g.pick("",
			"\n// end")
		p, s := load(t, source)
		expect(t, "saved", marshal(t, s), source)

		upgraded, err := p.Upgrade(s)
		testkit.Must(t, err)
		before, err := p.Resolve(s)
		testkit.Must(t, err)
		after, err := p.Resolve(upgraded)
		testkit.Must(t, err)
		if diff := cmp.Diff(flat(before), flat(after), asSaved); diff != "" {
			t.Fatalf("upgrading changed the scene:\n%s\n%s\n%s", source, marshal(t, upgraded), diff)
		}

		for _, n := range slices.Collect(s.All()) {
			g.edit(s, n)
		}
		saved := marshal(t, s)
		_, again := load(t, saved)
		reloaded := slices.Collect(again.All())
		for i, n := range slices.Collect(s.All()) {
			if !n.Origin.isZero() && i < len(reloaded) && reloaded[i].converted != nil {
				// A new image has made it a pivot.
				n.Pivot, n.Origin = reloaded[i].Pivot, Vec2{}
			}
		}
		if diff := cmp.Diff(flat(s), flat(again), asSaved); diff != "" {
			t.Fatalf("edits were lost:\n%s\n%s\n%s", source, saved, diff)
		}
	})
}

func squeezed(v jsondoc.Value) string { return strings.Join(strings.Fields(v.Raw()), "") }

// FuzzScene also reads its input as the scene's own component and node type.
func FuzzScene(f *testing.F) {
	for _, file := range []string{harbour, cove} { // node by node, since short inputs are mutated best
		s, err := openSample(f).Scene(file)
		testkit.Must(f, err)
		for _, n := range s.Root.children {
			f.Add(sceneWith(squeezed(n.source)))
		}
	}
	f.Add(`{root:{children:[{component:"c",overrides:{a:{name:null},$added:{a:[{node_type:"c"}]},` +
		`$removed:["b"]}}]},children:[{name:"a",component:"c"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		files := inMemory("main.scene.json", text, "c", text)
		_, err := CheckFS(t.Context(), files, Options{})
		testkit.Must(t, err)
		p, err := Load(files)
		testkit.Must(t, err)
		s, err := p.Scene("")
		if err != nil || !utf8.ValidString(text) {
			return
		}
		expect(t, "saved", marshal(t, s), text)
		if err := p.WriteSVG(io.Discard, s); err != nil {
			return
		}
		if upgraded, err := p.Upgrade(s); err == nil {
			if plain, err := upgraded.MarshalPlain(); err != nil || !json.Valid(plain) {
				t.Fatalf("%v: %s", err, plain)
			}
		} else if !errors.Is(err, gamepak.ErrLimit) && !strings.Contains(err.Error(), "unsupported value") {
			t.Fatal(err)
		}
	})
}

func FuzzProject(f *testing.F) {
	f.Add(squeezed(openSample(f).Config.source))
	f.Add(`{globals:[{script:"a.png"}],texture_import:{"a.png":{}},input:{actions:[]},scenes:["project.json"]}`)
	f.Fuzz(func(t *testing.T, text string) {
		files := inMemory(ProjectFile, text, "main.scene.json", "{}")
		report, err := CheckFS(t.Context(), files, Options{})
		testkit.Must(t, err)
		p, err := Load(files)
		if err != nil && report.Err(false) == nil {
			t.Fatalf("check missed: %v", err)
		}
		if err != nil || !utf8.ValidString(text) {
			return
		}
		expect(t, "saved", marshal(t, p.Config), text)
		p.Config.Window.Width++
		p.Config.Window.Width %= 1000
		p.Config.Scenes, p.Config.Export.Presets = append(p.Config.Scenes, "b"), append([]Preset{NewPreset("p")},
			p.Config.Export.Presets...)
		again, err := parseConfig([]byte(marshal(t, p.Config)))
		testkit.Must(t, err)
		expect(t, "edited", again, p.Config)
	})
}
