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

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"aead.dev/minisign"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/manifest"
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

// A Result is the plan that was carried out, and what it cost in the end.
type Result struct {
	Plan
	Traffic remote.Traffic `json:"traffic"`
	// Notes say why an update cost more than it should have, and which files were set aside.
	Notes []string `json:"notes,omitempty"`
}

// An updater is one run.
type updater struct {
	*folder
	host      host
	mayGoBack bool
	release   *manifest.Manifest
	state     *state
	notes     []string

	// What earlier attempts have ruled out.
	noDeltas, noRanges bool
}

// Run updates dir, which it creates if need be, from the release store at
// baseURL. After a failure or cancellation, another call carries on from what
// this one downloaded.
func Run(ctx context.Context, baseURL, dir string, o Options) (Result, error) {
	o.Client = cmp.Or(o.Client, new(remote.Client))
	u, before := &updater{folder: newFolder(dir, o), mayGoBack: o.Repair}, o.Client.Traffic()
	plan, err := u.run(ctx, baseURL)
	after := o.Client.Traffic()
	return Result{plan, remote.Traffic{Requests: after.Requests - before.Requests, Bytes: after.Bytes - before.Bytes}, u.notes}, err
}

func (u *updater) run(ctx context.Context, baseURL string) (Plan, error) {
	if err := u.fetchManifest(ctx, baseURL); err != nil {
		return Plan{}, err
	}
	if u.size(u.dir) < 0 {
		// A run that was declined leaves no folder. One with files in it stays.
		defer u.Disk.Remove(u.dir) //nolint:errcheck // that is how it stays
	}
	held, err := u.lock(ctx)
	if err != nil {
		return Plan{}, err
	}
	defer held.Close()
	u.Disk = held
	if err := u.admit(); err != nil {
		return Plan{}, err
	}
	for {
		plan, err := u.attempt(ctx)
		if err == nil || ctx.Err() != nil || !u.changeCourse(err) {
			return plan, err
		}
	}
}

func (u *updater) fetchManifest(ctx context.Context, baseURL string) (err error) {
	if u.host, err = newHost(u.Client, baseURL); err != nil {
		return err
	}
	switch {
	case len(u.Keys) == 0:
		return errors.New("an update needs a public key to trust")
	case u.Level < 0:
		return errors.New("the compression level is negative")
	}
	s, err := u.loadState()
	if err != nil {
		return err
	}
	channel := cmp.Or(u.Channel, s.Channel, manifest.DefaultChannel)
	// With no sequence number to go by, only a fresh manifest keeps an install from going back.
	u.release, err = u.host.latest(ctx, channel, u.Keys, s.Product == "" && u.hasPacks())
	switch {
	case errors.Is(err, fs.ErrNotExist) && u.Channel == "" && channel != manifest.DefaultChannel:
		return fmt.Errorf("%w; %s follows channel %s, so check the URL or name another channel", err, u.dir, channel)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%w; check the URL, and that channel %s has been published", err, channel)
	}
	return err
}

// lock waits only as long as a short write by someone else takes.
func (u *updater) lock(ctx context.Context) (*disk.Held, error) {
	if err := disk.MkdirAll(u.Disk, u.dir); err != nil {
		return nil, err
	}
	patience, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	held, err := disk.Hold(patience, u.Disk, u.dir)
	if errors.Is(err, disk.ErrLocked) && ctx.Err() == nil {
		return nil, fmt.Errorf("%s: %w; wait for that update to finish", u.dir, ErrBusy)
	}
	return held, err
}

var errProduct = fmt.Errorf("%w for this product", ErrUntrusted)

// admit holds the release against what the folder has seen.
func (u *updater) admit() (err error) {
	if u.state, err = u.loadState(); err != nil {
		return err
	}
	m := u.release
	for _, want := range []string{u.Product, u.state.Product} {
		if want != "" && want != m.Product {
			return fmt.Errorf("%s holds or wants product %q, but the release is of %q; check the URL: %w", u.dir, want, m.Product, errProduct)
		}
	}
	if u.state.Product == "" {
		u.state.Product, u.state.Seen = m.Product, map[string]int64{}
	}
	if seen := u.state.Seen[m.Channel]; m.Sequence < seen {
		return fmt.Errorf("%w: %s %d after %d; a cache may be stale, so try again later", ErrOutdated, m.Channel, m.Sequence, seen)
	}
	if u.Channel == "" && cmp.Or(u.state.Channel, m.Channel) != m.Channel {
		return fmt.Errorf("%s: %w; its channel has just been changed, so try again", u.dir, ErrBusy)
	}
	u.state.Seen[m.Channel], u.state.Channel = m.Sequence, m.Channel
	return nil
}

// deltaError marks a failure that doing without deltas would avoid.
type deltaError struct{ error }

func (e deltaError) Unwrap() error { return e.error }

// changeCourse reports whether err rules out something that the last attempt
// relied on. Each thing is ruled out once, so the attempts come to an end.
func (u *updater) changeCourse(err error) bool {
	_, ofDelta := errors.AsType[deltaError](err)
	switch {
	case errors.Is(err, gamepak.ErrDamaged) && !u.Repair:
		u.Repair = true
		u.notes = append(u.notes, fmt.Sprintf("all packs were checked again, since one is damaged: %v", err))
	case errors.Is(err, remote.ErrNoRanges) && !u.noRanges:
		u.noRanges = true
		u.notes = append(u.notes, "the host ignores Range requests, so packs were downloaded whole")
	case ofDelta && !u.noDeltas && isBadObject(err):
		u.noDeltas = true
		u.notes = append(u.notes, fmt.Sprintf("a delta could not be used: %v", err))
	default:
		return false
	}
	return true
}

// isBadObject tells an object that is gone or wrong from a host that is down.
// A bucket that may not be listed answers 403 for what it lacks.
func isBadObject(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, ErrCorrupt) ||
		errors.Is(err, manifest.ErrInvalid) || errors.Is(err, remote.ErrResponse) ||
		errors.Is(err, ErrNotAsPublished)
}

// attempt surveys the folder, plans, stages everything, and only then commits.
func (u *updater) attempt(ctx context.Context) (Plan, error) {
	w := &work{updater: u}
	defer w.close()
	if err := w.survey(ctx); err != nil {
		return Plan{}, err
	}
	plan, err := w.plan(ctx)
	if err == nil && u.Confirm != nil {
		err = u.Confirm(plan)
	}
	if err == nil {
		err = w.stage(ctx, plan)
	}
	if err == nil {
		err = w.commit(ctx)
	}
	return plan, err
}
