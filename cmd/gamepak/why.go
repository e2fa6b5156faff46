package main

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/tree/names"
)

func newWhyCommand(c *console) *cobra.Command {
	var p project
	cmd := &cobra.Command{
		Use:   "why PROJECT PATH",
		Short: "Show the chain of references that leads to a file",
		Long: `Print a shortest chain of references from a root of the project to the file PATH,
which is relative to the project. The exit code is 1 if there is none.`,
		Example: `  gamepak why mygame textures/sand.png
  gamepak why mygame data/tides.json --server --json`,
		Args: needs("PROJECT", "PATH"),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := p.report(cmd, c, args[0])
			if err != nil {
				return err
			}
			path := nameIn(r, p.dir, args[1])
			chain := r.Why(path)
			if chain == nil {
				return whyNot(r, args[1], path)
			}
			if c.json {
				return c.printJSON(chain)
			}
			for _, f := range chain {
				c.printf("%s: %s\n", printable(f.Path), describeLink(f.Via))
			}
			return nil
		},
	}
	p.addFlags(cmd)
	return cmd
}

// nameIn returns the file that typed means: a path from the project's folder
// or else, as a shell completes it, from the working folder.
func nameIn(r *check.Report, dir, typed string) string {
	name, _ := gamepak.CleanPath(typed)
	if r.Why(name) != nil || isUnused(r, name) {
		return name
	}
	if inside, err := filepath.Rel(dir, typed); err == nil && filepath.IsLocal(inside) {
		return filepath.ToSlash(inside)
	}
	return name
}

func isUnused(r *check.Report, path string) bool {
	return slices.ContainsFunc(r.Unused, func(f check.File) bool { return f.Path == path })
}

func describeLink(l check.Link) string {
	place := printable(l.String())
	switch l.Kind {
	case check.Named:
		return fmt.Sprintf("named by %q at %s", l.Text, place)
	case check.Pattern:
		return fmt.Sprintf("matches the pattern %q built at %s", l.Text, place)
	case check.Sidecar:
		return "the engine looks for it beside " + place
	}
	return l.Text
}

func whyNot(r *check.Report, typed, path string) error {
	for _, ref := range r.References {
		if slices.Contains(ref.Targets, path) {
			return fmt.Errorf("%s is named at %s, but this build leaves out files of its kind", path, ref.Place)
		}
	}
	if isUnused(r, path) {
		return fmt.Errorf("%s is unused: nothing in this build names it; --include makes it count as used", path)
	}
	for _, f := range slices.Concat(r.Files, r.Unused) {
		if names.Fold(f.Path) == names.Fold(path) {
			return fmt.Errorf("the project has no %s; did you mean %s?", typed, f.Path)
		}
	}
	return fmt.Errorf("the project has no %s, or leaves it out; give the path from the project's folder", typed)
}
