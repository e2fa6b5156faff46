package main

import (
	"errors"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/pack"
)

func newPackCommand(c *console) *cobra.Command {
	var (
		out     output
		sources gamepak.SourceOptions
		reuse   string
	)
	cmd := &cobra.Command{
		Use:   "pack SOURCE... -o OUT",
		Short: "Pack folders, packs and ZIP files, or make a mod",
		Long: `Pack the files of each SOURCE: a folder, a pack or a ZIP file. Later sources win, and
a mod's removals apply to those before it. A pack's files are checked and copied
without being compressed again, unless --level or --min-gain asks for that.
OUT may be one of the sources. Its extension gives the format: ` + pack.FormatChoices(".") + `.

Left out of a folder or ZIP file are paths with a name that starts with a dot, litter
such as Thumbs.db, whatever a .gamepakignore file (gitignore syntax) in or above it
matches, and the packs in OUT's folder. The same files and flags always give the same
bytes. OUT replaces only a pack, and a run that fails leaves the old OUT as it was.

With --against, OUT is a mod: the files that are new or differ from those of BASE,
and a list of the files that only BASE has.

With --append-to, OUT is a single-file program. Its pack replaces any that PROGRAM
has, and is of that one's format, or else rpak; Rayzr needs --format rayzr. A SOURCE
that is such a program stands in for --append-to if OUT has the same extension.`,
		Example: `  gamepak pack assets -o game.rpak
  gamepak pack assets -o game.fores --level 9 --exclude '*.psd' --exclude raw/
  gamepak pack assets -o game.rpak --level 19 --reuse game.rpak
  gamepak pack assets -o dist/game --append-to build/game
  gamepak pack game.rpak changes --exclude intro.webm -o game.rpak
  gamepak pack unpacked --against game.rpak -o mod.rpak
  gamepak pack game.exe mod.zip -o modded.exe`,
		Args: needs("SOURCE..."),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if sources.Against == "" && !cmd.Flags().Changed("append-to") {
				out.options.AppendTo = out.findProgram(args)
			}
			if err := out.resolveFlags(cmd); err != nil {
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
			return out.write(ctx, c, withoutPatches(args), sources)
		},
	}
	out.addFlags(cmd)
	addFolderFlags(cmd, &sources.Folder)
	addSideFlag(cmd, &sources.Folder)
	flags := cmd.Flags()
	flags.StringArrayVar(&sources.Folder.Include, "include", nil, "pack only files that match `GLOB`; may be repeated")
	flags.StringVar(&reuse, "reuse", "", "take the payloads of unchanged files from the pack `OLD`")
	flags.Var((*pathFlag)(&sources.Against), "against", "write a mod of only the differences from `BASE`")
	flags.BoolVar(&sources.AllowRemoval, "allow-removal", false,
		"go ahead even if that removes most of the files of OUT or BASE")
	return cmd
}
