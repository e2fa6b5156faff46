package renzora

import (
	"path"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/refs"
	"github.com/gamepak/gamepak/renzora/internal/scene"
)

// These warnings are about things that work in the editor and fail from a
// pack, whatever the pack holds, because the engine does not look there.

var (
	luaLoaders   = setOf("require dofile loadfile")
	luaLibraries = setOf("coroutine debug io math os package string table utf8")
)

// diskOnlyUses warns of the references in one file that the engine follows on disk only.
func (p *project) diskOnlyUses(name string, found []refs.Ref) (warnings []check.Finding) {
	ext := refs.Ext(name)
	needsFunctions := ext == "material" && !p.hasCompiledShader(found)
	for _, r := range found {
		warn := func(format string, args ...any) { warnings = append(warnings, r.Place(name).Warnf(format, args...)) }
		switch {
		case ext == "lua" && luaLoaders[r.Key] && !luaLibraries[r.Text]:
			warn("%s reads %q from disk only, never from a pack; "+
				"ship the script as a loose file, or merge it into this one", r.Key, r.Text)
		case r.What == kindFont && p.fonts[r.Text] != "" && !p.Server:
			warn("a font's bare name, %q, is looked up on disk only; write %q", r.Text, p.fonts[r.Text])
		case r.Key == scene.RawField && hasAssetExt(r.Text) && p.keep(r.Text):
			warn("a plugin's component names %q, and a plugin may read from disk only; "+
				"ship it as a loose file too", r.Text)
		case needsFunctions && r.Text == "function/call":
			warn("the .material_function that this calls is read from disk only; " +
				"save the material in the editor, so that it has a wgsl_path and its .meta")
		}
	}
	return warnings
}

func (p *project) hasCompiledShader(material []refs.Ref) bool {
	return slices.ContainsFunc(material, func(r refs.Ref) bool {
		return r.Key == "wgsl_path" && p.has(fromRoot(r.Text)) && p.has(fromRoot(r.Text)+".meta")
	})
}

// diskOnlyFolders warns once of each folder that the engine reads beside the program.
func diskOnlyFolders(files []check.File) (warnings []check.Finding) {
	warned := map[string]bool{}
	for _, f := range files {
		dir, _ := path.Split(f.Path)
		diskOnly := dir == "languages/" && refs.Ext(f.Path) == "toml" || dir == "plugins/" && isLibrary(f.Path)
		if diskOnly && !warned[dir] {
			warned[dir] = true
			warnings = append(warnings, check.Place{File: f.Path}.Warnf(
				"the engine reads %s from disk only; copy the folder beside the game's program", dir))
		}
	}
	return warnings
}

func isLibrary(name string) bool {
	ext := refs.Ext(name)
	return ext == "dll" || ext == "so" || ext == "dylib"
}

// uncleanPaths warns of paths that a disk understands and a pack does
// not: its lookup turns \ into / and cleans nothing else.
func uncleanPaths(references []check.Reference) (warnings []check.Finding) {
	for _, r := range references {
		if r.Kind != check.Named || len(r.Targets) == 0 || isURI(r) {
			continue
		}
		text := strings.ReplaceAll(r.Text, `\`, "/")
		switch refs.Ext(text) {
		case "lua", "rhai", "blueprint", "bp": // only the script loader drops a leading ./
			text = strings.TrimPrefix(text, "./")
		}
		if text != path.Clean(text) || strings.HasPrefix(text, "../") {
			warnings = append(warnings, r.Warnf(
				"the engine cannot look up %q in a pack; write %q", r.Text, r.Targets[0]))
		}
	}
	return warnings
}
