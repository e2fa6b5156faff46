package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"

	"github.com/gamepak/gamepak/patch"
)

func newInfoCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:   "info PACK",
		Short: "Show a pack's format, sizes and identity",
		Example: `  gamepak info game.rpak
  gamepak info --json game.fores`,
		Args: needs("PACK"),
		RunE: c.withPack(func(_ context.Context, pack *gamepak.Archive, args []string) error {
			info := pack.Info()
			c.warnOfHost(args[0], info.Host)
			c.warnOfPatch(info.Patch)
			commits, err := patch.Commits(pack)
			if err != nil {
				return err
			}
			if c.json {
				return c.printJSON(struct {
					gamepak.Info
					Commits int `json:"commits,omitempty"`
				}{info, commits})
			}
			if codec := info.Format.Codec(); codec != "" {
				c.printField("format", "%s (%s)", info.Format, codec)
			} else {
				c.printField("format", "%s", info.Format)
			}
			c.printField("files", "%s", humanize.Comma(int64(info.Files)))
			c.printField("size", "%s", exactSize(info.Size))
			c.printField("stored size", "%s, %s", exactSize(info.StoredSize), percent(info.StoredSize, info.Size))
			c.printField("pack size", "%s", exactSize(info.PackSize))
			if info.Host != nil {
				c.printField("appended to", "a program of %s", exactSize(info.Host.Size))
				if info.Host.FontSize > 0 {
					c.printField("font", "%s", exactSize(info.Host.FontSize))
				}
			}
			if info.Format == gamepak.Fores {
				c.printForesInfo(info, commits)
			}
			if info.DeadSize > 0 {
				c.printField("dead bytes", "%s, %s", exactSize(info.DeadSize), percent(info.DeadSize, info.PackSize))
			}
			if commits > 0 {
				c.printField("note", "%s", printable(servedBaseNote(args[0])))
			}
			return nil
		}),
	}
}

func (c *console) printForesInfo(info gamepak.Info, commits int) {
	if len(info.Packs) > 0 {
		c.printField("packs", "%s", printable(strings.Join(info.Packs, ", ")))
	} else {
		c.printField("pack hash", "%016x", info.PackHash)
	}
	c.printField("content hash", "%016x", info.ContentHash)
	if commits > 0 {
		c.printField("patch", "%s in %s", count(commits, "commit"), exactSize(info.Patch.Size))
	}
}

// servedBaseNote says what a pair with a patch means to FOnline's own updater.
func servedBaseNote(base string) string {
	return "FOnline's server hands out only " + base + ", never its patch; to serve these files, run gamepak compact"
}

func (c *console) warnOfHost(name string, host *gamepak.Host) {
	if host != nil && host.Signed {
		c.warn(name + " was signed after the pack was appended: gamepak finds the pack, " +
			"but the engine's own reader will not; for the engine, ship the pack beside the program")
	}
}

func (c *console) printField(label, format string, args ...any) {
	c.printf("%-14s%s\n", label+":", fmt.Sprintf(format, args...))
}

func exactSize(bytes int64) string {
	if bytes < 1000 {
		return size(bytes)
	}
	return fmt.Sprintf("%s (%s bytes)", size(bytes), humanize.Comma(bytes))
}
