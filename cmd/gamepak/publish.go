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
The channel's other packs stay, unless --drop names them. It prints what a player on each
recent release will download.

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
	cmd.Flags().StringVar(&p.options.Product, "product", "", "the game's `NAME`, for a first release (default: a random one)")
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	return cmd
}

// A publisher is what the commands that make a release have in common.
type publisher struct {
	store   release.StoreOptions
	options release.Options
	key     string
	trust   []string
	budget  string
}

func addEndpointFlag(cmd *cobra.Command, o *release.StoreOptions) {
	cmd.Flags().StringVar(&o.Endpoint, "endpoint", "", "the S3 server's `URL` (default: $AWS_ENDPOINT_URL, or Amazon's)")
}

// addWriterFlags are for the commands that change a store.
func addWriterFlags(cmd *cobra.Command, o *release.StoreOptions) {
	cmd.Flags().BoolVar(&o.SolePublisher, "sole-publisher", false, "accept an S3 server without conditional writes")
	addEndpointFlag(cmd, o)
}

func (p *publisher) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&p.key, "key", "", "sign with the secret key in `FILE`")
	flags.StringArrayVar(&p.trust, "trust", nil, "build on releases signed by the public key in `FILE` too; may be repeated")
	flags.StringVar(&p.options.Channel, "channel", release.DefaultChannel, "release on `CHANNEL`")
	flags.StringVar(&p.options.Label, "label", "", "call the release `TEXT`, such as a version")
	flags.IntVar(&p.options.History, "history", 5, "build deltas from the last `N` releases")
	flags.BoolVar(&p.options.DryRun, "dry-run", false, "work out the downloads, but store nothing")
	flags.StringVar(&p.budget, "max-download", "", "fail if a player on the latest release would download more than `SIZE`")
	addWriterFlags(cmd, &p.store)
	cobra.CheckErr(cmd.MarkFlagRequired("key"))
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
	file, err := os.ReadFile(p.key)
	if err != nil {
		return err
	}
	o.Key, err = release.ParseKey(file, func() (string, error) {
		password, _, err := c.password(cmd, "Password of "+printable(p.key)+": ")
		return password, err
	})
	if err != nil {
		return fmt.Errorf("%s: %w", p.key, err)
	}
	return nil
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

func (p *publisher) run(cmd *cobra.Command, c *console, dest string, do func(*release.Store) (release.Result, error)) error {
	if isWithin(p.key, dest) {
		return fmt.Errorf("%s lies in %s, where a web server would hand it out; move the key, or publish to another folder", p.key, dest)
	}
	if err := p.settle(cmd, c); err != nil {
		return err
	}
	store, err := release.Open(dest, p.store)
	if err != nil {
		return err
	}
	result, err := do(store)
	if errors.Is(err, release.ErrUntrusted) {
		return fmt.Errorf("%w\nif that key is an earlier one of yours, pass its .pub file with --trust", err)
	} else if err != nil && !errors.Is(err, release.ErrBudget) {
		return err
	}
	c.warn(result.Warnings...)
	if !c.json {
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
	return c.finish(result, "%s: %s %s, %s, %s %s", dest, verb,
		releaseName(result.Channel, result.Sequence, result.Label), count(len(result.Packs), "pack"), size(result.Uploaded), stored)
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
