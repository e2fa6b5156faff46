package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/remote"
)

// openPack opens whatever PACK stands for on the command line.
func (c *console) openPack(ctx context.Context, name string) (*gamepak.Archive, error) {
	pack, err := c.openPathOrURL(ctx, name)
	if err == nil {
		c.warnOfSkipped(name, pack)
	}
	return pack, err
}

// openSome is openPack if patterns pick the files to read, and otherwise openWhole.
func (c *console) openSome(ctx context.Context, name string, patterns []string) (*gamepak.Archive, error) {
	if len(patterns) > 0 {
		return c.openPack(ctx, name)
	}
	return c.openWhole(ctx, name)
}

// warnOfSkipped names the members of a ZIP file that were skipped and may be wanted.
func (c *console) warnOfSkipped(name string, pack *gamepak.Archive) {
	if pack.Format() != gamepak.ZIP {
		return
	}
	for _, s := range pack.Info().Skipped {
		if !s.Litter {
			c.warn(fmt.Sprintf("%s: %q is skipped: %s", remote.Redact(name), s.Path, s.Reason))
		}
	}
}

func (c *console) openPathOrURL(ctx context.Context, name string) (*gamepak.Archive, error) {
	if !remote.IsURL(name) {
		return c.opener.Open(name)
	}
	pack, err := new(remote.Client).OpenPack(ctx, name, c.opener.Limits)
	if err != nil {
		return nil, err
	}
	if p := pack.Info().Patch; p != nil && p.Ignored == gamepak.PatchForbidden {
		c.say("warning: if there is a %s, it is not applied: %s; download both files to read them as a pair",
			p.Path, p.Ignored)
	}
	return pack, nil
}

// withPack is the RunE of a command whose first argument is a pack.
func (c *console) withPack(
	run func(ctx context.Context, pack *gamepak.Archive, args []string) error,
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		pack, err := c.openPack(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		defer pack.Close()
		return run(cmd.Context(), pack, args)
	}
}

// A tree is the files of a pack, or those that a folder would contribute to one.
type tree struct {
	fs.FS
	pack *gamepak.Archive // nil for a folder
}

func (c *console) openTree(ctx context.Context, name string, o gamepak.FolderOptions) (tree, error) {
	if isFolder(name) {
		folder, err := gamepak.ScanFolder(ctx, name, o)
		return tree{FS: folder}, err
	}
	pack, err := c.openWhole(ctx, name)
	return tree{FS: pack, pack: pack}, err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (t tree) Close() error {
	if t.pack == nil {
		return nil
	}
	return t.pack.Close()
}
