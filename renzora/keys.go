package renzora

import (
	"strings"

	"github.com/gamepak/gamepak/internal/refs"
)

// The tables in this file say, by the field, attribute or function that takes a string, what kind of
// file the engine loads with it. The engine looks each up from the project's root and adds no extension.

// The kinds that have rules of their own. The others only appear in messages.
const (
	kindScene = "scene"
	kindIcon  = "icon"
	kindFont  = "font or family" // a bare name is a font family
	kindText  = "text"           // a name or words, which may end like a file's name
)

// componentKeys are fields in scenes: "Type.field", "Type" for a tuple, and ".field" in any type.
var componentKeys = invert(map[string]string{
	kindScene:   "SceneInstance.source",
	"model":     "MeshInstanceData.model_path",
	"material":  "MaterialRef .material_path",
	"script":    "ScriptComponent.script_path",
	"template":  "HtmlTemplatePath",
	"sound":     "AudioPlayer.clip AudioPlayer.clips",
	"splat":     "GaussianSplat.source",
	"effect":    "HanabiEffect.path",
	"animation": "AnimatorComponent.path AnimatorComponent.state_machine",
	"font":      "Text3d.font",
	"image": `SpriteImagePath SpriteImages.images UiImagePath.path ReflectionProbeSource.path
		.panorama_path .tileset_path`,
	kindText: `Name Text Text2d TextSpan .name .tag .text .label .description .script_id .node_name
		.default_clip .current_clip`,
})

// scriptKeys are functions whose first argument is the string, and "action.field" for action("action", {field = ...}).
var scriptKeys = invert(map[string]string{
	kindScene:  "load_scene",
	"sound":    "play_sound play_sound_looping play_music play_sound.path play_music.path",
	"template": "hui_spawn.template",
	kindFont:   "set_font.name set_ui_font.name",
	kindText: `action_on child_translate crossfade_animation despawn_by_prefix get_component_on get_components_on
		get_on has_component_on play_animation play_audio print print_log set_child_position set_child_rotation
		set_on spawn_entity ui_set_text.text`,
})

var (
	markupKeys = invert(map[string]string{
		"image": "src", "template": "template", "font": "font hover:font pressed:font active:font", kindText: "id name",
	})
	materialKeys = invert(map[string]string{
		"texture": "TexturePath asset_path", "material": "master", kindText: "name description source_material",
	})
	manifestKeys = invert(map[string]string{kindScene: "main_scene autoload", kindIcon: "icon", kindFont: "ui_font"})
)

// invert turns lists of words, by value, into a map from each word to its value.
func invert[V comparable](lists map[V]string) map[string]V {
	m := map[string]V{}
	for value, words := range lists {
		for word := range strings.FieldsSeq(words) {
			m[word] = value
		}
	}
	return m
}

// componentKind returns the kind of string in a component's field, or "" if it is not known.
func componentKind(component, field string) string {
	if field == "" {
		return componentKeys[component]
	}
	var buffer [64]byte // so that no key is allocated
	key := append(append(append(buffer[:0], component...), '.'), field...)
	if kind := componentKeys[string(key)]; kind != "" {
		return kind
	}
	return componentKeys[string(key[len(component):])]
}

// classify returns r as a string of the given kind, which may be "", that is looked up from the root.
func classify(r refs.Ref, kind string) refs.Ref {
	r.Base = refs.FromRoot
	switch {
	case kind == "" || r.Need == refs.Optional && r.Parts == nil:
	case kind == kindText:
		r.Need = refs.Optional
	case kind == kindFont && !strings.Contains(r.Text, "/") && !isFontName(r.Text):
		r.Need, r.What = refs.Optional, kind
	case kind == kindFont:
		r.Need, r.What = refs.Expected, "font"
	case kind == kindScene || kind == kindIcon:
		r.Need, r.What = refs.Required, kind
	default:
		r.Need, r.What = refs.Expected, kind
	}
	return r
}

func classifyAll(found []refs.Ref, kinds map[string]string) []refs.Ref {
	for i, r := range found {
		found[i] = classify(r, kinds[r.Key])
	}
	return found
}

// classifyScript applies scriptKeys to the strings of a script.
func classifyScript(found []refs.Ref, script string) []refs.Ref {
	redefined := map[string]bool{}
	for i, r := range found {
		kind := scriptKeys[r.Key]
		if _, known := redefined[r.Key]; kind != "" && !known {
			redefined[r.Key] = strings.Contains(script, "function "+r.Key+"(")
		}
		// In load_scene(done and "a.bsn" or "b.bsn") the strings are part of the argument.
		inArgument := r.Arg == 0 && (r.Parts != nil || hasAssetExt(r.Text))
		if redefined[r.Key] || r.Arg != 1 && !inArgument {
			kind = ""
		}
		found[i] = classify(r, kind)
	}
	return found
}
