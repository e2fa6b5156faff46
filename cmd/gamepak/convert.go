package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
)

func newConvertCommand(c *console) *cobra.Command {
	var out output
	source := gamepak.SourceOptions{AllowRemoval: true}
	cmd := &cobra.Command{
		Use:   "convert PACK -o OUT",
		Short: "Copy a pack into another format, or to another level",
		Long: `Copy every file of PACK into OUT, checking each on the way. Compressed payloads are
copied as they are where OUT's codec and rules allow, unless --level or --min-gain
asks for new ones. A file that PACK holds uncompressed stays so, unless --min-gain
or --compress-stored asks to decide that again. A ZIP file contributes what a
folder would: see 'gamepak pack --help'.`,
		Example: `  gamepak convert game.rayzr -o game.fores
  gamepak convert game.rpak -o smaller.rpak --level 19
  gamepak convert game.zip -o game.rpak`,
		Args: needs("PACK"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := out.resolveFlags(cmd); err != nil {
				return err
			}
			if isFolder(args[0]) {
				return fmt.Errorf("%s: %w: it is a folder; 'gamepak pack' takes those", args[0], gamepak.ErrNotPack)
			}
			return out.write(cmd.Context(), c, args, source)
		},
	}
	out.addFlags(cmd)
	addSideFlag(cmd, &source.Folder)
	cmd.Flags().BoolVar(&source.Folder.Hidden, "hidden", false,
		"keep a ZIP file's paths with a name that starts with a dot")
	cmd.Flags().BoolVar(&out.options.CompressStored, "compress-stored", false,
		"also compress the files that PACK holds uncompressed")
	return cmd
}
