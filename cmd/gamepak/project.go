package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/rayzr"
)

// An engine is what export, check and why need to know of one kind of project.
type engine struct {
	name     string
	manifest string   // the file that marks its projects
	flags    []string // those that no other engine takes
	check    func(context.Context, *project) (*check.Report, error)
	export   func(context.Context, *project, *exportFlags) (exported, error)
}

var engines = []engine{renzoraEngine, rayzrEngine}

// A project is the PROJECT argument and the flags that choose its files.
type project struct {
	dir      string
	engine   engine
	progress func(gamepak.Progress)

	engineName string
	folder     gamepak.FolderOptions
	include    []string
	server     bool
	extensions []string

	preset         string
	referencedOnly bool
}

func (p *project) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&p.include, "include", nil,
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
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	p.dir, p.progress = path, c.progress
	switch {
	case info.IsDir():
		p.engine, err = p.findEngine(path, true)
	case rayzr.IsPackage(path): // which holds a whole project
		p.engine = rayzrEngine
	default:
		p.dir = filepath.Dir(path)
		p.engine, err = p.findEngine(path, false)
	}
	if err != nil {
		return err
	}
	for _, other := range engines {
		if i := slices.IndexFunc(other.flags, cmd.Flags().Changed); i >= 0 && other.name != p.engine.name {
			return usagef("--%s is for %s projects, and %s is a %s project",
				other.flags[i], other.name, path, p.engine.name)
		}
	}
	return nil
}

func (p *project) findEngine(path string, isDir bool) (engine, error) {
	var found []engine
	var manifests []string
	for _, e := range engines {
		if p.engineName != "" && !strings.EqualFold(p.engineName, e.name) {
			continue
		}
		manifests = append(manifests, fmt.Sprintf("%s (%s)", e.manifest, e.name))
		_, err := os.Stat(filepath.Join(p.dir, e.manifest))
		if err == nil && (isDir || filepath.Base(path) == e.manifest) {
			found = append(found, e)
		}
	}
	switch {
	case manifests == nil:
		return engine{}, usagef("there is no engine called %q", p.engineName)
	case found == nil:
		return engine{}, fmt.Errorf("%s is not a project, which is a folder with %s; 'gamepak pack' takes any folder",
			path, strings.Join(manifests, " or "))
	case len(found) > 1:
		return engine{}, usagef("%s has both %s; choose with --engine", path, strings.Join(manifests, " and "))
	}
	return found[0], nil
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
