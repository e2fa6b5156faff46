package renzora

import "strings"

// editorOnly reports whether only the editor knows a component or resource type.
func editorOnly(typePath string) bool {
	crate, _, _ := strings.Cut(typePath, "::")
	switch crate {
	case "renzora_camera", "renzora_console", "renzora_debugger", "renzora_editor_framework",
		"renzora_gizmo", "renzora_grid", "renzora_hierarchy", "renzora_inspector",
		"renzora_keybindings", "renzora_settings", "renzora_viewport":
		return true
	}
	return false
}

// uselessToServer reports whether a dedicated server has no use for a type.
func uselessToServer(typePath string) bool {
	crate, _, _ := strings.Cut(typePath, "::")
	switch crate {
	case "renzora":
		// The mesh types have moved between this crate's modules, so go by their own names.
		name := typePath[strings.LastIndexByte(typePath, ':')+1:]
		return name == "MeshInstanceData" || name == "MeshColor" || name == "MeshPrimitive"
	case "bevy_ecs", "bevy_transform", "renzora_blueprint", "renzora_engine", "renzora_network",
		"renzora_physics", "renzora_scripting", "renzora_terrain":
		return false
	}
	return true
}
