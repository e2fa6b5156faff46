package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/tree/glob"
)

func newDiffCommand(c *console) *cobra.Command {
	var (
		scan     gamepak.FolderOptions
		exitCode bool
	)
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show what was added, removed, changed and renamed",
		Long: `Compare two packs or folders by the bytes of their files, with sizes in bytes.
A folder counts for what pack would take from it.`,
		Example: `  gamepak diff v1.rpak v2.rpak
  gamepak diff --exit-code game.fores assets`,
		Args: needs("OLD", "NEW"),
		RunE: func(cmd *cobra.Command, args []string) error {
			var sides [2]tree
			for i := range sides {
				scan.Output = args[1-i]
				side, err := c.openTree(cmd.Context(), args[i], scan)
				if err != nil {
					return err
				}
				defer side.Close()
				sides[i] = side
			}
			if err := refuseFolderFlags(cmd); err != nil && sides[0].pack != nil && sides[1].pack != nil {
				return err
			}
			c.warn(glob.NoMatch("exclude", unmatchedInAll(scan.Exclude, sides[:]))...)
			changes, err := gamepak.Diff(cmd.Context(), sides[0].FS, sides[1].FS,
				gamepak.DiffOptions{Progress: c.progress})
			if err == nil {
				err = c.printChanges(changes)
			}
			if err == nil && exitCode && len(changes) > 0 {
				return errReported
			}
			return err
		},
	}
	addFolderFlags(cmd, &scan)
	addSideFlag(cmd, &scan)
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit with 1 if they differ")
	return cmd
}

// unmatchedInAll returns the exclude patterns that match nothing in any of the folders among trees.
func unmatchedInAll(patterns []string, trees []tree) []string {
	return slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool {
		return slices.ContainsFunc(trees, func(t tree) bool {
			folder, ok := t.FS.(*gamepak.Folder)
			return ok && !slices.Contains(folder.UnmatchedExcludes, pattern)
		})
	})
}

func (c *console) printChanges(changes []gamepak.Change) error {
	if c.json {
		return printJSONList(c, slices.Values(changes))
	}
	kinds, growth := map[gamepak.ChangeKind]int{}, int64(0)
	for _, change := range changes {
		kinds[change.Kind]++
		growth += change.NewSize - change.OldSize
		switch path := printable(change.Path); change.Kind {
		case gamepak.Changed:
			c.printf("changed  %s  %d -> %d\n", path, change.OldSize, change.NewSize)
		case gamepak.Renamed:
			c.printf("renamed  %s -> %s  %d\n", printable(change.OldPath), path, change.NewSize)
		default:
			c.printf("%-7s  %s  %d\n", change.Kind, path, max(change.OldSize, change.NewSize))
		}
	}
	if len(changes) == 0 {
		return c.finish(nil, "no differences")
	}
	return c.finish(nil, "%d added, %d removed, %d changed, %d renamed; %+d bytes",
		kinds[gamepak.Added], kinds[gamepak.Removed], kinds[gamepak.Changed], kinds[gamepak.Renamed], growth)
}
