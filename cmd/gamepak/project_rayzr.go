package main

import (
	"cmp"
	"context"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/rayzr"
)

var rayzrEngine = engine{
	format: gamepak.Rayzr,
	flags:  []string{"preset", "referenced-only"},
	check: func(ctx context.Context, p *project) (*check.Report, error) {
		return rayzr.Check(ctx, p.dir, rayzrOptions(p))
	},
	export: exportRayzr,
}

func rayzrOptions(p *project) rayzr.Options {
	return rayzr.Options{Common: p.common, Preset: p.preset, ReferencedOnly: p.referencedOnly}
}

func exportRayzr(ctx context.Context, p *project, f *exportFlags) (check.Result, error) {
	if f.runtime != "" && f.write.AppendTo != "" {
		return check.Result{}, usagef("for a Rayzr project --runtime and --append-to are the same; give one")
	}
	o := rayzr.ExportOptions{Options: rayzrOptions(p), Strict: f.strict, Write: f.write}
	o.Write.AppendTo = cmp.Or(f.write.AppendTo, f.runtime) // the runner is known to load only a package appended to it
	if err := o.Write.Check(gamepak.Rayzr); err != nil {
		return check.Result{}, usageError{err}
	}
	return rayzr.Export(ctx, p.dir, f.out, o)
}
