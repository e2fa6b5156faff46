package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/patch"
)

func newCompactCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:   "compact BASE.fores",
		Short: "Fold a .fores pack's patch into a new base",
		Long: `Replace BASE.fores and BASE.patch.fores with one base that holds the same files, and
so free the bytes that no file needs. Payloads are checked and copied, not compressed
again. If the run is interrupted, the pack shows the same files as before. A patch
that cannot be read in full is kept, as BASE.patch.fores.HASH.unread.`,
		Example: "  gamepak compact Resources/Core.fores",
		Args:    needs("BASE.fores"),
		RunE: func(cmd *cobra.Command, args []string) error {
			held, err := c.lockFolder(cmd.Context(), filepath.Dir(args[0]))
			if err != nil {
				return err
			}
			defer held.Close()
			o := patch.Options{Limits: c.opener.Limits, Progress: c.progress, Disk: held}
			result, err := patch.Compact(cmd.Context(), gamepak.PairOf(args[0]), o)
			if err != nil {
				return err
			}
			if result.DroppedTail > 0 {
				c.warn("the patch ended in " + size(result.DroppedTail) + " of an unfinished or damaged commit")
			}
			c.warnOfSetAside(result.SetAside)
			switch {
			case result.Dropped != "":
				return c.finish(result, "%s is unchanged, and its patch was removed: %s", result.Base, result.Dropped)
			case result.Unchanged:
				return c.finish(result, "%s has no patch to fold in", result.Base)
			}
			return c.finish(result, "%s: %s, from %s to %s",
				result.Base, count(result.Files, "file"), size(result.OldSize), size(result.NewSize))
		},
	}
}
