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
	ronSyntax
	jsonSyntax
	tomlSyntax
	luaSyntax
	rhaiSyntax
	markupSyntax
	shaderSyntax
	gltfSyntax
	glbSyntax
)

// syntaxOf maps each extension that the engine loads to its syntax.
var syntaxOf = func() map[string]syntax {
	m := map[string]syntax{}
	for s, extensions := range map[syntax]string{
		opaque: "png jpg jpeg bmp tga hdr exr rmip webp gif dds ktx2 basis bin " +
			"ogg wav mp3 flac ttf otf ply gcloud sog ssog",
		ronSyntax:    "bsn ron anim animsm particle",
		jsonSyntax:   "json material material_instance material_function material_bp blueprint bp meta",
		tomlSyntax:   "toml",
		luaSyntax:    "lua",
		rhaiSyntax:   "rhai",
		markupSyntax: "html xml",
		shaderSyntax: "shader wgsl glsl frag vert",
		gltfSyntax:   "gltf",
		glbSyntax:    "glb",
	} {
		for ext := range strings.FieldsSeq(extensions) {
			m[ext] = s
		}
	}
	return m
}()

// assetLike reports whether a string looks like the name of a file that the engine loads.
func assetLike(text string) bool {
	ext := refs.Ext(text)
	return syntaxOf[ext] != unknown && len(text) > len(ext)+1 &&
		!strings.Contains(text, "::") && !strings.Contains(text, "://")
}

func isSceneName(name string) bool {
	ext := refs.Ext(name)
	return ext == "bsn" || ext == "ron"
}

func isFontName(name string) bool {
	ext := refs.Ext(name)
	return ext == "ttf" || ext == "otf"
}

// ServerExtensions returns the kinds of file that a server's pack holds by default.
func ServerExtensions() []string {
	return []string{"blueprint", "bp", "bsn", "json", "lua", "rhai", "ron", "toml"}
}
