package writer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/format/appended"
	"github.com/gamepak/gamepak/internal/pack"
)

// maxWindowsProgram is the size of the largest file that Windows starts as a program.
const maxWindowsProgram = 4<<30 - 1

// writeProgram writes a copy of the program, with the pack in place of any that it had.
func (w *Writer) writeProgram(ctx context.Context, job Job, out io.WriterAt) (Summary, error) {
	host, err := pack.Opener{NoMmap: true, Disk: w.options.Disk}.OpenPart(w.options.AppendTo)
	if err != nil {
		return Summary{}, fmt.Errorf("the program to append to: %w", err)
	}
	defer host.Close()
	program, old, err := inspectHost(&host)
	if err != nil {
		return Summary{}, fmt.Errorf("cannot append to %s: %w", host.Name, err)
	}
	var warnings []string
	if program.MachO {
		warnings = append(warnings, "a macOS program with a pack appended runs, but cannot be notarised; "+
			"to ship it, put the pack in the app bundle's Contents/Resources")
	}
	if start, _ := host.Start(); bytes.HasPrefix(start, []byte("MZ")) {
		out = windowsProgram{out, host.Name}
	}
	layout := appended.Layout{Style: job.Options.Format.AppendStyle, Program: old.Program}
	if layout.Style == old.Style {
		layout.Font = old.Font
	} else if old.Font > 0 {
		warnings = append(warnings,
			fmt.Sprintf("the Rayzr font in %s is dropped, since %s has no place for one", host.Name, w.format))
	}
	copyFromHost := func(to io.Writer, offset, size int64) error {
		_, err := fileio.Copy(to, fileio.Watch(ctx, io.NewSectionReader(host, offset, size), nil))
		return host.WrapErr(err)
	}

	if err := copyFromHost(io.NewOffsetWriter(out, 0), 0, layout.Program); err != nil {
		return Summary{}, err
	}
	summary, err := w.writePack(ctx, job, io.NewOffsetWriter(out, layout.Program))
	if err != nil {
		return Summary{}, err
	}
	layout.Pack = summary.PackSize
	tail, footer := io.NewOffsetWriter(out, layout.Program+layout.Pack), layout.Footer()
	if err := copyFromHost(tail, old.Program+old.Pack, layout.Font); err != nil {
		return Summary{}, err
	}
	_, err = tail.Write(footer)
	summary.HostSize = layout.Program + layout.Font + int64(len(footer))
	summary.Warnings = append(warnings, summary.Warnings...)
	return summary, err
}

// inspectHost checks that a pack can be appended to p, and returns its present layout.
func inspectHost(p *pack.Part) (program appended.Program, layout appended.Layout, err error) {
	start, err := p.Start()
	if err != nil {
		return program, layout, err
	}
	if pack.FormatStarting(start) != nil {
		return program, layout, errors.New("it is a pack; name the game's program")
	}
	if program, err = appended.Inspect(p, p.Size()); err != nil {
		return program, layout, err
	} else if program.Signed {
		return program, layout, errors.New("it is signed, and appending would break the signature; " +
			"ship the pack beside the program, or append to an unsigned build")
	}
	if layout, err = p.FindAppended(); errors.Is(err, appended.ErrNone) {
		layout, err = appended.Layout{Program: p.Size()}, nil
	}
	if err == nil && layout.Program == 0 {
		err = errors.New("the program is empty; build it first")
	}
	return program, layout, err
}

// A windowsProgram is an output that refuses to grow past what Windows can start.
type windowsProgram struct {
	io.WriterAt
	name string
}

func (p windowsProgram) WriteAt(b []byte, off int64) (int, error) {
	if off+int64(len(b)) > maxWindowsProgram {
		return 0, fmt.Errorf("%s with the pack would take 4 GiB or more, and Windows starts no such program; "+
			"ship the pack beside it", p.name)
	}
	return p.WriterAt.WriteAt(b, off)
}
