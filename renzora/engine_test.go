package renzora

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/renzora/internal/glb"
)

// entity returns a scene with one entity, whose first component is on line 2.
func entity(components ...string) string {
	return "entity 4294967295 {\n" + strings.Join(components, ",\n") + "\n}\n"
}

const scripted = `renzora_scripting::component::ScriptComponent: (scripts:[(script_path:Some("s/a.lua"))])`

// withScript adds a main scene that runs script to files.
func withScript(script string, files tree) tree {
	files["main.bsn"], files["s/a.lua"] = entity(scripted), script
	return files
}

func TestLookupsFollowTheEngine(t *testing.T) {
	const fromRoot = "is looked up from the project's root, not from this file's folder; write "
	runCheckCases(t, map[string]checkCase{
		"a file beside its referrer is not found": {
			files: tree{
				"main.bsn": entity(scripted, `HtmlTemplatePath: ("ui/hud.html")`,
					`SceneInstance: (source:"l/a.bsn")`),
				"l/a.bsn":      entity(`SceneInstance: (source:"room.bsn")`, `MaterialRef: ("m/a.material")`),
				"s/a.lua":      "play_sound('hit.ogg')\nlocal miss = 'miss.ogg'",
				"ui/hud.html":  "<image src=\"heart.png\"/>\n<node template=\"parts/bar.html\"/>",
				"m/a.material": `{"TexturePath": "t.png"}`,
				"l/room.bsn":   "", "s/hit.ogg": "", "s/miss.ogg": "", "ui/heart.png": "", "ui/parts/bar.html": "",
				"m/t.png": "",
			},
			ships: "l/a.bsn m/a.material s/a.lua ui/hud.html",
			findings: []string{
				`l/a.bsn:2: error: scene "room.bsn" ` + fromRoot + `"l/room.bsn"`,
				`m/a.material:1 (TexturePath): warning: texture "t.png" ` + fromRoot + `"m/t.png"`,
				`s/a.lua:1: warning: sound "hit.ogg" ` + fromRoot + `"s/hit.ogg"`,
				`s/a.lua:2: warning: file "miss.ogg" ` + fromRoot + `"s/miss.ogg"`,
				`ui/hud.html:1: warning: image "heart.png" ` + fromRoot + `"ui/heart.png"`,
				`ui/hud.html:2: warning: template "parts/bar.html" ` + fromRoot + `"ui/parts/bar.html"`,
			},
		},
		"only a script's path may start with ./": {
			files:    tree{"main.bsn": naming("./a.lua", "./a.bsn"), "a.lua": "", "a.bsn": ""},
			ships:    "a.bsn a.lua",
			findings: []string{`main.bsn:3: warning: the engine cannot look up "./a.bsn" in a pack; write "a.bsn"`},
		},
		"the game's own data may name a file beside it": {
			files: tree{
				"main.bsn": naming("d/a.json", "d/a.ron"), "d/a.json": `{"master": "loud", "b": "b.png"}`,
				"d/a.ron": `(c: "c.png")`, "d/b.png": "", "d/c.png": "",
			},
			ships: "d/a.json d/a.ron d/b.png d/c.png",
		},
		"a loader's argument names a file, whatever its extension": {
			files: withScript(`load_scene("scenes/gone.scene")
				load_scene("level2")
				play_sound("coin", 1, "Sfx")
				action("hui_spawn", { template = "menu" })
				play_music "music/gone.opus"
				action_on("radio", "play_music", { bus = "Music", path = "song" })
				load_scene(won and "end.bsn" or "level2.bsn")`,
				tree{"coin.ogg": "", "menu.html": "", "level2.bsn": ""}),
			ships: "level2.bsn s/a.lua",
			findings: []string{
				`s/a.lua:1: error: scene "scenes/gone.scene"`, `s/a.lua:2: error: scene "level2"`,
				`s/a.lua:3: warning: sound "coin"`, `s/a.lua:4: warning: template "menu"`,
				`s/a.lua:5: warning: sound "music/gone.opus"`, `s/a.lua:6: warning: sound "song"`,
				`s/a.lua:7: error: scene "end.bsn"`,
			},
		},
		"other strings near a loader do not": {
			files: withScript(`audio.play_sound("coin") play_sound(sounds["hit"], 1, "bus" .. n)
				play_sound(kind == "big" and big or small)
				local function play_music(name) end play_music("theme")`, tree{}),
			ships: "s/a.lua",
		},
		"so does a component's path": {
			files: tree{"main.bsn": entity(
				`renzora::core::components::GaussianSplat: (source:"splats/gone.ply4d")`,
				`renzora_audio::components::AudioPlayer: (clip:"",clips:["step"],bus:"Sfx")`,
				`MeshInstanceData: (model_path:Some("my ship.fbx"))`,
				`my_game::Cloud: ("gone.gc4d", "gone.effect")`)},
			findings: []string{
				`main.bsn:2: warning: splat "splats/gone.ply4d" does not exist`, `main.bsn:3: warning: sound "step"`,
				`main.bsn:4: warning: model "my ship.fbx"`,
				`main.bsn:5: warning: file "gone.effect"`, `main.bsn:5: warning: file "gone.gc4d"`,
			},
		},
		"an action names a font": {
			files: withScript(`action("set_ui_font", { name = "Pixel" })
				action("set_font", { name = "Pixel" })
				action("set_font", { name = "fonts/Gone" }) action("ui_show", { name = "Pixel" })`,
				tree{"fonts/Pixel.ttf": ""}),
			ships: "s/a.lua",
			findings: []string{
				`s/a.lua:1: warning: a font's bare name, "Pixel"`, `s/a.lua:2: warning: a font's bare name, "Pixel"`,
				`s/a.lua:3: warning: font "fonts/Gone" does not exist`,
			},
		},
		"names and prose are no paths": {
			files: tree{
				"main.bsn": entity(scripted, `Name: "hero.glb"`, `Text3d: (text:"see a/b.png")`,
					`AnimatorComponent: (clips:[(name:"run.anim")])`, `my_game::Follow: ("hero.glb")`),
				"s/a.lua": `set_on("ally.glb", "Transform.translation.y", 1) if self_entity_name == "hero.glb" then
					log("could not load ui/a.png", "now loading " .. n .. ".ogg") end x = "My Art/gone.png"`,
				"My Art/a.png": "",
			},
			ships:    "s/a.lua",
			findings: []string{`s/a.lua:2: warning: file "My Art/gone.png"`},
		},
		"a server keeps short names, and animations": {
			files: tree{
				"main.bsn": entity(`ScriptComponent: (scripts:[(script_path:Some("s/a.lua"))])`,
					`renzora_animation::component::AnimatorComponent: (clips:[(path:"lift.anim")])`),
				"s/a.lua": "", "lift.anim": "()",
			},
			options: server, ships: "lift.anim s/a.lua",
		},
		"the engine loads no RON scene, but the editor writes empty ones": {
			files: tree{
				projectFile: baseManifest + "autoload = ['old.ron', 'saved.bsn', 'new.bsn']",
				"old.ron":   `(resources: {}, entities: {1: (components: {"bevy_ecs::name::Name": "crate"})})`,
				"saved.bsn": "(entities: {}, resources: {})", "new.bsn": "(\n resources: {},\n entities: {},\n)\n",
			},
			ships:    "new.bsn old.ron saved.bsn",
			findings: []string{"old.ron: warning: this is a RON scene"},
		},
		"text that the engine cannot parse is reported": {
			files: tree{
				"main.bsn": naming("a.lua", "a.material") + "// caf\xe9", "a.lua": "\n-- caf\xe9",
				"a.material": "{} // x",
			},
			ships: "a.lua a.material",
			findings: []string{
				"a.lua:2: warning: this line is not UTF-8", "a.material: warning: the engine cannot parse this JSON",
				"main.bsn:5: error: this line is not UTF-8",
			},
		},
	})
}

