package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/tree/names"
)

func newCatCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:     "cat PACK PATH...",
		Short:   "Print a file of a pack",
		Example: "  gamepak cat game.rpak scenes/main.bsn",
		Args:    needs("PACK", "PATH..."),
		RunE: c.withPack(func(ctx context.Context, pack *gamepak.Archive, args []string) error {
			for _, path := range args[1:] {
				name, inside := gamepak.CleanPath(path)
				if !inside {
					return fmt.Errorf("%q leaves the pack's root; give a path as ls prints it", path)
				}
				err := c.cat(ctx, pack, name)
				if errors.Is(err, fs.ErrNotExist) {
					message := fmt.Sprintf("%s has no file %q; %s", args[0], name, suggestPath(pack, name))
					return rewordedError{message, err}
				}
				if err != nil {
					return err
				}
			}
			return nil
		}),
	}
}

func (c *console) cat(ctx context.Context, pack *gamepak.Archive, name string) error {
	f, err := pack.OpenFile(name)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = fileio.Copy(c.out, fileio.Watch(ctx, f, nil))
	return err
}

func suggestPath(pack *gamepak.Archive, name string) string {
	folded := names.Fold(name)
	for path := range pack.Paths() {
		if names.Fold(path) == folded {
			return fmt.Sprintf("did you mean %q?", path)
		}
	}
	return "'gamepak ls' lists what it has"
}
