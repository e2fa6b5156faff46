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
		Long: `Stack the sources as a game would, and list every file that a later one hides.
A SOURCE is a pack, a folder or a ZIP file.`,
		Example: `  gamepak layers game.rpak mods/hd.zip mods/my-mod
  gamepak layers --ignore-case game.rpak mods/*`,
		Args: needs("SOURCE..."),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, sources := cmd.Context(), withoutPatches(args)
			var layers []vfs.Layer
			for _, name := range sources {
				layer, err := c.openLayer(ctx, name)
				if err != nil {
					return err
				}
				defer layer.Close()
				layers = append(layers, vfs.Layer{Name: name, FS: layer.FS, Static: true})
			}
			overrides, err := overridesOf(ctx, layers, ignoreCase)
			if err != nil {
				return err
			}
			if !ignoreCase {
				folded, err := overridesOf(ctx, layers, true)
				if err != nil {
					return err
				}
				c.warn(nearMisses(overrides, folded)...)
			}
			return c.printOverrides(sources, overrides)
		},
	}
	cmd.Flags().BoolVarP(&ignoreCase, "ignore-case", "i", false, "match paths whatever their letter case and Unicode form")
	return cmd
}

func (c *console) openLayer(ctx context.Context, name string) (vfs.Layer, error) {
	pack, err := c.openPack(ctx, name)
	if errors.Is(err, gamepak.ErrNotPack) {
		return vfs.OpenLayer(name, c.opener)
	}
	return vfs.Layer{Name: name, FS: pack, Closer: pack}, err
}

func overridesOf(ctx context.Context, layers []vfs.Layer, foldNames bool) ([]vfs.Override, error) {
	stack := vfs.New(vfs.Options{FoldNames: foldNames})
	if err := stack.Mount(layers...); err != nil {
		return nil, err
	}
	return stack.Overrides(ctx)
}

// nearMisses warns of the overrides that happen only when names are folded: the
// usual reason why a mod works on Windows and nowhere else.
func nearMisses(exact, folded []vfs.Override) (warnings []string) {
	winners := map[[2]string]bool{}
	for _, o := range exact {
		winners[[2]string{names.Fold(o.Path), o.Winner}] = true
	}
	for _, o := range folded {
		if !winners[[2]string{names.Fold(o.Path), o.Winner}] {
			warnings = append(warnings, fmt.Sprintf("%s spells %s of %s in another case or Unicode form, and so does not override it",
				o.Winner, printable(o.Path), o.Hidden[0]))
		}
	}
	return warnings
}

func (c *console) printOverrides(layers []string, overrides []vfs.Override) error {
	if !c.json {
		for _, o := range overrides {
			hidden := make([]string, len(o.Hidden))
			for i, name := range o.Hidden {
				hidden[i] = printable(name)
			}
			c.printf("%s: %s overrides %s\n", printable(o.Path), printable(o.Winner), strings.Join(hidden, ", "))
		}
	}
	result := struct {
		Layers    []string       `json:"layers"`
		Overrides []vfs.Override `json:"overrides"`
	}{layers, append([]vfs.Override{}, overrides...)}
	return c.finish(result, "%s, %s overridden", count(len(layers), "layer"), count(len(overrides), "path"))
}