func TestAScenesExtensionDoesNotMatter(t *testing.T) {
	const edited, shipped = "entity 1 {\nrenzora_grid::G: (),\n}\n", "entity 1 {\n}\n"
	dir := tree{
		"main.bsn": entity(scripted, `my_game::Hint: ("b.png")`, `SceneInstance: (source:"a.level")`),
		"a.level":  edited + entity(`SceneInstance: (source:"b.png")`), "b.png": edited,
		"s/a.lua": `load_scene("c") load_scene("l/" .. n .. ".map")`, "c": edited, "l/1.map": edited,
		"dlc.level": "// renzora interim bsn v1\n" + edited,
	}.folder(t)
	for _, isServer := range []bool{false, true} {
		o := Options{Server: isServer, Common: check.Common{Include: []string{"dlc.level"}}}
		pack := contents(t, export(t, dir, ExportOptions{Options: o, Strict: true}))
		for _, name := range []string{"a.level", "b.png", "c", "l/1.map", "dlc.level"} {
			if !strings.Contains(pack[name], shipped) {
				t.Errorf("server %v: %s ships as %q", isServer, name, pack[name])
			}
		}
	}
}

const fullManifest = baseManifest + `console_logging = true
editor_open_tabs = 3 # does not ship
unknown = 1
window = { width = 1, height = 4294967295, resizable = false, vsync = true, mode = "Borderless" }
viewport = { width = 1, height = 1, stretch_mode = "viewport", aspect_mode = "keep_height" }
rendering = { mode = "deferred", graphics_quality = "High", render_scale = 1 }
rendering_2d.image_filter = "linear"
[network]
server_addr = "::1"
port = 65535
transport = "udp"
tick_rate = 30
max_clients = 8
[[audio.buses]]
key = "a"
volume = 1
[[audio.buses]]
key = "b"
name = "B\\x"
volume = 0.5
panning = -0.5
muted = true
soloed = false
color = [0, 128, 255]
`

