package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
)

func newExtractCommand(c *console) *cobra.Command {
	var dir string
	options := gamepak.ExtractOptions{Progress: c.progress}
	cmd := &cobra.Command{
		Use:   "extract PACK -o DIR [GLOB...]",
		Short: "Write a pack's files to a folder",
		Long: `Write the files of PACK below DIR, checking each. With GLOBs, only those that match:
'*.png' matches at any depth, and a folder stands for all that it holds.

Nothing is written outside DIR, and a run that fails removes what it wrote.`,
		Example: `  gamepak extract game.rpak -o unpacked
  gamepak extract game.fores -o unpacked '*.png' scenes/`,
		Args: needs("PACK", "[GLOB...]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Patterns = args[1:]
			pack, err := c.openSome(cmd.Context(), args[0], options.Patterns)
			if err != nil {
				return err
			}
			defer pack.Close()
			c.warnOfPatch(pack.Info().Patch)
			done, err := pack.Extract(cmd.Context(), dir, options)
			if errors.Is(err, fs.ErrExist) && !options.Force {
				return fmt.Errorf("%w; pass --force to replace files, or choose another folder", err)
			}
			if err != nil {
				return err
			}
			return c.finish(done, "%s: %s, %s extracted", dir, count(done.Files, "file"), size(done.Size))
		},
	}
	addOutputFlag(cmd, &dir, "write the files below `DIR`")
	cmd.Flags().BoolVarP(&options.Force, "force", "f", false, "replace existing files")
	return cmd
}
