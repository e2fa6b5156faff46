package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
)

func newConvertCommand(c *console) *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "convert PACK -o OUT",
		Short: "Copy a pack into another format, or to another level",
		Long: `Copy every file of PACK into OUT, checking each on the way. Compressed payloads are
copied as they are where OUT's codec and rules allow, unless --level or --min-gain
asks for new ones. A file that PACK holds uncompressed stays so, unless --min-gain
or --compress-stored asks to decide that again.`,
		Example: `  gamepak convert game.rayzr -o game.fores
  gamepak convert game.rpak -o smaller.rpak --level 19`,
		Args: needs("PACK"),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			out.options.Recompress = cmd.Flags().Changed("level") || cmd.Flags().Changed("min-gain")
			out.options.CompressStored = out.options.CompressStored || cmd.Flags().Changed("min-gain")
			return out.settle(cmd)
		},
		RunE: c.withPack(func(ctx context.Context, pack *gamepak.Archive, _ []string) error {
			summary, err := out.write(ctx, c, pack)
			if err != nil {
				return err
			}
			return c.finishPack(out.path, summary, nil)
		}),
	}
	out.addFlags(cmd)
	cmd.Flags().BoolVar(&out.options.CompressStored, "compress-stored", false,
		"also compress the files that PACK holds uncompressed")
	return cmd
}
