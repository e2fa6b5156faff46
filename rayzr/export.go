package rayzr

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/check"
)

// ExportOptions are the settings of [Export].
type ExportOptions struct {
	Options
	// Strict lets a warning stop the export, as an error does.
	Strict bool
	// Write holds the package's settings; with AppendTo, the output is a whole
	// program. Its Progress defaults to that of Options.
	Write gamepak.WriteOptions
}

// Result describes an export.
type Result struct {
	Report *check.Report   `json:"report"`
	Pack   gamepak.Summary `json:"pack"`
	// LeftOut has, beside the reasons of a folder's scan, "preset", "unused" and "earlier build".
	LeftOut []gamepak.LeftOut `json:"left_out,omitempty"`
}

// Export checks the project in dir and, unless that fails, packs it at out.
// After a failed check the error matches [check.ErrFailed], the result holds
// the report, and nothing is written.
//
// It packs every file as it is, less what [gamepak.ScanFolder] leaves out, the
// project's output_dir, and packages that no file names.
func Export(ctx context.Context, dir, out string, o ExportOptions) (result Result, err error) {
	if o.Write.AppendTo == "" && !IsPackage(out) {
		return result, fmt.Errorf("%s: the engine loads a package only if its name ends in .rayzr", out)
	}
	c, err := newFolderChecker(ctx, dir, out, o.Options)
	if err != nil {
		return result, err
	}
	if result.Report, err = c.run(ctx); err != nil {
		return result, err
	}
	if err := result.Report.Err(o.Strict); err != nil {
		return result, err
	}

	if o.Write.Progress == nil {
		o.Write.Progress = o.Progress
	}
	if !c.project.Config.Export.Compress {
		o.Write.Store = []string{"*"}
	}
	w := gamepak.NewWriter(gamepak.Rayzr, o.Write)
	var files []check.File
	files, result.LeftOut = c.selection(result.Report)
	for _, f := range files {
		if err := w.AddFunc(f.Path, f.Size, func() (io.ReadCloser, error) { return c.folder.Open(f.Path) }); err != nil {
			return result, err
		}
	}
	result.Pack, err = w.WriteFile(ctx, out)
	return result, err
}

// selection parts the files into those that ship and those that do not.
func (c *checker) selection(report *check.Report) (files []check.File, leftOut []gamepak.LeftOut) {
	files = slices.Clone(report.Files)
	for _, f := range report.Unused {
		switch {
		case IsPackage(f.Path) && !c.mentioned[f.Path]:
			leftOut = append(leftOut, gamepak.LeftOut{Path: f.Path, Reason: "earlier build"})
		case c.ReferencedOnly:
			leftOut = append(leftOut, gamepak.LeftOut{Path: f.Path, Reason: "unused"})
		default:
			files = append(files, f)
		}
	}
	for name := range c.unwanted {
		leftOut = append(leftOut, gamepak.LeftOut{Path: name, Reason: "preset"})
	}
	for _, l := range c.folder.LeftOut {
		if slices.Contains(c.outputs, l.Path) {
			l.Reason = "earlier build"
		}
		leftOut = append(leftOut, l)
	}
	slices.SortFunc(leftOut, func(a, b gamepak.LeftOut) int { return strings.Compare(a.Path, b.Path) })
	return files, leftOut
}
