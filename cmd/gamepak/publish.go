package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"aead.dev/minisign"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak/release"
	"github.com/gamepak/gamepak/update"
)

func newPublishCommand(c *console) *cobra.Command {
	var p publisher
	var dest string
	var change release.Change
	cmd := &cobra.Command{
		Use:   "publish PACK... --to DEST --key NAME.key",
		Short: "Release packs, signed, to a folder or an S3 bucket",
		Long: `Verify packs and make them the channel's next release, with deltas from its recent ones.
The channel's other packs stay, unless --drop names them. A new channel starts as a copy
of stable. It prints what changes, and what a player on each recent release will download.
If nothing changes, no release is made.

DEST is a folder for any web server to serve, or s3://BUCKET/PREFIX, with credentials from
the AWS environment variables or files.`,
		Example: `  gamepak publish game.fores --to site --key release.key --label 1.4.0
  gamepak publish game.fores --to s3://games/demo --key release.key --channel beta
  gamepak publish game.fores --to site --key release.key --dry-run --max-download 5MB`,
		RunE: func(cmd *cobra.Command, args []string) error {
			// With --trust, releasing the same packs again is how a key is rotated.
			if change.Packs = args; len(args)+len(change.Drop)+len(p.trust) == 0 {
				return usagef("PACK is missing")
			}
			return p.run(cmd, c, dest, func(s *release.Store) (release.Result, error) {
				return s.Publish(cmd.Context(), change, p.options)
			})
		},
	}
	p.addFlags(cmd)
	cmd.Flags().StringVar(&dest, "to", "", "publish to `DEST`")
	cmd.Flags().StringArrayVar(&change.Drop, "drop", nil, "take the pack `NAME` out of the channel; may be repeated")
	p.addConfirmFlags(cmd)
	cmd.Flags().BoolVar(&p.options.Empty, "empty", false, "start a new channel with no packs, not as a copy of stable")
	cmd.Flags().StringVar(&p.options.Product, "product", "",
		"the game's `NAME`, for a first release (default: a random one)")
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	return cmd
}

// A publisher is what the commands that make a release have in common.
type publisher struct {
	store   release.StoreOptions
	options release.Options
	key     keySource
	trust   []string
	budget  string
}

func addEndpointFlag(cmd *cobra.Command, o *release.StoreOptions) {
	cmd.Flags().StringVar(&o.Endpoint, "endpoint", "",
		"the S3 server's `URL` (default: from the AWS settings)")
}

// addWriterFlags are for the commands that change a store.
func addWriterFlags(cmd *cobra.Command, o *release.StoreOptions) {
	cmd.Flags().BoolVar(&o.SolePublisher, "sole-publisher", false, "accept an S3 server without conditional writes")
	addEndpointFlag(cmd, o)
}

func (p *publisher) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	p.key.addFlags(cmd)
	flags.StringArrayVar(&p.trust, "trust", nil,
		"build on releases signed by the public key in `FILE` too; may be repeated")
	flags.StringVar(&p.options.Channel, "channel", release.DefaultChannel, "release on `CHANNEL`")
	flags.StringVar(&p.options.Label, "label", "", "call the release `TEXT`, such as a version")
	flags.IntVar(&p.options.History, "history", 5, "build deltas from the last `N` releases")
	flags.BoolVar(&p.options.DryRun, "dry-run", false, "work out the downloads, but store nothing")
	flags.StringVar(&p.budget, "max-download", "",
		"fail if a player on the latest release would download more than `SIZE`")
	addWriterFlags(cmd, &p.store)
}

// addConfirmFlags are for publish and promote.
func (p *publisher) addConfirmFlags(cmd *cobra.Command) {
	flags, confirm := cmd.Flags(), &p.options.Confirm
	flags.StringArrayVar(&confirm.Keep, "keep", nil, "leave the pack `NAME` as the channel has it; may be repeated")
	flags.StringArrayVar(&confirm.Shrink, "shrink", nil,
		"let the pack `NAME` lose most of its content; may be repeated")
}

// refusalHints say how to go on after a refusal. Several may apply at once.
var refusalHints = []struct {
	cause error
	text  string
}{
	{release.ErrUntrusted, "if that key is an earlier one of yours, pass its .pub file with --trust"},
	{release.ErrDrop, "pass --keep NAME to leave such a pack in the channel, or --drop NAME to delete it"},
	{release.ErrRevert, "pass --keep NAME to keep the later change, or --revert NAME to undo it"},
	{release.ErrShrink, "check how the pack was built; if it is right, pass --shrink NAME"},
	{release.ErrOtherFormat, "name the channel's pack with --drop to replace it, or with --keep to ship both"},
	{release.ErrRolledBack, "to go to another release, give its SEQUENCE, as 'gamepak release list' shows it"},
	{release.ErrKeyShipped, "take the key out and build the pack again; if a copy has shipped, change keys"},
}

