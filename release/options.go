package release

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"aead.dev/minisign"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/dist/manifest"
)

// Options are the settings of any call that makes a release.
type Options struct {
	// Key signs the release. It is required.
	Key minisign.PrivateKey
	// KeyFile is what [ParseKey] read Key from. It is optional, and lets the
	// search for the key in the files find its encrypted form too.
	KeyFile []byte
	// Trust holds other keys that may have signed the channels which the release
	// builds on, as the old key has during a rotation.
	Trust []minisign.PublicKey
	// Channel is the channel to release on. The default is [DefaultChannel].
	Channel string
	// Empty makes [Store.Publish] start a new channel with no files, and not
	// with those of [DefaultChannel].
	Empty bool
	// Create lets [Store.Promote] start a channel, which is otherwise an [ErrNoChannel].
	Create bool
	// Product tells this game's releases from others signed by the same key. The
	// default is what the store has already, or for a new store a random name.
	Product string
	// Label is free text, such as a version.
	Label string
	// Notes is text that a game can show before it downloads the release, of up to 64 KiB.
	Notes string
	// Rollout, from 1 to 100, is the percentage of players who get the release. The
	// rest keep the one before. The default is all, and is refused during a roll-out.
	Rollout int
	// Upgrade allows the first release in format 2 on a channel that is in format 1,
	// or on a new channel beside one. See [ErrUpgrade].
	Upgrade bool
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

func (o Options) check() error {
	switch {
	case o.Key.Equal(minisign.PrivateKey{}):
		return errors.New("a release needs a key to sign it")
	case patternsOf(o).occurIn([]byte(o.Label + o.Product + o.Notes)):
		return fmt.Errorf("the label, product or notes %w", ErrKeyShipped)
	case o.Rollout < 0 || o.Rollout > 100:
		return fmt.Errorf("a roll-out cannot be to %d%% of players", o.Rollout)
	case len(o.Notes) > manifest.MaxNotes:
		return fmt.Errorf("the notes take %d bytes, and the limit is %d", len(o.Notes), manifest.MaxNotes)
	case !utf8.ValidString(o.Notes) || strings.ContainsRune(o.Notes, 0):
		return errors.New("the notes are not text in UTF-8")
	}
	return nil
}

func (o Options) keys() []minisign.PublicKey { return append(slices.Clone(o.Trust), publicHalf(o.Key)) }

// A Result describes a release that was made or, in a dry run, would be.
type Result struct {
	Release
	// Unchanged means that the channel's latest release, described here, has these
	// files, label, notes and key already. No release was made.
	Unchanged bool `json:"unchanged"`
	// NewStore and NewChannel mean that this is the first release of either.
	NewStore   bool `json:"new_store"`
	NewChannel bool `json:"new_channel"`
	// CopiedFrom is the release of [DefaultChannel] that a new channel started as, or 0.
	CopiedFrom int64 `json:"copied_from,omitempty"`
	// Changes are the differences from the channel's last release, or from the copied one.
	Changes []FileChange `json:"changes"`
	// Downloads has an element for each platform of each recent release, newest
	// first, and then for a new install.
	Downloads []Download `json:"downloads"`
	// Uploaded counts the bytes of objects that the store did not have.
	Uploaded int64    `json:"uploaded"`
	Warnings []string `json:"warnings,omitempty"`
}
