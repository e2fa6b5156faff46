package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak/remote"
	"github.com/gamepak/gamepak/update"
)

func newUpdateCommand(c *console) *cobra.Command {
	o := update.Options{Client: new(remote.Client)}
	var keys []string
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "update URL DIR --pubkey NAME.pub",
		Short: "Bring a folder of packs up to the latest signed release",
		Long: `Download as little as it takes to give DIR the packs of the channel's latest release. Nothing
changes until all of it is verified, and a run that is cut short is resumed by the next.
Files that no release put there are left alone. A pack that the player made or changed is kept as
NAME.kept before it is replaced or removed.`,
		Example: `  gamepak update https://cdn.example.com/demo Resources --pubkey release.pub
  gamepak update https://cdn.example.com/demo Resources --pubkey release.pub --repair`,
		Args: needs("URL", "DIR"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if !remote.IsURL(args[0]) {
				return usagef("URL must start with http:// or https://; 'gamepak serve' gives a folder one")
			}
			if o.Level < 0 || o.Client.Timeout <= 0 {
				return usagef("--level and --timeout take positive values")
			}
			if _, err := os.Stat(o.BaseDir); err != nil && o.BaseDir != "" && !strings.Contains(o.BaseDir, "!") {
				return fmt.Errorf("--base-dir: %w", err) // or else all would be downloaded, for a typing mistake
			}
			if o.Keys, err = readPublicKeys(keys); err != nil {
				return err
			}
			o.Limits, o.Progress = c.opener.Limits, c.progress
			o.Confirm = func(plan update.Plan) error { return c.announce(plan, dryRun) }
			result, err := update.Run(cmd.Context(), args[0], args[1], o)
			c.warn(result.Notes...)
			if err != nil && !errors.Is(err, errDryRun) {
				return err
			}
			return c.finish(result, "%s: %s", args[1], describeUpdate(result, dryRun))
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&keys, "pubkey", nil, "trust the public key in `FILE`; may be repeated")
	flags.StringVar(&o.Channel, "channel", "", "follow `CHANNEL` from now on (default: the folder's own, or else stable)")
	flags.StringVar(&o.Product, "product", "", "accept only releases of `NAME`, from the first update on")
	flags.StringVar(&o.BaseDir, "base-dir", "", "use and patch the read-only packs installed in `FOLDER`")
	flags.BoolVar(&o.Repair, "repair", false, "read every pack again, and fetch what is bad")
	flags.IntVar(&o.Level, "level", 0, "compress new content at level `N` (default: the format's own)")
	flags.BoolVar(&dryRun, "dry-run", false, "say what it would download and change, and stop")
	flags.DurationVar(&o.Client.Timeout, "timeout", 30*time.Second, "retry when the host is silent for `DURATION`")
	cobra.CheckErr(cmd.MarkFlagRequired("pubkey"))
	return cmd
}

var errDryRun = errors.New("dry run")

// announce states an update's cost before it is paid.
func (c *console) announce(plan update.Plan, dryRun bool) error {
	if len(plan.Changes) > 0 && !c.json {
		for _, change := range plan.Changes {
			remark := ""
			if change.Damaged {
				remark = " (damaged)"
			}
			if change.Kept {
				remark += " (from no known release; a copy is kept)"
			}
			c.printf("%-6s %10s  %s%s\n", change.Method, size(change.Download), printable(change.Pack), remark)
		}
		if !c.quiet {
			c.say("%s to download; needs about %s of free disk space", size(plan.Download), size(plan.DiskNeeded))
		}
	}
	if dryRun {
		return errDryRun
	}
	return nil
}

func describeUpdate(r update.Result, dryRun bool) string {
	verb := "updated to"
	switch {
	case len(r.Changes) == 0:
		verb = "up to date with"
	case dryRun:
		verb = "would be updated to"
	case !slices.ContainsFunc(r.Changes, func(c update.Change) bool { return !c.Damaged }):
		verb = "repaired, and now holds"
	}
	return fmt.Sprintf("%s %s, %s in %s", verb, releaseName(r.Release.Channel, r.Release.Sequence, r.Release.Label),
		size(r.Traffic.Bytes), count(int(r.Traffic.Requests), "request"))
}
