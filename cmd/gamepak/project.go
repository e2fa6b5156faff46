package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/check"
)

// An engine is what export, check and why need to know of one kind of project.
type engine struct {
	format gamepak.Format
	flags  []string // those that no other engine takes
	check  func(context.Context, *project) (*check.Report, error)
	export func(context.Context, *project, *exportFlags) (check.Result, error)
}

var engines = map[check.Engine]engine{check.Renzora: renzoraEngine, check.Rayzr: rayzrEngine}

// A project is the PROJECT argument and the flags that choose its files.
type project struct {
	dir    string
	engine engine
	common check.Common

	engineName string
	folder     gamepak.FolderOptions
	server     bool
	extensions []string

	preset         string
	referencedOnly bool
}

func (p *project) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&p.common.Include, "include", nil,
		"also ship files that match `GLOB`, and all that they name; may be repeated")
	addFolderFlags(cmd, &p.folder)
	flags.StringVar(&p.engineName, "engine", "", "take the project as one for `ENGINE` (default: tell by its files)")
	flags.BoolVar(&p.server, "server", false, "Renzora: the dedicated server's build")
	flags.StringSliceVar(&p.extensions, "only-ext", nil,
		"Renzora: follow references only to these `EXTENSIONS`, such as bsn,lua,json")
	flags.StringVar(&p.preset, "preset", "",
		"Rayzr: apply the include and exclude patterns of the export preset `NAME`")
	flags.BoolVar(&p.referencedOnly, "referenced-only", false,
		"Rayzr: leave out the files that nothing leads to from project.json")
}

// open finds the engine of the project at path, which is its folder or its manifest.
func (p *project) open(cmd *cobra.Command, c *console, path string) error {
	dir, name, err := check.FindProject(path, check.Engine(p.engineName))
	switch {
	case errors.Is(err, check.ErrUnknownEngine):
		return usageError{err}
	case errors.Is(err, check.ErrAmbiguousEngine):
		return usagef("%w; choose with --engine", err)
	case errors.Is(err, check.ErrNotProject):
		return fmt.Errorf("%w; 'gamepak pack' takes any folder", err)
	case err != nil:
		return err
	}
	p.dir, p.engine = dir, engines[name]
	p.common.Hidden, p.common.FollowSymlinks = p.folder.Hidden, p.folder.FollowSymlinks
	p.common.Exclude, p.common.Progress = p.folder.Exclude, c.progress
	for otherName, other := range engines {
		if i := slices.IndexFunc(other.flags, cmd.Flags().Changed); i >= 0 && otherName != name {
			return usagef("--%s is for %s projects, and %s is a %s project", other.flags[i], otherName, path, name)
		}
	}
	return nil
}

// report opens and checks the project at path.
func (p *project) report(cmd *cobra.Command, c *console, path string) (*check.Report, error) {
	if err := p.open(cmd, c, path); err != nil {
		return nil, err
	}
	return p.engine.check(cmd.Context(), p)
}

func countFindings(r *check.Report) string {
	return count(r.Count(check.Error), "error") + ", " + count(r.Count(check.Warning), "warning")
}
