package renzora

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/refs"
	"github.com/gamepak/gamepak/internal/tree/glob"
)

// inclusions is the result of matching [Options.Include].
type inclusions struct {
	included  []string // sorted
	unmatched []string // says which patterns and extensions of the options match nothing
	// unincludedFolders returns the folders that hold files for this build, none of them included.
	unincludedFolders func() map[string]bool
}

// findIncluded matches the patterns against every file but outputs.
func (p *project) findIncluded(outputs []string) error {
	var files []string
	for _, f := range p.files {
		if !slices.Contains(outputs, f.Path) {
			files = append(files, f.Path)
		}
	}
	included, unmatched, err := glob.Included(p.Include, files)
	p.included, p.unincludedFolders = included, sync.OnceValue(p.findUnincludedFolders)
	p.unmatched = slices.Concat(p.unmatched, unmatched, glob.NoMatch("exclude", p.fsys.UnmatchedExcludes))
	return err
}

// unmatchedExtensions says which of the extensions neither the engine nor any of the project's files has.
func (p *project) unmatchedExtensions() (messages []string) {
	for _, ext := range p.Extensions {
		inProject := slices.ContainsFunc(p.files, func(f check.File) bool { return refs.Ext(f.Path) == ext })
		if !inProject && !p.looksLikePath("file."+ext) && !slices.Contains(serverExtensions, ext) {
			messages = append(messages,
				fmt.Sprintf("no file has the extension %q, and the engine loads no such files", ext))
		}
	}
	return messages
}

func (p *project) isIncluded(name string) bool {
	_, found := slices.BinarySearch(p.included, name)
	return found
}

func (p *project) findUnincludedFolders() map[string]bool {
	folders := map[string]bool{}
	mark := func(file string, unincluded bool) {
		for dir := path.Dir(file); dir != "." && folders[dir] != unincluded; dir = path.Dir(dir) {
			folders[dir] = unincluded
		}
	}
	for _, f := range p.files {
		if p.keep(f.Path) {
			mark(f.Path, true)
		}
	}
	for _, name := range p.included {
		mark(name, false)
	}
	return folders
}

// folderUses warns of strings like "sfx/". A script that keeps one
// in a variable builds paths from it that a scanner cannot follow.
func (p *project) folderUses(name string, found []refs.Ref) (warnings []check.Finding) {
	for _, r := range found {
		endsInSlash := strings.HasSuffix(r.Text, "/") || strings.HasSuffix(r.Text, `\`)
		if endsInSlash && r.Need == refs.Guess && r.Parts == nil && p.unincludedFolders()[fromRoot(r.Text)] {
			warnings = append(warnings, r.Place(name).Warnf(
				"%q is a folder, and paths built from it at run time are not followed; %s", r.Text, refs.IncludeAdvice))
		}
	}
	return warnings
}
