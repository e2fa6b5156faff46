package main

import (
	"context"
	"errors"

	"github.com/gamepak/gamepak"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/renzora"
)

var renzoraEngine = engine{
	format: gamepak.RPAK,
	flags:  []string{"server", "only-ext", "optimize-meshes", "lods"},
	check: func(ctx context.Context, p *project) (*check.Report, error) {
		return renzora.Check(ctx, p.dir, renzoraOptions(p))
	},
	export: exportRenzora,
}

func renzoraOptions(p *project) renzora.Options {
	return renzora.Options{Common: p.common, Server: p.server, Extensions: p.extensions}
}

func exportRenzora(ctx context.Context, p *project, f *exportFlags) (check.Result, error) {
	o := renzora.ExportOptions{
		Options: renzoraOptions(p), Strict: f.strict,
		OptimizeMeshes: f.optimizeMeshes, LODs: f.lods, Runtime: f.runtime, Write: f.write,
	}
	switch err := o.Check(); {
	case errors.Is(err, renzora.ErrRuntimeAndAppend):
		return check.Result{}, usagef("%w; choose one of --runtime and --append-to", err)
	case errors.Is(err, renzora.ErrServerAppend):
		return check.Result{}, usagef("%w; use --runtime, not --append-to", err)
	case err != nil:
		return check.Result{}, usageError{err}
	}
	return renzora.Export(ctx, p.dir, f.out, o)
}
