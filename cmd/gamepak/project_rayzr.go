package main

import (
	"cmp"
	"context"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/rayzr"
)

var rayzrEngine = engine{
	name:     "Rayzr",
	manifest: rayzr.ConfigFile,
	flags:    []string{"preset", "referenced-only"},
	check: func(ctx context.Context, p *project) (*check.Report, error) {
		return rayzr.Check(ctx, p.dir, rayzrOptions(p))
	},
	export: exportRayzr,
}

func rayzrOptions(p *project) rayzr.Options {
	return rayzr.Options{
		Include: p.include, Exclude: p.folder.Exclude, Hidden: p.folder.Hidden, FollowSymlinks: p.folder.FollowSymlinks,
		Preset: p.preset, ReferencedOnly: p.referencedOnly, Progress: p.progress,
	}
}

func exportRayzr(ctx context.Context, p *project, f *exportFlags) (exported, error) {
	if f.runtime != "" && f.write.AppendTo != "" {
		return exported{}, usagef("for a Rayzr project --runtime and --append-to are the same; give one")
	}
	o := rayzr.ExportOptions{Options: rayzrOptions(p), Strict: f.strict, Write: f.write}
	o.Write.AppendTo = cmp.Or(f.write.AppendTo, f.runtime) // the runner is known to load only a package appended to it
	if err := o.Write.Check(gamepak.Rayzr); err != nil {
		return exported{}, usageError{err}
	}
	result, err := rayzr.Export(ctx, p.dir, f.out, o)
	return exported{
		Report: result.Report, Pack: result.Pack, Outputs: []string{f.out}, LeftOut: result.LeftOut,
		Notes: result.Notes,
	}, err
}
