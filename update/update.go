// Package update brings a folder of packs up to a channel's latest signed
// release, from any static host. Package release makes those releases.
//
// Call [Run] before the game opens its packs, and [Installed] to learn, with no
// network, whether the folder holds one whole release.
//
// What Run leaves is plain packs and pairs that the engines read. Its own
// records, and downloads that a later run can resume, lie in the folder .gamepak
// beside them. Everything is fetched and verified before the first pack changes,
// and at every moment each pack is wholly old or wholly new.
package update

// An update has four steps, each of which takes the results of those before it:
//
//	survey   reads the local packs                       survey.go
//	check    fetches metadata, and plans                 check.go, planner.go, origin.go
//	stage    downloads, and builds the new packs         stage.go, download.go, unpack.go, build.go
//	commit   installs them, with no network              commit.go, install.go
//
// The first two write nothing. run.go calls them in turn.

import (
	"errors"
	"fmt"
	"time"

	"aead.dev/minisign"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	"github.com/gamepak/gamepak/remote"
)

// The failures that errors.Is tells apart. None leaves a pack broken.
var (
	// ErrUntrusted means that no trusted key signed the manifest for this
	// product and channel.
	ErrUntrusted = manifest.ErrSignature
	// ErrOutdated means that the host offers an older release than this folder has seen.
	ErrOutdated = errors.New("the host offers an older release than was seen before")
	// ErrCorrupt means that the host keeps sending other bytes than were signed.
	ErrCorrupt = manifest.ErrMismatch
	// ErrNotAsPublished means that the host sends a web page, a Git LFS pointer or
	// a copy that was converted as text, in the place of a release's file.
	ErrNotAsPublished = manifest.ErrNotAsPublished
	// ErrNoSpace means that the disk lacks [Plan.DiskNeeded]. Nothing large was downloaded.
	ErrNoSpace = errors.New("not enough free disk space")
	// ErrBusy means that another updater or writer has the folder.
	ErrBusy = disk.ErrLocked
	// ErrInUse means that Windows will not replace a pack while it is open. The
	// work is kept, and the next run finishes it.
	ErrInUse = disk.ErrInUse
)

// Options are the settings of [Run].
type Options struct {
	// Keys are the public keys to trust. One is required; ship the next one too,
	// ahead of a rotation. See [ParseKey].
	Keys []minisign.PublicKey
	// Channel is the channel to follow from now on. The default is the one that
	// the folder follows already, or else "stable".
	Channel string
	// Product, if set, must be the release's. Either way a folder accepts only
	// the product that it was first updated to.
	Product string

	// BaseDir is a read-only folder of installed packs. One of them is used, and
	// patched from the writable folder, until that has a pack of the same name.
	BaseDir string
	// Repair reads every pack again, even one that has not changed since it was
	// verified. At a folder's first update it also replaces packs of a later release.
	Repair bool
	// Level is the compression level for new content; see [gamepak.WriteOptions].
	// A format with fewer levels uses its highest.
	Level int

	// Confirm sees the plan before anything large is downloaded, and can stop the
	// run by returning an error. It is called again if the plan has to change.
	Confirm func(Plan) error
	// Progress reports the stages "check", "download", "unpack" and "pack".
	Progress func(gamepak.Progress)

	Client *remote.Client // nil for the defaults
	Disk   disk.FS        // nil for the operating system
	Limits gamepak.Limits
}

// ParseKey reads a minisign public key: its file's contents, or the base64 line alone.
func ParseKey(text []byte) (key minisign.PublicKey, err error) {
	line, err := manifest.KeyLine(text)
	if err != nil {
		return key, fmt.Errorf("not a minisign public key: %w", err)
	}
	if key.UnmarshalText(line) != nil {
		return key, errors.New("not a minisign public key; it is the .pub file, not the secret .key")
	}
	return key, nil
}

// A Release says which release is meant.
type Release struct {
	Product  string    `json:"product"`
	Channel  string    `json:"channel"`
	Sequence int64     `json:"sequence"`
	Label    string    `json:"label,omitempty"`
	Time     time.Time `json:"time"`
	Packs    []string  `json:"packs"`
}

func describe(m *manifest.Manifest) Release {
	r := Release{m.Product, m.Channel, m.Sequence, m.Label, m.Time, []string{}}
	for _, p := range m.Packs {
		r.Packs = append(r.Packs, p.Name)
	}
	return r
}

// A Plan is what an update is about to do.
type Plan struct {
	Release Release `json:"release"`
	// Changes is empty if the folder holds the release already.
	Changes []Change `json:"changes"`
	// Download counts the bytes still to be fetched.
	Download int64 `json:"download"`
	// DiskNeeded estimates the free space that the update takes at its peak.
	DiskNeeded int64 `json:"disk_needed"`
}

// A Change is what happens to one pack.
type Change struct {
	Pack     string `json:"pack"`
	Method   Method `json:"method"`
	Download int64  `json:"download"`
	// Damaged means that the pack on the disk failed its checks.
	Damaged bool `json:"damaged,omitempty"`
	// Kept means that the pack on the disk is from no known release, and is first
	// copied to NAME.kept.
	Kept bool `json:"kept,omitempty"`
}

// A Method is how a pack gets to its new state.
type Method string

// The methods, from the cheapest.
const (
	Remove Method = "remove" // the release has dropped it
	Local  Method = "local"  // all that it needs is on the disk
	Delta  Method = "delta"  // the publisher prepared the difference
	Ranges Method = "ranges" // the files that it lacks are cut out of the published pack
	Blocks Method = "blocks" // the parts of the published pack that a damaged copy lacks
	Whole  Method = "whole"  // the published pack is downloaded
)

// A Result is the plan that was carried out, and what it cost in the end.
type Result struct {
	Plan
	Traffic remote.Traffic `json:"traffic"`
	// Notes say why an update cost more than it should have, and which files were set aside.
	Notes []string `json:"notes,omitempty"`
}
