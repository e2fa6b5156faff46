package main

import (
	"context"
	"errors"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/renzora"
)

var renzoraEngine = engine{
	name:     "Renzora",
	manifest: renzora.ManifestName,
	flags:    []string{"server", "only-ext", "optimize-meshes", "lods"},
	check: func(ctx context.Context, p *project) (*check.Report, error) {
		return renzora.Check(ctx, p.dir, renzoraOptions(p))
	},
	export: exportRenzora,
}

func renzoraOptions(p *project) renzora.Options {
	return renzora.Options{
		Include: p.include, Exclude: p.folder.Exclude, Hidden: p.folder.Hidden, FollowSymlinks: p.folder.FollowSymlinks,
		Server: p.server, Extensions: p.extensions, Progress: p.progress,
	}
}

func exportRenzora(ctx context.Context, p *project, f *exportFlags) (exported, error) {
	o := renzora.ExportOptions{
		Options: renzoraOptions(p), Strict: f.strict,
		OptimizeMeshes: f.optimizeMeshes, LODs: f.lods, Runtime: f.runtime, Write: f.write,
	}
	switch err := o.Validate(); {
	case errors.Is(err, renzora.ErrRuntimeAndAppend):
		return exported{}, usagef("%w; choose one of --runtime and --append-to", err)
	case errors.Is(err, renzora.ErrServerAppend):
		return exported{}, usagef("%w; use --runtime, not --append-to", err)
	case err != nil:
		return exported{}, usageError{err}
	}
	result, err := renzora.Export(ctx, p.dir, f.out, o)
	return exported(result), err
}
