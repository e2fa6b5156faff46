package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/tree/glob"
)

func newLsCommand(c *console) *cobra.Command {
	var long bool
	cmd := &cobra.Command{
		Use:   "ls PACK [GLOB...]",
		Short: "List a pack's files",
		Long: `List a pack's files, one path a line, sorted. A path with control characters is quoted.

With GLOBs, only those that match: '*.png' matches at any depth, and a folder stands
for all that it holds. If a GLOB matches nothing, the exit status is 1.`,
		Example: `  gamepak ls game.rpak
  gamepak ls -l game.fores '*.png' scenes/`,
		Args: needs("PACK", "[GLOB...]"),
		RunE: c.withPack(func(_ context.Context, pack *gamepak.Archive, args []string) error {
			patterns, err := glob.New(args[1:])
			if err != nil {
				return usageError{err}
			}
			if err := c.list(pack, patterns, long); err != nil {
				return err
			}
			if unmatched := patterns.Unmatched(pack.Paths()); len(unmatched) > 0 {
				return fmt.Errorf("%s: nothing matches %q", args[0], unmatched[0])
			}
			return nil
		}),
	}
	cmd.Flags().BoolVarP(&long, "long", "l", false, "put each file's size, stored size and codec before its path")
	return cmd
}

func (c *console) list(pack *gamepak.Archive, patterns glob.List, long bool) error {
	entries := func(yield func(gamepak.Entry) bool) {
		for e := range pack.Entries() {
			if (len(patterns) == 0 || patterns.Covers(e.Path)) && !yield(e) {
				return
			}
		}
	}
	if c.json {
		return printJSONList(c, entries)
	}
	codec := pack.Format().Codec()
	for e := range entries {
		if long {
			method := "stored"
			if e.Compressed {
				method = cmp.Or(e.Method, codec)
			}
			c.printf("%12d %12d %-6s ", e.Size, e.StoredSize, method)
		}
		c.printf("%s\n", printable(e.Path))
	}
	return nil
}
