package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
)

func newIndexCommand(c *console) *cobra.Command {
	var search []string
	cmd := &cobra.Command{
		Use:   "index DIR NAME...",
		Short: "Write the merged index of several .fores packs",
		Long: `Write DIR/Resources.foindex, which lets a game mount the packs DIR/NAME.fores without
reading their catalogs. Name them in the game's order: a later pack wins. If Embedded
is among the names, the index covers those after it.

The index is only a cache. Once a pack changes it is stale, and games pass it over.`,
		Example: `  gamepak index Resources Core Maps Mod
  gamepak index user/Resources --search /opt/game/Resources Core Maps`,
		Args: needs("DIR", "NAME..."),
		RunE: func(cmd *cobra.Command, args []string) error {
			held, err := c.lockFolder(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			defer held.Close()
			set := gamepak.PackSet{Dirs: slices.Concat(search, args[:1]), Opener: c.opener}
			set.Opener.Disk = held
			for _, name := range args[1:] {
				set.Names = append(set.Names, strings.TrimSuffix(name, ".fores"))
			}
			s, err := set.WriteIndex(cmd.Context())
			if err != nil {
				return err
			}
			return c.finish(s, "%s: %s of %s in %s", s.Path, count(s.Files, "file"), count(len(s.Packs), "pack"),
				size(s.Size))
		},
	}
	cmd.Flags().StringArrayVar(&search, "search", nil,
		"look in the read-only `FOLDER` for bases that DIR lacks; may be repeated, and a later one wins")
	return cmd
}
