package main

import (
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak/release"
)

func newReleaseCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "release list|promote|rollback|prune",
		Short: "List, promote, roll back and prune published releases",
		Args:  needs(),
		RunE:  func(*cobra.Command, []string) error { return usagef("list, promote, rollback or prune is missing") },
	}
	cmd.AddCommand(newListCommand(c), newPromoteCommand(c), newRollbackCommand(c), newPruneCommand(c))
	return cmd
}

func newListCommand(c *console) *cobra.Command {
	var o release.StoreOptions
	var channel string
	cmd := &cobra.Command{
		Use:     "list DEST",
		Short:   "List each channel's releases, newest first",
		Example: "  gamepak release list site",
		Args:    needs("DEST"),
		RunE: func(cmd *cobra.Command, args []string) error {
			store, err := release.Open(args[0], o)
			if err != nil {
				return err
			}
			releases, err := store.List(cmd.Context(), channel)
			if err != nil {
				return err
			}
			if c.json {
				return c.printJSON(releases)
			}
			for _, r := range releases {
				var packs []string
				for _, p := range r.Packs {
					packs = append(packs, printable(p.Name)+"@"+p.ID[:8])
				}
				c.printf("%-24s %s  %s\n",
					releaseName(r.Channel, r.Sequence, r.Label), r.Time.Format(time.RFC3339), strings.Join(packs, " "))
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&channel, "channel", "", "list only `CHANNEL`")
	addEndpointFlag(cmd, &o)
	return cmd
}

func newPromoteCommand(c *console) *cobra.Command {
	var p publisher
	var from string
	cmd := &cobra.Command{
		Use:   "promote DEST --from CHANNEL --key NAME.key",
		Short: "Release one channel's latest packs on another, copying none of them",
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
	confirm := &p.options.Confirm
	cmd.Flags().StringArrayVar(&confirm.Drop, "drop", nil, "take the pack `NAME` out of the channel; may be repeated")
	cmd.Flags().StringArrayVar(&confirm.Revert, "revert", nil,
		"undo a later change to the pack `NAME`; may be repeated")
	cobra.CheckErr(cmd.MarkFlagRequired("from"))
	return cmd
}

func newRollbackCommand(c *console) *cobra.Command {
	var p publisher
	cmd := &cobra.Command{
		Use:   "rollback DEST [SEQUENCE] --key NAME.key",
		Short: "Release earlier packs again, under a new sequence number",
		Long: `Release the packs of release SEQUENCE again. The default is the last release with other
packs, and is refused if the latest release is itself a rollback.`,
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
