package renzora

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

// In these texts «» marks what every build loses, and ‹› what only a server's does.
var strippedScenes = map[string]string{
	"a component that spans lines goes whole": `// renzora interim bsn v1
entity 1 {
    bevy_ecs::name::Name: "renzora_gizmo::Not, }",
«    renzora_gizmo::Handle: (
        label: "a ) b", // }
    ),
»    renzora::Last: 1
}
`,
	"components on one line":        "entity 1 { «renzora_grid::A: 1,» renzora::B: 2, «renzora_grid::C: ()» }\n",
	"a comment after one stays":     "entity 1 {\n  «renzora_grid::A: 1,» // why\n}\n",
	"a crate is more than a prefix": "entity 1 {\n‹  renzora_camera_rig::A: 1,\n›}\n",
	"mesh components under their real module paths": `entity 1 {
‹    renzora::core::components::MeshInstanceData: (model_path:Some("m.glb")),
    renzora::core::MeshColor: ((1.0,-0.5e-3,0)),
    renzora::core::components::MeshPrimitive: Cube,
    renzora::MeshColor: (),
    bevy_pbr::MeshMaterial3d<a::B, (c::D, [u8; 2])>: (),
›    renzora::core::MeshColorRule: (),
}
`,
	"resources are judged by their type": `resource renzora::X: (),
«resource renzora_settings::Prefs: (a:1),
»‹resource my_game::Score: (best:0),
›`,
	"raw lines survive": `raw_schema spin::Spin size 4 { speed f32 0, }
raw_resource renzora_grid::G 00ff,
entity 1 {
    raw spin::Spin 0000803f,
    raw spin::Tag ,
}
`,
	"RON": `#![enable(implicit_some)]
(
  resources: {
‹    "my_game::Score": (best: 0),
›  },
  entities: {
    1: (
      components: {
«        "renzora_camera::Orbit": (
          focus: (0.0, 1.0), c: '"', s: r#"})"#,
        ),
»        "renzora_scripting::Vars": {"quest::done": true, "renzora_grid::k": 1},
‹        "renzora::core::MeshInstanceData": (model_path: None)
›      },
    ),
  },
)
`,
	"the game's own RON data keeps its keys": "(components: {\n\"items::sword\": 1,\n«\"renzora_gizmo::G\": 2,\n»})\n",
}

// versions returns a marked text whole, and as the client and the server get it.
func versions(marked string) (whole, client, server string) {
	without := func(text, open, closer string) string {
		for {
			before, rest, found := strings.Cut(text, open)
			if !found {
				return text
			}
			_, after, _ := strings.Cut(rest, closer)
			text = before + after
		}
	}
	unmark := strings.NewReplacer("«", "", "»", "", "‹", "", "›", "").Replace
	client = without(marked, "«", "»")
	return unmark(marked), unmark(client), without(client, "‹", "›")
}

func TestStrippingScenesLeavesAllOtherBytes(t *testing.T) {
	for name, marked := range strippedScenes {
		t.Run(name, func(t *testing.T) {
			for _, ending := range []string{"\n", "\r\n"} {
				whole, client, server := versions(strings.ReplaceAll(marked, "\n", ending))
				for want, drop := range map[*string]func(string) bool{&client: editorOnly, &server: uselessToServer} {
					scene := parseScene(whole, drop)
					if got := scene.cuts.remove(whole); scene.fault != nil || got != *want {
						t.Errorf("fault %v; got\n%s\nwant\n%s", scene.fault, got, *want)
					}
				}
			}
		})
	}
}

func TestSceneFaultsHaveALine(t *testing.T) {
	for text, want := range map[string]syntaxError{
		"entity 1 {\n a::B: (x: 1\n}":           {3, `expected ',' or ')', found "}"`},
		"entity 1 {\n a::B: 1\n a::C: 2\n}":     {3, `expected ',' or '}', found "a"`},
		"\nentity 1 {\n a::B: 1,\n":             {2, "the '{' here is never closed"},
		"entity 1 {\n a::B: \"x,\n}":            {2, "a string or comment is never closed"},
		"entity 1 {\n a::B,\n}":                 {2, `expected ':' after the type, found ","`},
		"entity 1 {}\n<<<<<<< HEAD\n":           {2, `expected an entity or a resource, found "<"`},
		"(entities: {}))":                       {1, `expected the end of the file, found ")"`},
		"(a: " + strings.Repeat("[", 1_000_000): {1, "values nest more than 256 deep"},
	} {
		if got := parseScene(text, editorOnly).fault; got == nil || *got != want {
			t.Errorf("%.40q: got %v, want %v", text, got, want)
		}
	}
}

const strippedManifest = `# Kept.
name = "x" # so is this
«editor_last_scene = 'scenes/wip.bsn' # not this
"editor_open_tabs" = [
  { path = "a" },
]
»notes = """
[editor]
"""

«[editor] # gone
# gone too
zoom = 2
»
[window]
width = 1920
editor_last_scene = "a key of the window"
«  [editor.layout]
left = 1
[[editor_open_tabs]]
path = "b"
»[editorial]
unknown = true
`

func TestStrippingTheManifestLeavesAllOtherBytes(t *testing.T) {
	// A key cannot be defined twice, but the cuts do not depend on that.
	for _, ending := range []string{"\n", "\r\n"} {
		whole, want, _ := versions(strings.ReplaceAll(strippedManifest, "\n", ending))
		if got := manifestCuts(whole).remove(whole); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func FuzzStrippedScenesStaySound(f *testing.F) {
	for _, marked := range strippedScenes {
		whole, _, _ := versions(marked)
		f.Add(whole)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, drop := range []func(string) bool{editorOnly, uselessToServer} {
			first := parseScene(text, drop)
			for _, raw := range first.raw {
				rawStrings(raw.Text)
			}
			if first.fault != nil {
				continue
			}
			if strings.Count(first.cuts.blank(text), "\n") != strings.Count(text, "\n") {
				t.Fatal("blanking moved lines")
			}
			stripped := first.cuts.remove(text)
			if again := parseScene(stripped, drop); again.fault != nil || len(again.cuts) > 0 {
				t.Fatalf("stripped to %q, which has fault %v and cuts %v", stripped, again.fault, again.cuts)
			}
		}
	})
}

func FuzzStrippedManifestsLoseOnlyEditorKeys(f *testing.F) {
	f.Add("a = 1\neditor_last_scene = '''\nx''' # c\n[editor]\nb = [\n1]\n[w]\neditor = 2\n[[editor_open_tabs]]\np = {q = 1}")
	f.Fuzz(func(t *testing.T, text string) {
		want, got := map[string]any{}, map[string]any{}
		if toml.Unmarshal([]byte(text), &want) != nil {
			return
		}
		for _, key := range editorKeys {
			delete(want, key)
		}
		stripped := manifestCuts(text).remove(text)
		if err := toml.Unmarshal([]byte(stripped), &got); err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("stripped to %q: %v, %v; want %v", stripped, got, err, want)
		}
	})
}
