package gamepak

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/gamepak/gamepak/internal/format/appended"
	"github.com/gamepak/gamepak/internal/packerr"
)

// appendStyles holds the formats that have a single-file form.
var appendStyles = map[Format]appended.Style{RPAK: appended.RPAK, Rayzr: appended.Rayzr}

// A Host describes the program to which a pack is appended.
type Host struct {
	Size     int64 `json:"size"`
	FontSize int64 `json:"font_size,omitempty"` // of the font that Rayzr keeps after the pack
	// Signed means that an Authenticode signature follows the pack's footer. The
	// engines look only at the very end of the file, and will not find the pack.
	Signed bool `json:"signed,omitempty"`
}

// OpenSelf opens the pack that is appended to the running program. If there is
// none, the error is [ErrNotPack]; if there is a broken one, [ErrDamaged].
func OpenSelf() (*Archive, error) { return Opener{}.OpenSelf() }

// OpenSelf is like the function [OpenSelf]. It does not use o.Disk.
func (o Opener) OpenSelf() (*Archive, error) {
	name, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("the running program: %w: %w", ErrNotPack, err)
	}
	path := name
	if runtime.GOOS == "linux" {
		path = "/proc/self/exe" // still this version, if an update has replaced the file
	}
	o.Disk = nil
	p, err := o.openFile(path)
	if err != nil {
		return nil, err
	}
	p.name = name
	return o.mount(p)
}

// findAppended returns the layout of a single-file program, having checked that
// its footer leads to a pack.
func (p part) findAppended() (appended.Layout, error) {
	layout, err := appended.Find(p, p.Size())
	if errors.Is(err, appended.ErrBadFooter) {
		return layout, packerr.Damaged("%w", err)
	}
	if err != nil {
		return layout, err
	}
	start, err := part{Source: p.Slice(layout.Program, layout.Pack)}.start()
	if err != nil {
		return layout, err
	}
	if rules := formatStarting(start); rules == nil || appendStyles[Format(rules.Name)] != layout.Style {
		return layout, packerr.Damaged("its footer points to offset %d, where no pack of its kind starts", layout.Program)
	}
	return layout, nil
}

// narrowToAppended makes the archive's part the pack at its end. start is the part's first bytes.
func (a *Archive) narrowToAppended(start []byte) error {
	p := &a.parts[0]
	switch layout, err := p.findAppended(); {
	case err == nil:
		p.Source = p.Slice(layout.Program, layout.Pack)
		a.host = &Host{Size: layout.Program, FontSize: layout.Font, Signed: layout.Signed}
		return nil
	case !errors.Is(err, appended.ErrNone):
		return err
	case appended.IsProgram(start):
		return fmt.Errorf("%w: it is a program with no pack at its end; strip and UPX remove one, so append after them", ErrNotPack)
	}
	return fmt.Errorf("%w: it does not start like any format (%s), and no pack is appended to it", ErrNotPack, formatNames())
}

// writeProgram writes a copy of the host, with the pack in place of any that it had.
func (w *Writer) writeProgram(ctx context.Context, out io.WriterAt) (Summary, error) {
	host, err := Opener{NoMmap: true, Disk: w.options.Disk}.openPart(w.options.AppendTo)
	if err != nil {
		return Summary{}, fmt.Errorf("the program to append to: %w", err)
	}
	defer host.Close()
	old, warnings, err := host.asHost()
	if err != nil {
		return Summary{}, fmt.Errorf("cannot append to %s: %w", host.name, err)
	}
	layout := appended.Layout{Style: appendStyles[w.format], Program: old.Program}
	if layout.Style == old.Style {
		layout.Font = old.Font
	} else if old.Font > 0 {
		warnings = append(warnings, fmt.Sprintf("the Rayzr font in %s is dropped, since %s has no place for one", host.name, w.format))
	}

	if err := host.copyRange(ctx, io.NewOffsetWriter(out, 0), 0, layout.Program); err != nil {
		return Summary{}, err
	}
	summary, err := w.writePack(ctx, io.NewOffsetWriter(out, layout.Program))
	if err != nil {
		return Summary{}, err
	}
	layout.Pack = summary.PackSize
	tail, footer := io.NewOffsetWriter(out, layout.Program+layout.Pack), layout.Footer()
	if err := host.copyRange(ctx, tail, old.Program+old.Pack, layout.Font); err != nil {
		return Summary{}, err
	}
	_, err = tail.Write(footer)
	summary.HostSize = layout.Program + layout.Font + int64(len(footer))
	summary.Warnings = append(warnings, summary.Warnings...)
	return summary, err
}

// asHost checks that a pack can be appended to p, and returns its present layout.
func (p part) asHost() (layout appended.Layout, warnings []string, err error) {
	start, err := p.start()
	if err != nil {
		return layout, nil, err
	}
	if formatStarting(start) != nil {
		return layout, nil, errors.New("it is a pack; name the game's program")
	}
	program, err := appended.Inspect(p, p.Size())
	switch {
	case err != nil:
		return layout, nil, err
	case program.Signed:
		return layout, nil, errors.New("it is signed, and appending would break the signature; ship the pack beside the program, or append to an unsigned build")
	case program.MachO:
		warnings = []string{"a macOS program with a pack appended runs, but cannot be notarised; to ship it, put the pack in the app bundle's Contents/Resources"}
	}
	if layout, err = p.findAppended(); errors.Is(err, appended.ErrNone) {
		layout, err = appended.Layout{Program: p.Size()}, nil
	}
	if err == nil && layout.Program == 0 {
		err = errors.New("the program is empty; build it first")
	}
	return layout, warnings, err
}

// copyRange writes the size bytes of p at offset to w.
func (p part) copyRange(ctx context.Context, w io.Writer, offset, size int64) error {
	const step = 1 << 20
	for end := offset + size; offset < end; offset += step {
		err := p.View(offset, int(min(step, end-offset)), func(b []byte) error {
			_, err := w.Write(b)
			return err
		})
		if err := cmp.Or(p.blame(err), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}
