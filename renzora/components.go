package renzora

import (
	"strings"

	"github.com/gamepak/gamepak/renzora/internal/scene"
)

// editorCrates hold the component and resource types that only the editor knows.
var editorCrates = setOf(`renzora_camera renzora_console renzora_debugger renzora_editor_framework renzora_gizmo
	renzora_grid renzora_hierarchy renzora_inspector renzora_keybindings renzora_settings renzora_viewport`)

// clientCrates hold the types that only draw or play something. A server keeps every other type,
// known or not: it runs the same plugins as a client, and a missing type could change the simulation.
var clientCrates = setOf(`bevy_anti_alias bevy_camera bevy_core_pipeline bevy_firefly bevy_hanabi bevy_light bevy_pbr
	bevy_post_process bevy_render bevy_sprite_render bevy_text bevy_ui bevy_ui_render
	renzora_antialiasing renzora_atmosphere renzora_audio renzora_auto_exposure renzora_bloom_effect renzora_bluenoise
	renzora_clouds renzora_distance_fog renzora_dof renzora_ember renzora_environment_map renzora_forward_decal
	renzora_hanabi renzora_hui renzora_lens_distortion renzora_light2d renzora_motion_blur renzora_night_stars
	renzora_oit renzora_shader renzora_skybox renzora_ssao renzora_ssr renzora_text3d renzora_tonemapping
	renzora_vignette renzora_volumetric_fog`)

// editorOnly reports whether only the editor knows a type.
func editorOnly(typePath string) bool {
	crate, _, _ := strings.Cut(typePath, "::")
	return editorCrates[crate]
}

// unusedByServer reports whether a dedicated server has no use for a type.
// It loads no models, but builds mesh colliders from MeshPrimitive and EditedMesh.
func unusedByServer(typePath string) bool {
	crate, _, _ := strings.Cut(typePath, "::")
	name := scene.ShortName(typePath) // these two have moved between modules
	return editorCrates[crate] || clientCrates[crate] ||
		crate == "renzora" && (name == "MeshInstanceData" || name == "MeshColor")
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
