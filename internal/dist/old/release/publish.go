package release

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"aead.dev/minisign"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/dist/old/manifest"
)

// Options are the settings of any call that makes a release.
type Options struct {
	// Key signs the release. It is required.
	Key minisign.PrivateKey
	// KeyFile is what [ParseKey] read Key from. It is optional, and lets the
	// search for the key in the packs find its encrypted form too.
	KeyFile []byte
	// Trust holds other keys that may have signed the channels which the release
	// builds on, as the old key has during a rotation.
	Trust []minisign.PublicKey
	// Channel is the channel to release on. The default is [DefaultChannel].
	Channel string
	// Empty makes [Store.Publish] start a new channel with no packs, and not
	// with those of [DefaultChannel].
	Empty bool
	// Product tells this game's releases from others signed by the same key. The
	// default is what the store has already, or for a new store a random name.
	Product string
	// Label is free text, such as a version.
	Label string
	// History is how many recent releases get a delta. The default is 5, and a
	// negative number means none.
	History int

	// Confirm allows, pack by pack, what is otherwise refused as a likely mistake.
	Confirm Confirm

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
	// Unchanged means that the channel's latest release, described here, has these
	// packs, label and key already. No release was made.
	Unchanged bool `json:"unchanged"`
	// NewStore and NewChannel mean that this is the first release of either.
	NewStore   bool `json:"new_store"`
	NewChannel bool `json:"new_channel"`
	// CopiedFrom is the release of [DefaultChannel] that a new channel started as, or 0.
	CopiedFrom int64 `json:"copied_from,omitempty"`
	// Changes are the differences from the channel's last release, or from the copied one.
	Changes []PackChange `json:"changes"`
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
//
// A new channel starts as a copy of [DefaultChannel]; see [Options.Empty].
func (s *Store) Publish(ctx context.Context, change Change, o Options) (Result, error) {
	d, err := s.newDraft(ctx, o)
	if err != nil {
		return Result{}, err
	}
	defer d.close()
	d.copyDefault()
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
	for _, p := range d.start.latest().Packs {
		replaced := slices.ContainsFunc(versions, func(v *version) bool { return v.Name == p.Name })
		if !replaced && !slices.Contains(change.Drop, p.Name) {
			versions = append(versions, &version{Pack: p})
		}
	}
	if err := d.checkVersions(ctx, versions); err != nil {
		return Result{}, err
	}
	return d.release(ctx, plan{versions: versions})
}

func (d *draft) check(change Change) error {
	named := slices.Clone(change.Drop)
	for _, name := range change.Drop {
		if !d.start.knows(name) {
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
	if len(named) == 0 && !d.start.exists() {
		return errors.New("the first release of a channel needs a pack")
	}
	if i := slices.IndexFunc(d.Confirm.Keep, func(name string) bool { return slices.Contains(named, name) }); i >= 0 {
		return fmt.Errorf("%s cannot be both kept and changed", d.Confirm.Keep[i])
	}
	return d.Confirm.check(d.start)
}
