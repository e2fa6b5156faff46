package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/tree/names"
	"github.com/gamepak/gamepak/vfs"
)

func newLayersCommand(c *console) *cobra.Command {
	var ignoreCase bool
	cmd := &cobra.Command{
		Use:   "layers SOURCE...",
		Short: "Show who overrides whom among packs and mods",
		Long: `Stack the sources as a game would, and list every file that a later one hides or removes.
A SOURCE is a pack, a folder or a ZIP file. Whatever a game would skip is named.
If that is a whole SOURCE, the others are still stacked, and the exit status is 1.`,
		Example: `  gamepak layers game.rpak mods/hd.zip mods/my-mod
  gamepak layers --ignore-case game.rpak mods/*`,
		Args: needs("SOURCE..."),
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.showLayers(cmd.Context(), withoutPatches(args), ignoreCase)
		},
	}
	cmd.Flags().BoolVarP(&ignoreCase, "ignore-case", "i", false,
		"match paths whatever their letter case and Unicode form")
	return cmd
}

// layersResult is the JSON form of what layers prints.
type layersResult struct {
	Layers    []string       `json:"layers"` // those that were mounted
	Overrides []vfs.Override `json:"overrides"`
	Warnings  []string       `json:"warnings,omitempty"`
	Errors    []string       `json:"errors,omitempty"`
}

func (c *console) showLayers(ctx context.Context, sources []string, ignoreCase bool) error {
	stack := vfs.New(vfs.Options{FoldNames: ignoreCase, Opener: c.opener})
	defer stack.Close()
	result := layersResult{Layers: []string{}, Overrides: []vfs.Override{}}
	for _, name := range sources {
		problems := c.mountSource(ctx, stack, name)
		if err := ctx.Err(); err != nil {
			return err
		}
		for _, p := range problems {
			if p.Mounted {
				result.Warnings = append(result.Warnings, p.Error())
			} else {
				result.Errors = append(result.Errors, p.Error())
				c.failLayer(p)
			}
		}
	}
	for _, layer := range stack.Layers() {
		result.Layers = append(result.Layers, layer.Name)
	}
	overrides, err := stack.Overrides(ctx)
	if err != nil {
		return err
	}
	result.Overrides = append(result.Overrides, overrides...)
	if !ignoreCase {
		folded, err := c.foldedOverrides(ctx, stack.Layers())
		if err != nil {
			return err
		}
		result.Warnings = append(result.Warnings, caseMismatches(overrides, folded)...)
	}
	c.warn(result.Warnings...)
	if err := c.printOverrides(result); err != nil || len(result.Errors) == 0 {
		return err
	}
	return errReported
}

// failLayer reports a source that was not mounted. Of the usual hints, only the one about limits applies to a mod.
func (c *console) failLayer(p vfs.Problem) {
	if errors.Is(p, gamepak.ErrLimit) {
		c.fail(p)
	} else {
		c.say("gamepak: %v", p)
	}
}

func (c *console) mountSource(ctx context.Context, stack *vfs.FS, name string) []vfs.Problem {
	var err error
	layer := vfs.Layer{Name: name}
	if isFolder(name) {
		layer, err = vfs.OpenLayer(name, c.opener)
	} else {
		var pack *gamepak.Archive
		pack, err = c.openPathOrURL(ctx, name)
		layer.FS, layer.Closer = pack, pack
	}
	if err != nil {
		return []vfs.Problem{{Mod: name, Err: err}}
	}
	layer.Static = true // list a folder once
	return stack.MountMod(ctx, layer)
}

// foldedOverrides returns the overrides among layers for a game that ignores case. It leaves the layers open.
func (c *console) foldedOverrides(ctx context.Context, layers []vfs.Layer) ([]vfs.Override, error) {
	for i := range layers {
		layers[i].Closer = nil
	}
	stack := vfs.New(vfs.Options{FoldNames: true, Opener: c.opener})
	if err := stack.Mount(layers...); err != nil {
		return nil, err
	}
	return stack.Overrides(ctx)
}

// caseMismatches warns of the overrides that happen only when names are folded: the
// usual reason why a mod works on Windows and nowhere else.
func caseMismatches(exact, folded []vfs.Override) (warnings []string) {
	winners := map[[2]string]bool{}
	for _, o := range exact {
		winners[[2]string{names.Fold(o.Path), o.Winner}] = true
	}
	for _, o := range folded {
		if !winners[[2]string{names.Fold(o.Path), o.Winner}] {
			warnings = append(warnings, fmt.Sprintf(
				"%s spells %s of %s in another case or Unicode form, and so does not override it",
				o.Winner, printable(o.Path), o.Hidden[0]))
		}
	}
	return warnings
}

func (c *console) printOverrides(result layersResult) error {
	if !c.json {
		for _, o := range result.Overrides {
			hidden := make([]string, len(o.Hidden))
			for i, name := range o.Hidden {
				hidden[i] = printable(name)
			}
			verb := "overrides"
			if o.Removed {
				verb = "removes it from"
			}
			c.printf("%s: %s %s %s\n", printable(o.Path), printable(o.Winner), verb, strings.Join(hidden, ", "))
		}
	}
	return c.finish(result, "%s, %s overridden",
		count(len(result.Layers), "layer"), count(len(result.Overrides), "path"))
}
