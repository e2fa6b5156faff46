package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak/rayzr/lua"
)

func newLuaCommand(c *console) *cobra.Command {
	var o lua.Options
	cmd := &cobra.Command{
		Use:   "lua SCRIPT [ARG...]",
		Short: "Run a Lua script with Rayzr's Project table",
		Long: `Run a script that may call Project.load, read_file, read_json, has_file,
serialize_scene and export_rayzr. A SCRIPT of - is read from standard input.

The script reaches no file outside the working folder, or the one that --dir
names, and runs no program. To fail, call error. The language is Lua 5.4 without
its integer type: // and the bitwise operators are refused.`,
		Example: `  gamepak lua build.lua
  gamepak lua --dir games build.lua -- lighthouse --fast`,
		Args: needs("SCRIPT", "[ARG...]"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var source []byte
			if args[0] == "-" {
				source, err = io.ReadAll(cmd.InOrStdin())
			} else {
				source, err = os.ReadFile(args[0])
			}
			if err != nil {
				return err
			}
			if !c.quiet {
				o.Warn = func(err error) { c.warn(err.Error()) }
			}
			return lua.Run(cmd.Context(), args[0], source, args[1:], o)
		},
	}
	cmd.Flags().StringVar(&o.Dir, "dir", ".", "the `FOLDER` that the script works in, and cannot leave")
	return cmd
}
