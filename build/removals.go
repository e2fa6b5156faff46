package build

import (
	"fmt"
	"slices"

	"github.com/gamepak/gamepak/internal/format/tomlfile"
	"github.com/gamepak/gamepak/internal/tree/names"
	"github.com/gamepak/gamepak/internal/tree/removals"
	"github.com/gamepak/gamepak/internal/writer"
)

// removed returns the ids of the files that a mod among dirs removes from the sources
// before it, and of those mods' lists. The first source's list is a file like any other.
func (p *planner) removed(dirs []tomlfile.Text) map[int]bool {
	key := fmt.Sprintf("%q", patterns(dirs).values())
	if ids, known := p.removals[key]; known {
		return ids
	}
	ids := map[int]bool{}
	for i := 1; i < len(dirs); i++ {
		if err := p.applyRemovals(dirs[i], dirs[:i], ids); err != nil {
			p.errs = append(p.errs, dirs[i].Errorf("%s: %w", dirs[i].Value, err))
		}
	}
	p.removals[key] = ids
	return ids
}

// applyRemovals adds to ids the list of mod, if it has one, and the files beneath that it names.
func (p *planner) applyRemovals(mod tomlfile.Text, beneath []tomlfile.Text, ids map[int]bool) error {
	source := p.tree.sources[mod.Value]
	paths, err := writer.FolderRemovals(source.folder, mod.Value)
	if paths == nil {
		return err
	}
	if i := slices.IndexFunc(source.files, func(f sourceFile) bool { return f.Name == removals.Name }); i >= 0 {
		ids[source.files[i].id] = true
	}
	remover := removals.NewMatcher(paths)
	for file := range p.files(beneath) {
		if file.Name == removals.Name && !ids[file.id] {
			return fmt.Errorf("a build does not merge its %s with %s; keep one list", removals.Name, file.Path)
		}
		if remover.Removes(file.Name) {
			ids[file.id] = true
		}
	}
	if unmatched := remover.Unmatched(); len(unmatched) > 0 {
		p.warnings = append(p.warnings, fmt.Sprintf("%s removes %s, which the sources before it do not have",
			mod.Value, names.Summarize(unmatched)))
	}
	return nil
}
