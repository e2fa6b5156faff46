package renzora

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/refs"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/renzora/internal/glb"
)

// tree is a project's files. A manifest and an empty main scene are implied.
type tree map[string]string

const baseManifest = "name = \"t\"\nversion = \"1\"\nmain_scene = \"main.bsn\"\n"

func (files tree) folder(t testing.TB) string {
	all := testkit.Files{projectFile: []byte(baseManifest), "main.bsn": nil}
	for name, text := range files {
		all[name] = []byte(text)
	}
	return all.Folder(t)
}

// naming returns a scene that names each path, the first on line 2.
func naming(paths ...string) string {
	var b strings.Builder
	for i, path := range paths {
		fmt.Fprintf(&b, "    renzora::Asset%d: (%q),\n", i, path)
	}
	return "entity 1 {\n" + b.String() + "}\n"
}

func glbOf(document string) string {
	data, err := glb.File{JSON: []byte(document)}.Join()
	if err != nil {
		panic(err)
	}
	return string(data)
}

func rawString(text string) string {
	field := append([]byte(text), make([]byte, 252-len(text))...)
	return hex.EncodeToString(binary.LittleEndian.AppendUint32(field, uint32(len(text))))
}

var server = Options{Server: true}

type checkCase struct {
	files    tree
	options  Options
	ships    string   // beside project.toml and main.bsn
	findings []string // the start of each
}

