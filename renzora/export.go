package renzora

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/refs"
)

// ExportOptions are the settings of [Export]. The zero value writes the client's pack.
type ExportOptions struct {
	Options
	// Strict lets a warning stop the export, as an error does.
	Strict bool

	// OptimizeMeshes reorders each GLB's triangles and vertices for the GPU.
	OptimizeMeshes bool
	// LODs is how many levels of detail to make for each GLB, up to 4.
	// A level that the project has its own file for is not made.
	LODs int

	// Runtime is the path of the engine's program, to copy beside the pack.
	// For a single file, set Write.AppendTo instead.
	Runtime string
	// Write holds the pack's settings. Its Progress defaults to that of Options.
	Write gamepak.WriteOptions
}

// The errors for options that cannot work together.
var (
	ErrRuntimeAndAppend = errors.New("a pack goes beside the program or is appended to it, not both")
	ErrServerAppend     = errors.New("a server's pack is always a file of its own")
)

// Check reports options that cannot work together, as [Export] would.
func (o ExportOptions) Check() error {
	switch {
	case o.LODs < 0 || o.LODs > maxLODs:
		return fmt.Errorf("%d LODs is out of range: the engine loads up to %d", o.LODs, maxLODs)
	case o.Runtime != "" && o.Write.AppendTo != "":
		return ErrRuntimeAndAppend
	case o.Server && o.Write.AppendTo != "":
		return ErrServerAppend
	}
	return o.Write.Check(gamepak.RPAK)
}

// Export checks the project in dir and, unless that fails, writes its build.
// After a failed check the error matches [check.ErrFailed], the result holds
// the report, and nothing is written.
//
// out names the pack, or with Write.AppendTo the program. With Runtime it may
// name the pack, the program, or a folder for both; the other name is the one
// by which the engine finds its pack. A server's launchers go beside its pack.
func Export(ctx context.Context, dir, out string, o ExportOptions) (check.Result, error) {
	if err := o.Check(); err != nil {
		return check.Result{}, err
	}
	if sameFile(dir, out) {
		return check.Result{}, fmt.Errorf(
			"the output %s is the project's own folder; choose another, such as dist/", out)
	}
	files, err := planLayout(out, o)
	if err != nil {
		return check.Result{}, err
	}
	inProject := files.within(dir)
	p, err := openProject(ctx, dir, o.Options, inProject)
	if err != nil {
		return check.Result{}, err
	}
	result := check.Result{LeftOut: p.fsys.LeftOut}
	if result.Report, err = p.check(ctx); err != nil {
		return result, err
	}
	for _, name := range inProject {
		if result.Report.Why(name) != nil {
			result.Report.Add(check.Place{File: name}.Errorf(
				"the project uses this file, and the export would replace it; choose another output"))
		}
	}
	if err := result.Report.Err(o.Strict); err != nil {
		return result, err
	}

	o.Write = refs.WriteOptions(o.Write, o.Common, o.Strict)
	e := exporter{project: p, options: o, writer: gamepak.NewWriter(gamepak.RPAK, o.Write)}
	defer e.writer.Close()
	if err := e.addAll(ctx, result.Report); err != nil {
		return result, err
	}
	result.Report.Add(e.findings...)
	if err := result.Report.Err(o.Strict); err != nil {
		return result, err
	}
	if err := files.fillLaunchers(p.manifest.network); err != nil {
		return result, err
	}
	if result.Pack, err = files.write(ctx, e.writer); err != nil {
		return result, err
	}
	result.Outputs, result.Notes = files.paths(), e.notes
	return result, nil
}

// exporter fills a pack with what ships of a checked project.
type exporter struct {
	*project
	options  ExportOptions
	writer   *gamepak.Writer
	notes    []string
	findings []check.Finding // of the mesh passes
}

func (e *exporter) addAll(ctx context.Context, report *check.Report) error {
	for _, f := range report.Files {
		if err := e.addFile(f.Path, f.Path); err != nil {
			return err
		}
	}
	return e.addModels(ctx, report)
}

// addFile adds a file of the project under name. It is stripped again when the
// writer wants it, so that the project is never in memory all at once.
func (e *exporter) addFile(name, file string) error {
	value, ok := e.stripped.Load(file)
	if !ok {
		return e.writer.AddFunc(name, e.sizes[file], func() (io.ReadCloser, error) { return e.fsys.Open(file) })
	}
	stripped := value.(strippedFile)
	return e.writer.AddFunc(name, stripped.size, func() (io.ReadCloser, error) {
		text, err := e.strippedText(file, stripped.isScene)
		return io.NopCloser(strings.NewReader(text)), err
	})
}
