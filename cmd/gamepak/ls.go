package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
)

func newLsCommand(c *console) *cobra.Command {
	var long bool
	cmd := &cobra.Command{
		Use:   "ls PACK",
		Short: "List a pack's files",
		Long:  "List a pack's files, one path a line, sorted. A path with control characters is quoted.",
		Example: `  gamepak ls game.rpak
  gamepak ls -l game.fores`,
		Args: needs("PACK"),
		RunE: c.withPack(func(_ context.Context, pack *gamepak.Archive, _ []string) error {
			if c.json {
				return printJSONList(c, pack.Entries())
			}
			for e := range pack.Entries() {
				if long {
					method := "stored"
					if e.Compressed {
						method = pack.Format().Codec()
					}
					c.printf("%12d %12d %-6s ", e.Size, e.StoredSize, method)
				}
				c.printf("%s\n", printable(e.Path))
			}
			return nil
		}),
	}
	cmd.Flags().BoolVarP(&long, "long", "l", false, "put each file's size, stored size and codec before its path")
	return cmd
}
