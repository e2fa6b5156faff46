package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak/release"
	"github.com/gamepak/gamepak/remote"
)

func newReleaseCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "release list|promote|rollout|rollback|rotate|delete|prune",
		Short: "List published releases, and manage their channels and keys",
		Args:  needs(),
		RunE: func(*cobra.Command, []string) error {
			return usagef("list, promote, rollout, rollback, rotate, delete or prune is missing")
		},
	}
	cmd.AddCommand(newListCommand(c), newPromoteCommand(c), newRolloutCommand(c), newRollbackCommand(c),
		newRotateCommand(c), newDeleteCommand(c), newPruneCommand(c))
	return cmd
}

func newListCommand(c *console) *cobra.Command {
	var o release.StoreOptions
	var channel string
	cmd := &cobra.Command{
		Use:   "list DEST|URL",
		Short: "List each channel's releases, newest first",
		Long: `List the releases that have not been pruned. No signature is checked. By the URL that
players use it lists one channel, stable unless --channel names another.`,
		Example: "  gamepak release list site",
		Args:    needs("DEST"),
		RunE: func(cmd *cobra.Command, args []string) error {
			releases, err := listReleases(cmd.Context(), args[0], channel, o)
			if err != nil {
				return err
			}
			if c.json {
				return c.printJSON(releases)
			}
			for _, r := range releases {
				c.printRelease(r)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&channel, "channel", "", "list only `CHANNEL`")
	addEndpointFlag(cmd, &o)
	return cmd
}

func listReleases(ctx context.Context, dest, channel string, o release.StoreOptions) ([]release.Release, error) {
	if remote.IsURL(dest) {
		return release.ListURL(ctx, nil, dest, channel)
	}
	store, err := release.Open(dest, o)
	if err != nil {
		return nil, err
	}
	return store.List(ctx, channel)
}

func newPromoteCommand(c *console) *cobra.Command {
	var p publisher
	var from string
	cmd := &cobra.Command{
		Use:   "promote DEST --from CHANNEL --key NAME.key",
		Short: "Release one channel's latest files on another, copying none of them",
		Long: `Make the latest release of the --from channel the next one of --channel. It refuses to drop
a pack, or to undo a later hotfix or rollback, unless a flag names that pack.`,
		Example: "  gamepak release promote site --from beta --channel stable --key release.key",
		Args:    needs("DEST"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.run(cmd, c, args[0], func(s *release.Store) (release.Result, error) {
				return s.Promote(cmd.Context(), from, p.options)
			})
		},
	}
	p.addFlags(cmd)
	cmd.Flags().StringVar(&from, "from", "", "take the latest release of `CHANNEL`")
	p.addConfirmFlags(cmd)
	cmd.Flags().StringArrayVar(&p.options.Confirm.Drop, "drop", nil,
		"take the pack or platform `NAME` out; may be repeated")
	cmd.Flags().BoolVar(&p.options.Create, "create", false, "start the channel if it does not exist")
	cobra.CheckErr(cmd.MarkFlagRequired("from"))
	return cmd
}

func newRollbackCommand(c *console) *cobra.Command {
	var p publisher
	cmd := &cobra.Command{
		Use:   "rollback DEST [SEQUENCE] --key NAME.key",
		Short: "Release earlier files again, under a new sequence number",
		Long: `Release the files of release SEQUENCE again, to all players. The default is the last release
with other files, or the one before a roll-out. It is refused if the latest release is itself a rollback.`,
		Example: `  gamepak release rollback site --key release.key
  gamepak release rollback site 12 --channel beta --key release.key`,
		Args: needs("DEST", "[SEQUENCE]"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var sequence int64
			if len(args) > 1 {
				if sequence, err = strconv.ParseInt(args[1], 10, 64); err != nil || sequence < 1 {
					return usagef("SEQUENCE is a release's number, as 'gamepak release list' shows it")
				}
			}
			return p.run(cmd, c, args[0], func(s *release.Store) (release.Result, error) {
				return s.Rollback(cmd.Context(), sequence, p.options)
			})
		},
	}
	p.addFlags(cmd)
	return cmd
}

func newRolloutCommand(c *console) *cobra.Command {
	var p publisher
	cmd := &cobra.Command{
		Use:   "rollout DEST PERCENT --key NAME.key",
		Short: "Widen a roll-out to more players",
		Long: `Give the latest release to PERCENT of the channel's players. Those who have it keep it.
100 finishes the roll-out, and a rollback ends it.`,
		Example: "  gamepak release rollout site 50 --key release.key",
		Args:    needs("DEST", "PERCENT"),
		RunE: func(cmd *cobra.Command, args []string) error {
			percent, err := parsePercent(args[1])
			if err != nil {
				return err
			}
			return p.run(cmd, c, args[0], func(s *release.Store) (release.Result, error) {
				return s.Rollout(cmd.Context(), percent, p.options)
			})
		},
	}
	p.addSignerFlags(cmd)
	p.addChannelFlag(cmd)
	return cmd
}

func newRotateCommand(c *console) *cobra.Command {
	var p publisher
	var next keySource
	cmd := &cobra.Command{
		Use:   "rotate DEST --key OLD.key --next NEW.key",
		Short: "Hand every channel over to a new key",
		Long: `Sign each channel with the new key, and add the old key's statement that it has handed over.
Players follow that however long they were away, and then refuse the old key.`,
		Example: "  gamepak release rotate site --key release.key --next next.key",
		Args:    needs("DEST"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkKeyOutsideStore(next.file, args[0]); err != nil {
				return err
			}
			store, err := p.open(cmd, c, args[0])
			if err != nil {
				return err
			}
			key, _, err := next.read(cmd, c)
			if err != nil {
				return err
			}
			results, err := store.Rotate(cmd.Context(), key, p.options)
			if err != nil {
				return withRefusalHints(err)
			}
			if !c.json {
				for _, r := range results {
					c.printf("%s\n", releaseSummary(r, p.options.DryRun))
				}
			}
			verb := "is now"
			if p.options.DryRun {
				verb = "would be"
			}
			return c.finish(results, "%s %s signed by key %016X", args[0], verb, key.ID())
		},
	}
	p.addSignerFlags(cmd)
	p.addUpgradeFlag(cmd)
	cmd.Flags().StringVar(&next.file, "next", "", "hand over to the secret key in `FILE`")
	cmd.Flags().StringVar(&next.variable, "next-env", "",
		"hand over to the secret key in the environment variable `NAME`")
	cmd.MarkFlagsOneRequired("next", "next-env")
	cmd.MarkFlagsMutuallyExclusive("next", "next-env")
	return cmd
}

func newDeleteCommand(c *console) *cobra.Command {
	var p publisher
	cmd := &cobra.Command{
		Use:   "delete DEST CHANNEL --key NAME.key",
		Short: "Delete a channel",
		Long: `Delete a channel other than stable. Its players keep what they have, and their updates fail
until they choose another channel. A prune then frees its space.`,
		Example: "  gamepak release delete site beta --key release.key",
		Args:    needs("DEST", "CHANNEL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			store, err := p.open(cmd, c, args[0])
			if err != nil {
				return err
			}
			p.options.Channel = args[1]
			existed, err := store.DeleteChannel(cmd.Context(), p.options)
			if err != nil {
				return withRefusalHints(err)
			}
			verb := "deleted"
			if !existed {
				verb = "has already deleted"
			} else if p.options.DryRun {
				verb = "would delete"
			}
			result := map[string]any{"channel": args[1], "unchanged": !existed}
			return c.finish(result, "%s: %s channel %s", args[0], verb, args[1])
		},
	}
	p.addSignerFlags(cmd)
	return cmd
}

func newPruneCommand(c *console) *cobra.Command {
	var storeOptions release.StoreOptions
	var o release.PruneOptions
	cmd := &cobra.Command{
		Use:   "prune DEST",
		Short: "Delete what only old releases need",
		Long: `Keep each channel's latest releases, and delete the objects that none of them needs. Players
on older releases still update. A publish that overlaps with it is told to run again.`,
		Example: "  gamepak release prune site --keep 3",
		Args:    needs("DEST"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.Keep < 1 {
				return usagef("--keep takes 1 or more")
			}
			store, err := release.Open(args[0], storeOptions)
			if err != nil {
				return err
			}
			pruned, err := store.Prune(cmd.Context(), o)
			if err != nil {
				return err
			}
			verb := "pruned"
			if o.DryRun {
				verb = "would prune"
			}
			return c.finish(pruned, "%s: %s %s, %s, %s", args[0], verb,
				count(pruned.Releases, "release"), count(pruned.Objects, "object"), size(pruned.Bytes))
		},
	}
	cmd.Flags().IntVar(&o.Keep, "keep", 5, "keep the last `N` releases of each channel")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "count, but delete nothing")
	addWriterFlags(cmd, &storeOptions)
	return cmd
}