var projects = map[string]checkCase{
	"files that the engine finds by convention ship": {
		files: tree{
			"main.bsn": naming("tree.glb", "s.wgsl"), "input_map.ron": "()", "project.ron": `(logo: "l.png")`,
			"l.png":    "",
			"tree.glb": glbOf("{}"), "tree_lod1.glb": glbOf(`{"images":[{"uri":"far.png"}]}`), "far.png": "",
			"tree_lod5.glb": "",
			"s.wgsl":        "// \"no.png\"\n#import \"lib.wgsl\"", "lib.wgsl": "", "s.wgsl.meta": `{"t":"bound.png"}`,
			"bound.png": "", "no.png": "",
			"l.png.meta": "", "l.rmip": "", "main.navmesh": "",
		},
		ships: "bound.png far.png input_map.ron l.png lib.wgsl project.ron s.wgsl s.wgsl.meta tree.glb tree_lod1.glb",
	},
	"the manifest's scenes, icon and font ship": {
		files: tree{
			projectFile: baseManifest + "autoload = ['a.level']\nicon = 'i.ico'\nui_font = 'fonts/f.ttf'",
			"a.level":   "// \"no.png\"\n" + naming("b.png"), "b.png": "", "no.png": "", "i.ico": "\x00",
			"fonts/f.ttf": "",
		},
		ships: "a.level b.png fonts/f.ttf i.ico",
	},
	"any extension, a label and every Lua string count": {
		files: tree{
			"main.bsn": naming("ui/a.webp", "m.glb#Scene0", "s.lua", "talk.yarn"), "ui/a.webp": "",
			"m.glb": glbOf("{}"),
			"s.lua": "f('a.ogg', [[b.ogg]])", "a.ogg": "", "b.ogg": "", "talk.yarn": `<<play "c.ogg">>`, "c.ogg": "",
		},
		ships: "a.ogg b.ogg c.ogg m.glb s.lua talk.yarn ui/a.webp",
	},
	"a quote in a comment hides nothing": {
		files: tree{"main.bsn": naming("s.lua"), "s.lua": "-- 5\" gun\nf(\"a.ogg\")", "a.ogg": ""},
		ships: "a.ogg s.lua",
	},
	"escapes and percent signs are decoded": {
		files: tree{
			"main.bsn": naming("m/a.gltf", "d.json"), "m/a.gltf": `{"images":[{"uri":"my%20tex.png"}]}`,
			"m/my tex.png": "",
			"d.json":       `["caf\u00e9.png"]`, "café.png": "",
		},
		ships: "café.png d.json m/a.gltf m/my tex.png",
	},
	"a built path brings in its matches": {
		files: tree{
			"main.bsn": naming("s.lua", "s.rhai", "u.html"), "s.lua": `load("levels/" .. n .. ".json")`,
			"s.rhai":        "f(`sfx/${n}.ogg`)",
			"u.html":        "<image src=\"icons/{id}.png\"/>\n<image src=\"{x}\"/>",
			"levels/1.json": "", "levels/old/2.json": "", "levels/3.txt": "", "sfx/a.ogg": "", "icons/a.png": "",
		},
		ships:    "icons/a.png levels/1.json s.lua s.rhai sfx/a.ogg u.html",
		findings: []string{`u.html:2: warning: "*" is built at run time`},
	},
	"a path built from variables is a warning": {
		files: tree{
			"main.bsn": naming("s.lua", "s.rhai"), "sfx/hits/a.ogg": "",
			"s.lua":  "local dir = 'sfx/'\nplay_sound(dir .. name)\nprint(hp .. '/' .. max, 'and/')",
			"s.rhai": "play_music(track, volume + boost);\nload_scene(dir + name);",
		},
		ships: "s.lua s.rhai",
		findings: []string{
			`s.lua:1: warning: "sfx/" is a folder`, `s.lua:2: warning: "*" is built at run time`,
			`s.rhai:2: warning: "*" is built at run time`,
		},
	},
	"Include answers the warnings that suggest it, and no others": {
		files: tree{
			"main.bsn": naming("s.lua"), "sfx/hits/a.ogg": "", "ui/a.png": "",
			"s.lua": "dir = 'sfx/' f(dir .. n .. '.ogg', 'sfx/' .. n)\nf('ui/')\nf(n .. '.png')\nplay_sound(a .. b)",
		},
		options: Options{Common: check.Common{Include: []string{"sfx/hits"}}},
		ships:   "s.lua sfx/hits/a.ogg",
		findings: []string{`s.lua:2: warning: "ui/" is a folder`, `s.lua:3: warning: "*.png" is built`,
			`s.lua:4: warning: "*" is built`},
	},
	"the game's name is no reference to its program": {
		files: tree{"t": "\x7fELF"},
	},
	"a missing scene, icon or URI is an error": {
		files: tree{
			projectFile: baseManifest + "autoload = ['a.bsn']\nicon = 'i'",
			"main.bsn":  naming("m.glb", "s.lua") + `entity 2 { renzora::SceneInstance: (source:"n.ron") }`,
			"m.glb":     glbOf(`{"buffers":[{"uri":"b.bin"}]}`),
			"s.lua":     `load_scene("next.bsn") save_scene("slot.bsn")`,
		},
		ships: "m.glb s.lua",
		findings: []string{
			`m.glb:1 (buffers[0].uri): error: buffer "b.bin" does not exist`, `main.bsn:5: error: scene "n.ron"`,
			`project.toml:4: error: scene "a.bsn"`, `project.toml:5: error: icon "i"`,
			`s.lua:1: warning: file "slot.bsn"`, `s.lua:1: error: scene "next.bsn"`,
		},
	},
	"a mistyped main scene is an error": {
		files:    tree{projectFile: strings.Replace(baseManifest, "main.bsn", "mian.bsn", 1)},
		findings: []string{`project.toml:3: error: scene "mian.bsn" does not exist`},
	},
	"an incomplete manifest is reported": {
		files: tree{projectFile: "name = 'a'\n[window]\nwidth = 1\nmain_scene = 'x'"},
		findings: []string{
			"project.toml: error: no main scene", "project.toml: error: the engine requires version",
			"project.toml:2: error: the engine requires window.height",
		},
	},
	"a manifest's syntax error has its line": {
		files:    tree{projectFile: baseManifest + "icon = \"ui\\icon.png\""},
		findings: []string{"project.toml:4: error: "},
	},
	"an unparsable scene is an error, and other RON a warning": {
		files: tree{"main.bsn": naming("a.ron", "d.ron") + "}", "a.ron": "(entities: {\n1: ]", "d.ron": "(a: 1"},
		ships: "a.ron d.ron",
		findings: []string{"a.ron:2: error: the scene cannot be parsed", "d.ron:1: warning: not valid RON",
			"main.bsn:5: error: the scene cannot be parsed"},
	},
	"an unparsable model is reported": {
		files: tree{
			"main.bsn": naming("a.glb", "b.glb", "c.gltf"),
			"a.glb":    "not a model at all, but long enough", "b.glb": glbOf(`{"images": [`), "c.gltf": "",
		},
		ships: "a.glb b.glb c.gltf",
		findings: []string{"a.glb: warning: invalid GLB file", "b.glb: warning: the model's JSON",
			"c.gltf: warning: the model's JSON"},
	},
	"a match by case or Unicode form is an error": {
		files: tree{"main.bsn": naming("Maps/a.json", "café.png"), "maps/a.json": "", "cafe\u0301.png": ""},
		findings: []string{
			`main.bsn:2: error: file "Maps/a.json" is not found, but "maps/a.json" differs only in case`,
			"main.bsn:3: error: file \"café.png\" is not found, but \"cafe\u0301.png\" differs only in Unicode form",
		},
	},
	"nothing outside, hidden or ignored ships because a string names it": {
		files: tree{"main.bsn": naming("../secret.json", "/etc/a.json", ".keys/a.json", ".env", "raw/a.png"),
			".keys/a.json": "", ".env": "", "raw/a.png": "", ".gamepakignore": "raw/"},
		options: Options{Common: check.Common{Hidden: true}},
		findings: []string{
			`main.bsn:2: warning: file "../secret.json" is outside`,
			`main.bsn:3: warning: file "/etc/a.json" is an absolute path`,
			`main.bsn:4: warning: file ".keys/a.json" has a part that starts with a dot`,
			`main.bsn:6: warning: file "raw/a.png" is left out`,
		},
	},
	"a file that names itself the long way ships once": {
		files:    tree{"main.bsn": naming("a/x.json", "./s.lua"), "a/x.json": `"../a/x.json"`, "s.lua": ""},
		ships:    "a/x.json s.lua",
		findings: []string{`a/x.json:1: warning: the engine cannot look up "../a/x.json" in a pack; write "a/x.json"`},
	},
	"what only the editor names does not ship, and lines stay true": {
		files: tree{
			projectFile: baseManifest +
				"editor_last_scene = 'wip.bsn'\n[editor]\nlogo = 'a.png'\n[[editor_open_tabs]]\npath = 'gone.bsn'",
			"main.bsn": "// \"a.png\"\nentity 1 {\n renzora_gizmo::G: (\n\"a.png\"),\n" +
				" a::B: [\"main.camera.ron\", \"gone.png\"],\n bevy_ecs::name::Name: \"old.glb\"\n}",
			"wip.bsn": naming("a.png"), "a.png": "", "main.camera.ron": "()",
		},
		findings: []string{`main.bsn:5: warning: file "gone.png"`},
	},
	"Include adds roots": {
		files:   tree{"dlc/a.json": `"b.png"`, "b.png": "", "c.png": ""},
		options: Options{Common: check.Common{Include: []string{"dlc"}}},
		ships:   "b.png dlc/a.json",
	},
	"a pattern that matches nothing is an error": {
		options:  Options{Common: check.Common{Include: []string{"typo/*"}}},
		findings: []string{`error: the include pattern "typo/*" matches no file`},
	},
	"what the engine reads from disk only is a warning": {
		files: tree{
			projectFile: baseManifest + "ui_font = 'Inter'", "fonts/Inter.ttf": "", "fonts/Mono.otf": "",
			"main.bsn": naming("s.lua", "a.material", "b.material") + "entity 2 { raw p::Label 00" +
				rawString("fonts/Mono.otf") + " }",
			"s.lua": "require 'lib.util'\nrequire('math')\n" +
				"action('set_font', {name = 'Inter'})\naction('set_font', {name = 'Arial'})",
			"a.material": `{"node_type": "function/call"}`,
			"b.material": `{"node_type": "function/call", "wgsl_path": "b.wgsl"}`, "b.wgsl": "", "b.wgsl.meta": "{}",
			"languages/fr.toml": "", "languages/de.toml": "", "plugins/x.dll": "",
		},
		ships: "a.material b.material b.wgsl b.wgsl.meta fonts/Mono.otf s.lua",
		findings: []string{
			"a.material:1: warning: the .material_function",
			"languages/de.toml: warning: the engine reads languages/ from disk only",
			`main.bsn:6: warning: a plugin's component names "fonts/Mono.otf"`,
			"plugins/x.dll: warning: the engine reads plugins/",
			`project.toml:4: warning: a font's bare name, "Inter"`, `s.lua:1: warning: require reads "lib.util"`,
			"s.lua:3: warning: a font's bare name",
		},
	},
	"a server takes only its kinds of file, from the components that it keeps": {
		files: tree{
			projectFile: baseManifest + "icon = 'gone.png'\n[network]\nport = 1",
			"main.bsn":  naming("s.lua", "n.bsn", "u.html", "a.png") + `entity 2 { renzora_hui::Ui: "ui.lua" }`,
			"s.lua":     "", "n.bsn": "", "u.html": `<a b="ui.lua"/>`, "ui.lua": "", "a.png": "", "map.tmx": "",
		},
		options: Options{Server: true, Common: check.Common{Include: []string{"*.tmx"}}},
		ships:   "map.tmx n.bsn s.lua",
	},
	"the filter takes any list": {
		files:   tree{"main.bsn": naming("s.lua", "a.PNG", "b.csv"), "s.lua": "", "a.PNG": "", "b.csv": ""},
		options: Options{Extensions: []string{".png", " CSV"}},
		ships:   "a.PNG b.csv",
	},
}

