package main

import (
	"errors"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
)

func newPackCommand(c *console) *cobra.Command {
	var (
		out   output
		scan  gamepak.FolderOptions
		reuse string
	)
	cmd := &cobra.Command{
		Use:   "pack DIR -o OUT",
		Short: "Pack a folder",
		Long: `Pack the files below DIR. OUT's extension gives the format: .rpak, .rayzr or .fores.

Left out are paths with a name that starts with a dot, litter such as Thumbs.db,
whatever a .gamepakignore file (gitignore syntax) in or above DIR matches, and the
packs in OUT's folder. The same files and flags always give the same bytes. OUT
replaces only a pack, and a run that fails leaves the old OUT as it was.

With --append-to, OUT is a single-file program. Its pack replaces any that PROGRAM
has, and is of that one's format, or else rpak; Rayzr needs --format rayzr.`,
		Example: `  gamepak pack assets -o game.rpak
  gamepak pack assets -o game.fores --level 9 --exclude '*.psd' --exclude raw/
  gamepak pack assets -o game.rpak --level 19 --reuse game.rpak
  gamepak pack assets -o dist/game --append-to build/game`,
		Args: needs("DIR"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if err := out.settle(cmd); err != nil {
				return err
			}
			if reuse != "" {
				switch old, err := c.openPack(ctx, reuse); {
				case errors.Is(err, fs.ErrNotExist):
					c.warn("there is no " + reuse + " to reuse, so everything is compressed anew")
				case err != nil:
					return err
				default:
					defer old.Close()
					out.options.Reuse = old
				}
			}
			scan.Output = out.path
			folder, err := gamepak.ScanFolder(ctx, args[0], scan)
			if err != nil {
				return err
			}
			summary, err := out.write(ctx, c, folder)
			if err != nil {
				return err
			}
			if summary.Files == 0 {
				summary.Warnings = append(summary.Warnings, "the pack is empty")
			}
			return c.finishPack(out.path, summary, folder.LeftOut)
		},
	}
	out.addFlags(cmd)
	addFolderFlags(cmd, &scan)
	addSideFlag(cmd, &scan)
	cmd.Flags().StringArrayVar(&scan.Include, "include", nil, "pack only files that match `GLOB`; may be repeated")
	cmd.Flags().StringVar(&reuse, "reuse", "", "take the payloads of unchanged files from the pack `OLD`")
	cmd.Flags().BoolVar(&out.options.AllowSecrets, "allow-secrets", false, "pack private keys and keystores")
	return cmd
}
