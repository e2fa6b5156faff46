package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/build"
)

const defaultBuildFile = "gamepak.toml"

func newBuildCommand(c *console) *cobra.Command {
	var watch bool
	cmd := &cobra.Command{
		Use:   "build [FILE]",
		Short: "Build all the packs that a build file describes",
		Long: `Build the packs of FILE, which is gamepak.toml by default, and print their sizes:

  source = "assets"      # paths count from this file's folder
  output = "dist"

  [[pack]]
  name = "music.rpak"
  include = ["music/"]   # a file goes to the first pack that takes it
  budget = "30MB"

  [[pack]]
  name = "core.rpak"     # with no include, it takes the rest

A file in no pack, a pattern that matches nothing and a blown budget are errors. Only
the packs that change are written, all of them or none, with the bytes of a clean build.`,
		Example: `  gamepak build
  gamepak build release.toml
  gamepak build --watch`,
		Args: needs("[FILE]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := findBuildFile(args)
			if err != nil {
				return err
			}
			if watch {
				return c.watchBuild(cmd.Context(), path)
			}
			return c.finishBuild(build.Run(cmd.Context(), path, build.Options{Progress: c.progress}))
		},
	}
	cmd.Flags().BoolVar(&watch, "watch", false, "build again after each edit, until Ctrl-C")
	return cmd
}

// findBuildFile takes a folder to mean the gamepak.toml in it.
func findBuildFile(args []string) (string, error) {
	path := "."
	if len(args) > 0 {
		path = args[0]
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, defaultBuildFile)
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return "", rewordedError{"there is no " + path + "; 'gamepak build --help' shows one to start from", err}
	}
	return path, nil
}

func (c *console) watchBuild(ctx context.Context, path string) error {
	first := true
	err := build.Watch(ctx, path, build.Options{Progress: c.progress}, func(r *build.Result, err error) {
		if r != nil {
			c.began = time.Now().Add(-r.Elapsed)
		}
		if err := c.finishBuild(r, err); err != nil {
			c.fail(err)
		}
		if first && !c.quiet {
			c.say("watching for edits; Ctrl-C stops")
		}
		first, _ = false, c.flush() // run flushes again and reports the error
	})
	if ctx.Err() != nil {
		return nil // that is how watching ends
	}
	return err
}

// buildHints take the place of the hints that name flags.
var buildHints = map[error]string{
	gamepak.ErrSecret:     "move it away, add it to ignore, or set allow_secrets = true",
	gamepak.ErrNoSide:     `set side = "client", "server" or "mapper"; side = "all" keeps every file`,
	gamepak.ErrLinkLeaves: "set follow_symlinks = true to pack what it leads to, or add it to ignore",
}

// finishBuild prints the outcome of one build.
func (c *console) finishBuild(r *build.Result, err error) error {
	for cause, hint := range buildHints {
		if errors.Is(err, cause) {
			return hintedError{err, hint}
		}
	}
	if r == nil {
		return err
	}
	c.warn(r.Warnings...)
	if c.json {
		return errors.Join(err, c.printJSON(r))
	}
	if !c.quiet {
		c.printPacks(r.Packs, err != nil)
	}
	if err != nil {
		return err
	}
	written := 0
	for _, p := range r.Packs {
		if p.Written {
			written++
		}
	}
	return c.finish(r, "%d of %s written%s", written, count(len(r.Packs), "pack"), describeLeftOut(r.LeftOut))
}

func (c *console) printPacks(packs []build.Pack, failed bool) {
	table := tabwriter.NewWriter(c.text(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PACK\tFILES\tSIZE\tPACKED\tBUDGET\tSTATE")
	for _, p := range packs {
		budget, state := "-", "unchanged"
		if p.Budget > 0 {
			budget = percent(p.PackSize, p.Budget) + " of " + size(p.Budget)
		}
		switch {
		case p.Budget > 0 && p.PackSize > p.Budget:
			state = "over budget"
		case failed:
			state = "not written"
		case p.Written:
			state = "written"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n",
			printable(p.Path), humanize.Comma(int64(p.Files)), size(p.Size), size(p.PackSize), budget, state)
	}
	_ = table.Flush() // run flushes again and reports the error
}
