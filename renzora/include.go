package renzora

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/refs"
	"github.com/gamepak/gamepak/internal/tree/glob"
)

// inclusions is what [Options.Include] comes to.
type inclusions struct {
	included     []string // sorted
	idlePatterns []check.Finding
	// untouched returns the folders that hold files for this build, none of them included.
	untouched func() map[string]bool
}

// findIncluded matches the patterns against every file but outputs.
func (p *project) findIncluded(outputs []string) error {
	var files []string
	for _, f := range p.files {
		if !slices.Contains(outputs, f.Path) {
			files = append(files, f.Path)
		}
	}
	included, warnings, err := glob.Included(p.Include, files)
	p.included, p.untouched = included, sync.OnceValue(p.findUntouched)
	for _, warning := range warnings {
		p.idlePatterns = append(p.idlePatterns, check.Place{}.Warnf("%s", warning))
	}
	return err
}

func (p *project) isIncluded(name string) bool {
	_, found := slices.BinarySearch(p.included, name)
	return found
}

func (p *project) findUntouched() map[string]bool {
	folders := map[string]bool{}
	mark := func(file string, untouched bool) {
		for dir := path.Dir(file); dir != "." && folders[dir] != untouched; dir = path.Dir(dir) {
			folders[dir] = untouched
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

// folderUses warns of strings like "sfx/". Kept in a variable or a setting, one
// starts paths that no reading of the script can tell from other text.
func (p *project) folderUses(name string, found []refs.Ref) (warnings []check.Finding) {
	for _, r := range found {
		endsInSlash := strings.HasSuffix(r.Text, "/") || strings.HasSuffix(r.Text, `\`)
		if endsInSlash && r.Need == refs.Guess && r.Parts == nil && p.untouched()[fromRoot(r.Text)] {
			warnings = append(warnings, r.Place(name).Warnf("%q is a folder, and paths built from it at run time are not followed; name what it loads with --include", r.Text))
		}
	}
	return warnings
}
