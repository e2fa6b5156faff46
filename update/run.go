package update

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	"github.com/gamepak/gamepak/remote"
)

// Run updates dir, which it creates if need be, from the release store at
// baseURL. After a failure or cancellation, another call carries on from what
// this one downloaded.
func Run(ctx context.Context, baseURL, dir string, o Options) (Result, error) {
	client := cmp.Or(o.Client, new(remote.Client))
	h, err := newHost(client, baseURL)
	switch {
	case err != nil:
		return Result{}, err
	case len(o.Keys) == 0:
		return Result{}, errors.New("an update needs a public key to trust")
	case o.Level < 0:
		return Result{}, errors.New("the compression level is negative")
	}
	before := client.Traffic()
	result, err := run(ctx, h, newFolder(dir, o), o)
	after := client.Traffic()
	result.Traffic = remote.Traffic{Requests: after.Requests - before.Requests, Bytes: after.Bytes - before.Bytes}
	return result, err
}

func run(ctx context.Context, h host, f folder, o Options) (Result, error) {
	release, err := fetchRelease(ctx, h, f, o)
	if err != nil {
		return Result{}, err
	}
	if !f.exists(f.dir) {
		// A run that was declined leaves no folder. One with files in it stays.
		defer f.disk.Remove(f.dir) //nolint:errcheck // it is meant to fail unless the folder is empty
	}
	f, lock, err := f.locked(ctx)
	if err != nil {
		return Result{}, err
	}
	defer lock.Close()
	s, err := f.loadState()
	if err != nil {
		return Result{}, err
	}
	if err := s.accept(release, f.dir, o); err != nil {
		return Result{}, err
	}

	u := updater{host: h, folder: f, state: s, release: release, options: o}
	var notes []string
	for fallback := (fallbacks{reread: o.Repair}); ; {
		result, err := u.attempt(ctx, fallback)
		notes = append(notes, result.Notes...)
		next, reason := fallback.after(err)
		if next == fallback || ctx.Err() != nil {
			return Result{Plan: result.Plan, Notes: notes}, err
		}
		fallback, notes = next, append(notes, reason)
	}
}

// fetchRelease returns the latest manifest of the channel that o names or the folder follows.
func fetchRelease(ctx context.Context, h host, f folder, o Options) (*manifest.Manifest, error) {
	s, err := f.loadState()
	if err != nil {
		return nil, err
	}
	channel := cmp.Or(o.Channel, s.Channel, manifest.DefaultChannel)
	// An install with no state has no sequence number that would expose a stale manifest.
	bypassCaches := s.Product == "" && f.hasPacks()
	release, err := h.latest(ctx, channel, o.Keys, bypassCaches)
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return release, err
	case o.Channel == "" && channel != manifest.DefaultChannel:
		return nil, fmt.Errorf("%w; %s follows channel %s, so check the URL or name another channel",
			err, f.dir, channel)
	}
	return nil, fmt.Errorf("%w; check the URL, and that channel %s has been published", err, channel)
}

// An updater brings one locked folder to one release.
type updater struct {
	host    host
	folder  folder
	state   *state
	release *manifest.Manifest
	options Options
}

// attempt goes through the steps of an update once. Each step takes the results
// of those before it, and no pack changes until the last.
func (u updater) attempt(ctx context.Context, fallback fallbacks) (Result, error) {
	local, err := survey(ctx, u.folder, u.state, u.release, fallback.reread)
	if err != nil {
		return Result{}, err
	}
	defer local.close()

	plan, err := u.check(ctx, local, fallback)
	if err != nil {
		return Result{}, err
	}
	result := Result{Plan: plan.summary(u.folder.stagedSizes())}
	if u.options.Confirm != nil {
		if err := u.options.Confirm(result.Plan); err != nil {
			return result, err
		}
	}

	staged, err := u.stage(ctx, local, plan, result.Plan)
	if err != nil {
		return result, err
	}
	defer staged.close()

	stalePatches := local.stalePatches()
	local.close() // Windows does not replace open files
	result.Notes, err = commit(ctx, u.folder, u.state, plan, staged, stalePatches)
	return result, err
}

// fallbacks are the costlier ways of working that failed attempts have called for.
type fallbacks struct {
	reread   bool // trust no cached listing
	noDeltas bool
	noRanges bool
}

// after returns the fallbacks with which to try again after err, and a note for
// the user. If none would help, they are unchanged. Each is turned on only once,
// so the attempts come to an end.
func (f fallbacks) after(err error) (next fallbacks, reason string) {
	_, inDelta := errors.AsType[deltaError](err)
	switch {
	case errors.Is(err, gamepak.ErrDamaged) && !f.reread:
		f.reread, reason = true, fmt.Sprintf("all packs were checked again, since one is damaged: %v", err)
	case errors.Is(err, remote.ErrNoRanges) && !f.noRanges:
		f.noRanges, reason = true, "the host ignores Range requests, so packs were downloaded whole"
	case inDelta && !f.noDeltas && isBadObject(err):
		f.noDeltas, reason = true, fmt.Sprintf("a delta could not be used: %v", err)
	}
	return f, reason
}

// deltaError marks a failure that an attempt without deltas would avoid.
type deltaError struct{ error }

func (e deltaError) Unwrap() error { return e.error }
