package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"aead.dev/minisign"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/dist/manifest"
)

// Options are the settings of any call that makes a release.
type Options struct {
	// Key signs the release. It is required.
	Key minisign.PrivateKey
	// Trust holds other keys that may have signed the channels which the release
	// builds on, as the old key has during a rotation.
	Trust []minisign.PublicKey
	// Channel is the channel to release on. The default is [DefaultChannel].
	Channel string
	// Product tells this game's releases from others signed by the same key. The
	// default is what the store has already, or for a new store a random name.
	Product string
	// Label is free text, such as a version.
	Label string
	// History is how many recent releases get a delta. The default is 5, and a
	// negative number means none.
	History int

	// DryRun does all the work, but stores nothing.
	DryRun bool
	// MaxDownload, if positive, refuses with [ErrBudget] a release that costs a
	// player on the channel's latest one more bytes than this.
	MaxDownload int64

	Limits   gamepak.Limits
	Progress func(gamepak.Progress)
}

// A Result describes a release that was made or, in a dry run, would be.
type Result struct {
	Release
	// Downloads has one element for each recent release, newest first, and a
	// last one for a new install.
	Downloads []Download `json:"downloads"`
	// Uploaded counts the bytes of objects that the store did not have.
	Uploaded int64    `json:"uploaded"`
	Warnings []string `json:"warnings,omitempty"`
}

// A Download is what a release costs the players on an earlier one.
type Download struct {
	// From is their sequence number, or 0 for a new install.
	From  int64  `json:"from"`
	Label string `json:"label,omitempty"`
	Bytes int64  `json:"bytes"`
	// AtMost means that some pack has no delta and was counted whole.
	AtMost bool `json:"at_most,omitempty"`
}

// A Change is what [Store.Publish] does to a channel. Its other packs stay.
type Change struct {
	// Packs are paths of packs, each released under its file name. A .fores
	// with a patch is released as one flat pack.
	Packs []string
	// Drop names packs to take out of the channel, and off players' disks.
	Drop []string
}

// Publish verifies packs and releases them. The channel's manifest is written
// last, so a failure at any point leaves players with the release before.
// With [ErrBudget], the result is filled in too.
func (s *Store) Publish(ctx context.Context, change Change, o Options) (Result, error) {
	d, err := s.newDraft(ctx, o)
	if err != nil {
		return Result{}, err
	}
	defer d.close()
	if err := d.check(change); err != nil {
		return Result{}, err
	}
	var versions []*version
	for _, path := range change.Packs {
		v, err := d.importPack(ctx, path)
		if err != nil {
			return Result{}, err
		}
		versions = append(versions, v)
	}
	for _, p := range d.latest().Packs {
		replaced := slices.ContainsFunc(versions, func(v *version) bool { return v.Name == p.Name })
		if !replaced && !slices.Contains(change.Drop, p.Name) {
			versions = append(versions, &version{Pack: p})
		}
	}
	return d.release(ctx, versions)
}

func (d *draft) check(change Change) error {
	named := slices.Clone(change.Drop)
	for _, name := range change.Drop {
		if _, ok := d.latest().Pack(name); !ok {
			return fmt.Errorf("cannot drop %s: channel %s has no such pack", name, d.Channel)
		}
	}
	for _, path := range change.Packs {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a folder; pack it first, and publish the pack", path)
		}
		name := filepath.Base(path)
		if slices.Contains(named, name) {
			return fmt.Errorf("%s is named twice; a release knows a pack by its file name", name)
		}
		if err := manifest.CheckPackName(name); err != nil {
			return err
		}
		named = append(named, name)
	}
	if len(named) == 0 && len(d.channel.history) == 0 {
		return errors.New("the first release of a channel needs a pack")
	}
	return nil
}

// Promote makes the latest release of the channel from the next one of
// o.Channel. It copies no pack, and builds only the deltas that are missing.
func (s *Store) Promote(ctx context.Context, from string, o Options) (Result, error) {
	if from == cmp.Or(o.Channel, DefaultChannel) {
		return Result{}, fmt.Errorf("cannot promote channel %s to itself", from)
	}
	return s.repeat(ctx, from, 1, o, func(history []*manifest.Manifest) (*manifest.Manifest, error) { return history[0], nil })
}

// Rollback releases an earlier release of o.Channel again, under a new sequence
// number. Sequence 0 stands for the one before the latest.
func (s *Store) Rollback(ctx context.Context, sequence int64, o Options) (Result, error) {
	return s.repeat(ctx, cmp.Or(o.Channel, DefaultChannel), wholeHistory, o, func(history []*manifest.Manifest) (*manifest.Manifest, error) {
		latest, oldest := history[0], history[len(history)-1]
		want := cmp.Or(sequence, latest.Sequence-1)
		i := slices.IndexFunc(history, func(m *manifest.Manifest) bool { return m.Sequence == want })
		if i == 0 || len(history) == 1 {
			return nil, fmt.Errorf("channel %s is at release %d; a rollback takes an earlier one that has not been pruned", latest.Channel, latest.Sequence)
		} else if i < 0 {
			return nil, fmt.Errorf("cannot go back to release %d: channel %s is at %d, and the oldest that it has is %d",
				want, latest.Channel, latest.Sequence, oldest.Sequence)
		}
		return history[i], nil
	})
}

// repeat releases the packs of the manifest that pick takes from a channel's history.
func (s *Store) repeat(ctx context.Context, from string, depth int, o Options,
	pick func([]*manifest.Manifest) (*manifest.Manifest, error),
) (Result, error) {
	d, err := s.newDraft(ctx, o)
	if err != nil {
		return Result{}, err
	}
	defer d.close()
	source, err := s.readChannel(ctx, from, depth, d.keys())
	if err != nil {
		return Result{}, err
	}
	if len(source.history) == 0 {
		return Result{}, s.noRelease(from)
	}
	if from == d.Channel && source.version != d.channel.version {
		return Result{}, ErrConflict
	}
	m, err := pick(source.history)
	if err != nil {
		return Result{}, err
	}
	if m.Product != d.Product {
		return Result{}, fmt.Errorf("channel %s is of product %q, not %q", from, m.Product, d.Product)
	}
	d.Label = cmp.Or(d.Label, m.Label)
	versions := make([]*version, len(m.Packs))
	for i, p := range m.Packs {
		versions[i] = &version{Pack: p}
	}
	return d.release(ctx, versions)
}
