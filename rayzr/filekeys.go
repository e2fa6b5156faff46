package rayzr

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gamepak/gamepak/internal/refs"
	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// A fileKey is a key whose string names a file. In its pattern, * stands for
// each element or member and ** for any depth. An array has the members 0, 1 and so on.
// A step key=value passes only the objects that have that member.
type fileKey struct {
	pattern, what string
	types         []Type // the node types that it holds for; all if there are none
	kind          string // the suffix of the files that the engine reads it as, whatever its own
	unless        string // a value that names no file
	guess         bool   // the string may be something else
}

var nodeFileKeys = []fileKey{
	{pattern: "script/path", what: "script"},
	{pattern: "component", what: "component", kind: componentSuffix},
	{pattern: "node_type", what: "node type", kind: nodeTypeSuffix},
	{pattern: "texture", what: "texture"},
	{pattern: "texture/path", what: "texture"},
	{pattern: "texture_path", what: "texture"},
	{pattern: "particle_texture", what: "texture"},
	{pattern: "material/shader", what: "shader"},
	{pattern: "frames/*", what: "frame"},
	{pattern: "animations/*/sheet", what: "sprite sheet"},
	{pattern: "animations/*/frames/*", what: "frame"},
	{pattern: "animations/*/tracks/*/kind=audio/keys/*/text", what: "sound"},
	{pattern: "animations/*/tracks/*/kind=audio/keys/*/1", what: "sound"},
	{pattern: "animations/*/tracks/*/kind=spawn/keys/*/text", what: "component", kind: componentSuffix},
	{pattern: "animations/*/tracks/*/kind=spawn/keys/*/1", what: "component", kind: componentSuffix},
	{pattern: "audio", what: "sound"},
	{pattern: "sounds/*", what: "sound"},
	{pattern: "sounds/*/path", what: "sound"},
	{pattern: "tilemap/tileset", what: "tileset"},
	{pattern: "spawner/entries/*/component", what: "component", kind: componentSuffix},
	{pattern: "ldtk/project", what: "LDtk project"},
	{pattern: "ldtk/entities/*/component", what: "component", kind: componentSuffix},
	{pattern: "ldtk/entities/*/node_type", what: "node type", kind: nodeTypeSuffix},
	{pattern: "behavior_tree/**/script", what: "script"},
	{pattern: "properties/texturePath", what: "texture", types: []Type{NineSliceNode, "ParallaxNode"}},
	{pattern: "properties/texture", what: "texture", types: []Type{"LightNode"}},
	{pattern: "properties/font", what: "font", types: []Type{TextNode, "DialogueNode"}},
	{pattern: "properties/file", what: "file", types: []Type{"AsepriteNode", "SkeletonNode", "VectorShapeNode"}},
	{pattern: "properties/atlas", what: "atlas", types: []Type{"SkeletonNode"}},
	{pattern: "properties/generator", what: "level generator", types: []Type{"LevelGeneratorNode"}},
	{pattern: "properties/sound", what: "sound", types: []Type{"LipSyncNode"}},
	{pattern: "properties/cues", what: "file of cues", types: []Type{"LipSyncNode"}},
	{pattern: "script/properties/**", guess: true},
	{pattern: "material/params/**", guess: true},
	{pattern: "goap/**/script", guess: true},
}

// fileKeysBySuffix holds the keys of the engine's files that are not made of nodes.
var fileKeysBySuffix = map[string][]fileKey{
	".levelgen.json": {
		{pattern: "nodes/*/tileset", what: "tileset"},
		{pattern: "nodes/*/script", what: "script"},
		{pattern: "nodes/*/rules/*/component", what: "component", kind: componentSuffix},
		{pattern: "nodes/*/component", what: "component", kind: componentSuffix},
	},
	".resource.json": {{pattern: "script", what: "script"}, {pattern: "**", guess: true}},
	importSuffix: {
		{pattern: "normal_map", what: "normal map", unless: "none"},
		{pattern: "emission_map", what: "emission map", unless: "none"},
	},
	".tileset.json": nil,
	nodeTypeSuffix: {
		{pattern: "script", what: "script"},
		{pattern: "inherits", what: "node type", kind: nodeTypeSuffix},
	},
}

var configFileKeys = []fileKey{{pattern: "globals/*/script", what: "script"}}

// each calls visit for every string of v that the pattern matches.
func each(v jsondoc.Value, pattern string, visit func(jsondoc.Value)) {
	step, rest, _ := strings.Cut(pattern, "/")
	below := rest
	switch {
	case !v.Exists():
		return
	case step == "":
		if v.Kind() == jsondoc.String {
			visit(v)
		}
		return
	case step == "**":
		each(v, rest, visit)
		below = pattern
	case strings.Contains(step, "="):
		if key, want, _ := strings.Cut(step, "="); v.Get(key).Text() == want {
			each(v, rest, visit)
		}
		return
	case step != "*":
		each(member(v, step), rest, visit)
		return
	}
	for _, value := range v.Members() {
		each(value, below, visit)
	}
	for element := range v.Elements() {
		each(element, below, visit)
	}
}

// member returns the value of an object's key, or the element of an array whose index the key spells.
func member(v jsondoc.Value, key string) jsondoc.Value {
	i := 0
	for element := range v.Elements() {
		if strconv.Itoa(i) == key {
			return element
		}
		i++
	}
	return v.Get(key)
}

// namesNoFile reports whether a value where a path may stand is none.
func namesNoFile(text string) bool {
	return text == "" || strings.HasPrefix(text, "builtin:") || strings.HasPrefix(text, "viewport:")
}

var (
	imageExts = []string{"png", "jpg", "jpeg", "qoi", "bmp", "tga", "gif"}
	soundExts = []string{"wav", "ogg", "mp3", "flac", "qoa"}
	otherExts = strings.Fields("lua json ttf otf fnt ase aseprite ldtk atlas svg fs vs glsl csv rayzr ore")
)

func looksLikeAsset(text string) bool {
	ext := refs.Ext(text)
	known := slices.Contains(imageExts, ext) || slices.Contains(soundExts, ext) || slices.Contains(otherExts, ext)
	return known && len(path.Base(text)) > len(ext)+1 && !strings.Contains(text, "://")
}

// IsPackage reports whether the engine takes a path for a package rather than a folder.
func IsPackage(path string) bool { ext := refs.Ext(path); return ext == "rayzr" || ext == "ore" }

// sidecars returns the files that the engine loads with name, though no key names them.
func sidecars(name string) []string {
	stem, found := strings.TrimSuffix(name, path.Ext(name)), []string{name + importSuffix}
	switch ext := refs.Ext(name); {
	case slices.Contains(imageExts, ext):
		return append(found, stem+".tileset.json", stem+"_n.png", stem+"_s.png", stem+"_e.png")
	case slices.Contains(soundExts, ext):
		return append(found, stem+".json", stem+".tsv")
	case ext == "json" || ext == "skel":
		return append(found, stem+".atlas", stem+"_tex.json", strings.TrimSuffix(stem, "_ske")+"_tex.json")
	}
	return found
}

const controllerFile = "gamecontrollerdb.txt"

// foundByName reports whether the engine looks for a file though nothing names it.
func foundByName(name string) bool {
	return name == controllerFile || name == "atlas/atlas.json" || strings.HasSuffix(name, nodeTypeSuffix) ||
		strings.HasPrefix(name, "locale/") && refs.Ext(name) == "csv"
}
