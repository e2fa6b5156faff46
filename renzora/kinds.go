package renzora

import (
	"strings"

	"github.com/gamepak/gamepak/internal/refs"
)

// syntax is how a kind of file is read for references.
type syntax uint8

const (
	unknown syntax = iota // not one of the engine's kinds: read for quoted strings if it is text
	opaque                // names no other file
	sceneSyntax
	ronSyntax
	jsonSyntax  // the game's own data
	graphSyntax // JSON that the engine parses: materials and blueprints
	tomlSyntax
	luaSyntax
	rhaiSyntax
	markupSyntax
	shaderSyntax
	gltfSyntax
	glbSyntax
)

// syntaxOf maps each extension that the engine loads to its syntax.
var syntaxOf = invert(map[syntax]string{
	opaque: `png jpg jpeg bmp tga hdr exr rmip webp gif dds ktx2 basis bin
		ogg wav mp3 flac ttf otf ply gcloud sog ssog ply4d gc4d`,
	sceneSyntax:  "bsn",
	ronSyntax:    "ron anim animsm particle effect",
	jsonSyntax:   "json",
	graphSyntax:  "material material_instance material_function material_bp blueprint bp meta",
	tomlSyntax:   "toml",
	luaSyntax:    "lua",
	rhaiSyntax:   "rhai",
	markupSyntax: "html xml",
	shaderSyntax: "shader wgsl glsl frag vert",
	gltfSyntax:   "gltf",
	glbSyntax:    "glb",
})

// hasAssetExt reports whether a string ends like the name of a file that the engine loads.
func hasAssetExt(text string) bool {
	ext := refs.Ext(text)
	return syntaxOf[ext] != unknown && len(text) > len(ext)+1 &&
		!strings.Contains(text, "::") && !strings.Contains(text, "://")
}

// looksLikePath tells a path from prose such as "could not load a.png":
// a path has no space before its first slash, unless the project has such a folder.
func (p *project) looksLikePath(text string) bool {
	if !hasAssetExt(text) {
		return false
	}
	first, _, _ := strings.Cut(strings.ReplaceAll(text, `\`, "/"), "/")
	return !strings.Contains(first, " ") || p.hasFileOrFolder(first)
}

func isFontName(name string) bool {
	ext := refs.Ext(name)
	return ext == "ttf" || ext == "otf"
}

// serverExtensions are the kinds of file that a server's pack holds by default.
// Animations are among them because their tracks move entities.
var serverExtensions = []string{"anim", "animsm", "blueprint", "bp", "bsn", "json", "lua", "rhai", "ron", "toml"}
