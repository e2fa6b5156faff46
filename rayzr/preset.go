package rayzr

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/rayzr/internal/jsonbind"
)

// preset returns the export preset with a name.
func (c *Config) preset(name string) (Preset, error) {
	var known []string
	for _, p := range c.Export.Presets {
		if p.Name == name {
			return p, nil
		}
		known = append(known, p.Name)
	}
	if len(known) == 0 {
		return Preset{}, fmt.Errorf("%s has no preset %q, nor any other under export.presets", ConfigFile, name)
	}
	return Preset{}, fmt.Errorf("%s has no preset %q among %q%s", ConfigFile, name, known, jsonbind.DidYouMean(name, known))
}

// packs reports whether a build with this preset holds the file at a path.
//
// A pattern is a folder, for all below it; or a glob without a slash, for the
// file's name at any depth; or a glob for the whole path, in which * never crosses a slash.
func (p Preset) packs(file string) bool {
	matches := func(pattern string) bool {
		pattern = strings.TrimPrefix(pattern, "./")
		subject := file
		if !strings.Contains(pattern, "/") {
			subject = path.Base(file)
		}
		globbed, _ := path.Match(pattern, subject) // a broken glob can still be a folder's name
		return globbed || pattern == file || strings.HasPrefix(file, strings.TrimSuffix(pattern, "/")+"/")
	}
	if file == ConfigFile || file == controllerFile {
		return true
	}
	return (len(p.Include) == 0 || slices.ContainsFunc(p.Include, matches)) && !slices.ContainsFunc(p.Exclude, matches)
}