func withRefusalHints(err error) error {
	for _, hint := range refusalHints {
		if errors.Is(err, hint.cause) {
			err = fmt.Errorf("%w\n%s", err, hint.text)
		}
	}
	return err
}

func (p *publisher) settle(cmd *cobra.Command, c *console) (err error) {
	o := &p.options
	o.Limits, o.Progress = c.opener.Limits, c.progress
	if o.History <= 0 {
		o.History = -1
	}
	if cmd.Flags().Changed("max-download") {
		budget, err := humanize.ParseBytes(p.budget)
		if err != nil || budget == 0 || budget > math.MaxInt64 {
			return usagef("--max-download takes a size, such as 20000 or 5MB")
		}
		o.MaxDownload = int64(budget)
	}
	if o.Trust, err = readPublicKeys(p.trust); err != nil {
		return err
	}
	o.Key, o.KeyFile, err = p.key.read(cmd, c)
	return err
}

func readPublicKeys(paths []string) ([]minisign.PublicKey, error) {
	keys := make([]minisign.PublicKey, len(paths))
	for i, path := range paths {
		file, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if keys[i], err = update.ParseKey(file); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return keys, nil
}

func (p *publisher) run(cmd *cobra.Command, c *console, dest string,
	do func(*release.Store) (release.Result, error),
) error {
	if p.key.file != "" && isWithin(p.key.file, dest) {
		return fmt.Errorf("%s lies in %s, where a web server would hand it out; move the key, or publish elsewhere",
			p.key.file, dest)
	}
	if err := p.settle(cmd, c); err != nil {
		return err
	}
	store, err := release.Open(dest, p.store)
	if err != nil {
		return err
	}
	result, err := do(store)
	if err != nil && !errors.Is(err, release.ErrBudget) {
		return withRefusalHints(err)
	}
	c.warn(result.Warnings...)
	if !c.json && !result.Unchanged {
		c.printPackChanges(dest, result)
		c.printDownloads(result.Downloads)
	} else if err != nil {
		return errors.Join(c.printJSON(result), err)
	}
	if err != nil {
		return err
	}
	verb, stored := "released", "stored"
	if p.options.DryRun {
		verb, stored = "would release", "to store"
	}
	if result.Unchanged {
		verb = "nothing changes; it stays at"
	}
	return c.finish(result, "%s: %s %s, %s, %s %s", dest, verb,
		releaseName(result.Channel, result.Sequence, result.Label),
		count(len(result.Packs), "pack"), size(result.Uploaded), stored)
}

// isWithin reports whether file lies in dir, or below it.
func isWithin(file, dir string) bool {
	folder, errDir := os.Stat(dir)
	path, errFile := filepath.Abs(file)
	for errDir == nil && errFile == nil && path != filepath.Dir(path) {
		path = filepath.Dir(path)
		if parent, err := os.Stat(path); err == nil && os.SameFile(parent, folder) {
			return true
		}
	}
	return false
}

func (c *console) printPackChanges(dest string, r release.Result) {
	switch {
	case r.NewStore:
		c.printf("new store: %s has no releases yet, so no player follows it\n", printable(dest))
	case r.CopiedFrom > 0:
		c.printf("new channel: %s starts as a copy of %s %d\n", r.Channel, release.DefaultChannel, r.CopiedFrom)
	case r.NewChannel:
		c.printf("new channel: %s starts with only these packs\n", r.Channel)
	}
	for _, change := range r.Changes {
		c.printf("%-7s %s\n", change.Action, printable(change.Name))
	}
}

func (c *console) printDownloads(downloads []release.Download) {
	for _, d := range downloads {
		from, bound := "a new install", ""
		if d.From > 0 {
			from = "from " + releaseName("release", d.From, d.Label)
		}
		if d.AtMost {
			bound = "at most "
		}
		c.printf("%-28s %s%s (%s bytes)\n", from+":", bound, size(d.Bytes), humanize.Comma(d.Bytes))
	}
}

// releaseName returns "stable 3" or "stable 3 (1.4.0)".
func releaseName(channel string, sequence int64, label string) string {
	name := fmt.Sprintf("%s %d", channel, sequence)
	if label != "" {
		name += " (" + printable(label) + ")"
	}
	return name
}