func TestTheManifestHasTheEnginesTypes(t *testing.T) {
	if findings := parseManifest(fullManifest).findings; findings != nil {
		t.Fatal(findings)
	}
	for _, c := range [][3]string{
		{`version = "1"`, "version = 1.0", ":2: error: version must be a string in quotes"},
		{`version = "1"`, "", ": error: the engine requires version"},
		{"unknown = 1", `autoload = "main.bsn"`, ":6: error: autoload must be an array"},
		{"unknown = 1", "autoload = [1]", ":6: error: autoload[0] must be a string"},
		{"logging = true", `logging = "true"`, ":4: error: console_logging must be true or false"},
		{`"Borderless"`, `"fullscreen"`,
			`:7: error: window.mode must be one of "Windowed", "Fullscreen", "Borderless"`},
		{"4294967295", "4294967296", ":7: error: window.height must be a whole number from 0 to 4294967295"},
		{"height = 1,", "height = 1.0,", ":8: error: viewport.height must be a whole number"},
		{"height = 1,", "", ":8: error: the engine requires viewport.height"},
		{`"High"`, `"high"`, ":9: error: rendering.graphics_quality must be one of"},
		{`.image_filter = "linear"`, ` = "linear"`, ":10: error: rendering_2d must be a table"},
		{"65535", "-1", ":13: error: network.port must be a whole number from 0 to 65535"},
		{"volume = 0.5", "", ":20: error: the engine requires audio.buses[1].volume"},
		{"128, 255", "128", ":27: error: audio.buses[1].color must be [red, green, blue]"},
		{"128, 255", "128, 256", ":27: error: audio.buses[1].color[2] must be a whole number from 0 to 255"},
		{"unknown = 1", `icon = "ui\example.png"`, `:6: error: the engine knows no \e or \x escape`},
		{"unknown = 1", "unknown =\u00a01", ":6: error: unexpected character U+00C2 'Â' at start of value; the line"},
		{"scale = 1 }", "scale = 1, }", ":9: error: the engine needs a {table} on one line"},
		{"{ mode", "{\nmode", ":9: error: the engine needs a {table} on one line"},
	} {
		findings := parseManifest(strings.Replace(fullManifest, c[0], c[1], 1)).findings
		if len(findings) != 1 || !strings.HasPrefix(findings[0].String(), projectFile+c[2]) {
			t.Errorf("%s: got %v, want %s", c[1], findings, c[2])
		}
	}
}

func TestLaunchersPassTheNetworkSettings(t *testing.T) {
	o := ExportOptions{Options: server, Strict: true}
	pack := export(t, tree{projectFile: fullManifest}.folder(t), o)
	const flags = ` --addr "::1" --port "65535" --tick-rate "30" --max-clients "8" `
	for ext, rest := range map[string]string{".sh": `"$@"`, ".bat": "%*"} {
		if script, err := os.ReadFile(withoutExt(pack) + ext); !strings.Contains(string(script), flags+rest) {
			t.Errorf("%v: %s", err, script)
		}
	}
	dir := tree{projectFile: strings.Replace(fullManifest, "::1", "$HOST", 1)}.folder(t)
	if _, err := Export(t.Context(), dir, pack, o); !strings.Contains(fmt.Sprint(err), "not a host name") {
		t.Errorf("got %v", err)
	}
}

func TestStrictStopsAtTheWritersWarnings(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the project needs a file that Windows cannot create")
	}
	dir, out := tree{"main.bsn": naming("aux.png"), "aux.png": ""}.folder(t), t.TempDir()
	_, err := Export(t.Context(), dir, filepath.Join(out, "game.rpak"), ExportOptions{Strict: true})
	if !strings.Contains(fmt.Sprint(err), `Windows cannot create "aux.png"`) {
		t.Errorf("got %v", err)
	}
	wantFiles(t, out, "")
}

func TestStrictStopsAtAMalformedMeshOnly(t *testing.T) {
	const document = `{"buffers":[{"byteLength":36}],"bufferViews":[{"buffer":0,"byteLength":3.6e1}],
		"accessors":[{"bufferView":0,"componentType":5126.0,"count":%s,"type":"VEC3"}],
		"meshes":[{"primitives":[{"attributes":{"POSITION":0.0},"mode":%d}]}]}`
	for _, c := range []struct {
		count       string
		mode, notes int
		stops       bool
	}{{"3.0", 4, 0, false}, {"3", 1, 1, false}, {"6", 4, 0, true}, {"3.5", 4, 0, true}} {
		model, err := glb.File{JSON: fmt.Appendf(nil, document, c.count, c.mode), BIN: make([]byte, 36)}.Join()
		testkit.Must(t, err)
		dir, out := tree{"main.bsn": naming("m.glb"), "m.glb": string(model)}.folder(t), t.TempDir()
		o := ExportOptions{Strict: true, OptimizeMeshes: true}
		result, err := Export(t.Context(), dir, filepath.Join(out, "game.rpak"), o)
		if errors.Is(err, check.ErrFailed) != c.stops || len(result.Notes) != c.notes {
			t.Errorf("%+v: got %v and the notes %q", c, err, result.Notes)
		}
		wantFiles(t, out, map[bool]string{false: "game.rpak"}[c.stops])
	}
}
