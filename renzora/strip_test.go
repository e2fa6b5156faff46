package renzora

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/gamepak/gamepak/renzora/internal/scene"
)

// In these texts «» marks what every build loses, and ‹› what only a server's does.
var strippedScenes = map[string]string{
	"a component that spans lines goes whole": `// renzora interim bsn v1
entity 1 {
    bevy_ecs::name::Name: "renzora_gizmo::Not, }",
«    renzora_gizmo::Handle: (
        label: "a ) b", // why
    ),
»    renzora::Last: 1
}
`,
	"components on one line":        "entity 1 { «renzora_grid::A: 1,» renzora::B: 2, «renzora_grid::C: ()» }\n",
	"a comment after one stays":     "entity 1 {\n  «renzora_grid::A: 1,» // why\n}\n",
	"a crate is more than a prefix": "entity 1 {\n  renzora_camera_rig::A: 1,\n}\n",
	"mesh components under their real module paths": `entity 1 {
‹    renzora::core::components::MeshInstanceData: (model_path:Some("m.glb")),
    renzora::core::MeshColor: ((1.0,-0.5e-3,0)),
    renzora::MeshColor: (),
    bevy_pbr::MeshMaterial3d<a::B, (c::D, [u8; 2])>: (),
›    renzora::core::MeshColorRule: (),
    renzora::core::components::MeshPrimitive: ("wedge"),
}
`,
	"resources are judged by their type": `resource renzora::X: (),
«resource renzora_settings::Prefs: (a:1),
»‹resource bevy_light::AmbientLight: (),
›resource my_game::Score: (best:0),
`,
	"raw lines survive": `raw_schema spin::Spin size 4 { speed f32 0, }
raw_resource renzora_grid::G 00ff,
entity 1 {
    raw spin::Spin 0000803f,
    raw spin::Tag 00
}
`,
	"a server keeps short names and whatever may simulate": `entity 1 {
    Name: "referee",
    ScriptComponent: (),
    renzora_navmesh::NavAgent: (), renzora_tilemap::TilemapLayer: (), renzora_water::buoyancy::Buoyant: (),
    renzora_animation::component::AnimatorComponent: (), renzora_parkour::ParkourController: (),
‹    renzora_audio::components::AudioPlayer: ()
›}
`,
	"RON": `#![enable(implicit_some)]
(
  resources: {
‹    "bevy_light::AmbientLight": (brightness: 0),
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
	"the game's own RON data keeps its keys": "(components: {\n\"items::sword\": 1,\n\"renzora_gizmo::G\": 2,\n})\n",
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
				for want, drop := range map[*string]func(string) bool{&client: editorOnly, &server: unusedByServer} {
					parsed := scene.Parse(whole, scene.Options{Drop: drop})
					if got := parsed.Cuts.Remove(whole); parsed.Err != nil || got != *want {
						t.Errorf("fault %v; got\n%s\nwant\n%s", parsed.Err, got, *want)
					}
				}
			}
		})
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
		if got := manifestCuts(whole).Remove(whole); got != want {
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
		for _, drop := range []func(string) bool{editorOnly, unusedByServer} {
			first := scene.Parse(text, scene.Options{Drop: drop})
			if first.Err != nil {
				continue
			}
			if strings.Count(first.Cuts.Blank(text), "\n") != strings.Count(text, "\n") {
				t.Fatal("blanking moved lines")
			}
			stripped := first.Cuts.Remove(text)
			again := scene.Parse(stripped, scene.Options{Drop: drop, IsScene: first.IsScene})
			if again.Err != nil || len(again.Cuts) > 0 {
				t.Fatalf("stripped to %q, which has fault %v and cuts %v", stripped, again.Err, again.Cuts)
			}
		}
	})
}

func FuzzStrippedManifestsLoseOnlyEditorKeys(f *testing.F) {
	f.Add("a = 1\neditor_last_scene = '''\nx''' # c\n" +
		"[editor]\nb = [\n1]\n[w]\neditor = 2\n[[editor_open_tabs]]\np = {q = 1}")
	f.Fuzz(func(t *testing.T, text string) {
		want, got := map[string]any{}, map[string]any{}
		if toml.Unmarshal([]byte(text), &want) != nil {
			return
		}
		for _, key := range editorKeys {
			delete(want, key)
		}
		stripped := manifestCuts(text).Remove(text)
		if err := toml.Unmarshal([]byte(stripped), &got); err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("stripped to %q: %v, %v; want %v", stripped, got, err, want)
		}
	})
}
