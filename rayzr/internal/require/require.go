// Package require says where the engine's Lua looks for a module, so that a check and a running script agree.
package require

import "strings"

// Files returns the files that require tries for a module, in order, from a project's root.
func Files(module string) []string {
	name := strings.ReplaceAll(module, ".", "/")
	var files []string
	for _, dir := range []string{"", "assets/scripts/", "scripts/"} {
		files = append(files, dir+name, dir+name+".lua")
	}
	return files
}