func TestCheck(t *testing.T) { runCheckCases(t, projects) }

func runCheckCases(t *testing.T, cases map[string]checkCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			report, err := Check(t.Context(), c.files.folder(t), c.options)
			testkit.Must(t, err)
			var ships []string
			for _, f := range report.Files {
				if f.Path != projectFile && f.Path != "main.bsn" {
					ships = append(ships, f.Path)
				}
			}
			if got := strings.Join(ships, " "); got != c.ships {
				t.Errorf("ships %s\nwant  %s", got, c.ships)
			}
			if len(report.Findings) != len(c.findings) {
				t.Fatalf("findings %q\nwant %q", report.Findings, c.findings)
			}
			for i, want := range c.findings {
				if got := report.Findings[i].String(); !strings.HasPrefix(got, want) {
					t.Errorf("finding %s\nwant    %s", got, want)
				}
			}
		})
	}
}

func TestTextAsWindowsSavesItGivesTheSameBuild(t *testing.T) {
	clean := tree{
		projectFile: baseManifest + "icon = 'ui/i.png'\n[editor]\na = 1\n", "ui/i.png": "i",
		"main.bsn": "entity 1 {\n renzora_grid::G: (),\n a::B: \"s/a.lua\",\n}\n",
		"s/a.lua":  "-- x\nf('d/' .. n .. '.json')\n", "d/1.json": "[\n\"ui/u.html\"]\n",
		"ui/u.html": "<a\nsrc=\"ui/b.png\"/>\n", "ui/b.png": "b",
	}
	want := contents(t, export(t, clean.folder(t), ExportOptions{Strict: true}))
	for form, swap := range map[string][]string{
		"CRLF": {"\n", "\r\n"}, "backslashes": {"ui/", `ui\`, "s/a", `s\\a`, "d/", `d\\`}, "byte-order mark": nil,
	} {
		saved := maps.Clone(clean)
		for name, text := range clean {
			if saved[name] = strings.NewReplacer(swap...).Replace(text); swap == nil &&
				!strings.HasSuffix(name, ".png") {
				saved[name] = "\ufeff" + text
			}
		}
		saved["d/1.json"] = strings.Replace(saved["d/1.json"], `\`, `\\`, 1)
		got := contents(t, export(t, saved.folder(t), ExportOptions{Strict: true}))
		for name := range got {
			got[name] = strings.NewReplacer("\r", "", `\\`, "/", `\`, "/").Replace(got[name])
		}
		if len(want) != len(clean) || !maps.Equal(got, want) {
			t.Errorf("%s: got %q\nwant %q", form, got, want)
		}
	}
}

func TestAnUnreadableFileStopsTheExport(t *testing.T) {
	for _, name := range []string{"s.lua", "a.png"} {
		dir := tree{"main.bsn": naming("n.json"), "n.json": fmt.Sprintf("%q", name), name: "x"}.folder(t)
		vanish := func(gamepak.Progress) {
			_ = os.Remove(filepath.Join(dir,
				name))
		} // fails harmlessly after the first time
		out := filepath.Join(t.TempDir(), "game.rpak")
		_, err := Export(t.Context(), dir, out, ExportOptions{Options: Options{Common: check.Common{Progress: vanish}}})
		if err == nil || !strings.Contains(err.Error(), name) || errors.Is(err, check.ErrFailed) != (name == "s.lua") {
			t.Errorf("%s: got %v", name, err)
		}
		wantFiles(t, filepath.Dir(out), "")
	}
}

func TestALinkThatLeavesTheProjectIsRefused(t *testing.T) {
	dir := tree{"main.bsn": naming("secret.json")}.folder(t)
	testkit.Symlink(t, filepath.Join(tree{}.folder(t), projectFile), filepath.Join(dir, "secret.json"))
	if _, err := Check(t.Context(), dir, Options{}); !errors.Is(err, gamepak.ErrLinkLeaves) {
		t.Errorf("got %v", err)
	}
}

func TestTextPastTheLimitIsRefusedUnread(t *testing.T) {
	dir := tree{"main.bsn": naming("a.json", "b.obj"), "a.json": "", "b.obj": strings.Repeat("v", sniffSize)}.folder(t)
	for _, name := range []string{"a.json", "b.obj"} {
		testkit.Must(t, os.Truncate(filepath.Join(dir, name), refs.MaxText+1))
	}
	report, err := Check(t.Context(), dir, Options{})
	testkit.Must(t, err)
	got := fmt.Sprint(report.Findings)
	if !strings.Contains(got, "a.json: error: cannot be read: it is larger") ||
		!strings.Contains(got, "b.obj: warning: it is larger") {
		t.Errorf("got %s", got)
	}
}
