package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"aead.dev/minisign"

	"github.com/gamepak/gamepak/internal/dist/old/manifest"
)

// A draft is a release in the making. Its new objects wait in a scratch folder,
// so that nothing reaches the store until the whole release is known to be good.
type draft struct {
	Options
	*objects
	channel *channel
	// anchor is set for a new channel in a store that has others. See [Store.findAnchor].
	anchor *channel
	// start is what the release changes: the channel, or the one that a new channel copies.
	start *channel
	// bases are the releases that get deltas: the channel's recent ones, and
	// the default channel's, to which this one may be promoted.
	bases    []*manifest.Manifest
	now      int64 // for [manifest.Manifest.Changed]
	warnings []string
}

// A plan is what the rules of publishing, promoting or rolling back have chosen to release.
type plan struct {
	versions []*version
	promoted map[string]int64 // when each pack that comes from another channel was published there
	rollback int64            // the release gone back to
}

func (s *Store) newDraft(ctx context.Context, o Options) (_ *draft, err error) {
	if o.Key.Equal(minisign.PrivateKey{}) {
		return nil, errors.New("a release needs a key to sign it")
	}
	if patternsOf(o).occurIn([]byte(o.Label + o.Product)) {
		return nil, fmt.Errorf("the label or product %w", ErrKeyShipped)
	}
	o.Channel, o.History = cmp.Or(o.Channel, DefaultChannel), max(0, cmp.Or(o.History, 5))
	d := &draft{Options: o, objects: &objects{store: s, pending: map[manifest.Ref]string{}}}
	if err := d.readStore(ctx); err != nil {
		return nil, err
	}
	if err := d.settleProduct(); err != nil {
		return nil, err
	}
	reclaimScratch()
	d.scratch, err = newScratchDir()
	return d, err
}

// readStore reads the channels that the draft builds on.
func (d *draft) readStore(ctx context.Context) (err error) {
	s := d.store
	if d.channel, err = s.readChannel(ctx, d.Channel, max(1, d.History), d.keys()); err != nil {
		return err
	}
	heads, err := s.readHeads(ctx)
	if err != nil {
		return err
	}
	d.start, d.now = d.channel, nextChangeTime(heads)
	if !d.channel.exists() {
		if d.anchor, err = s.findAnchor(ctx, heads, d.Options); err != nil {
			return err
		}
	}
	if cmp.Or(d.anchor, d.channel).beingPruned() && !d.DryRun {
		return fmt.Errorf("%s is being pruned (if that was interrupted, prune it again): %w", s.name, ErrConflict)
	}
	if d.History > 0 {
		d.bases = d.channel.history
	}
	if d.History > 0 && d.Channel != DefaultChannel {
		// Promotion builds what this misses, as when the channels' keys differ.
		if main, err := s.readChannel(ctx, DefaultChannel, d.History, d.keys()); err == nil {
			d.bases = slices.Concat(d.bases, main.history)
		}
	}
	return nil
}

func (o Options) keys() []minisign.PublicKey { return append(slices.Clone(o.Trust), publicHalf(o.Key)) }

// release makes the plan the channel's next release, unless it is the latest already.
func (d *draft) release(ctx context.Context, p plan) (Result, error) {
	m, needed, err := d.newManifest(ctx, p)
	if err != nil {
		return Result{}, err
	}
	result := Result{
		Changes: d.listChanges(m), Warnings: d.warnings, Unchanged: d.isLatest(m),
		NewChannel: !d.channel.exists(), NewStore: !d.channel.exists() && d.anchor == nil,
	}
	if result.NewChannel {
		result.CopiedFrom = d.start.latest().Sequence
	}
	if result.Unchanged {
		// Storing it again mends lost objects, and finishes a run that was cut short.
		result.Release = describe(d.channel.latest())
		result.Downloads = d.forecast(p.versions, int64(len(d.channel.signed)))
		result.Uploaded, err = d.save(ctx, d.channel.signed, needed)
		return result, err
	}
	if d.channel.exists() {
		// Only now is the last manifest archived, so that one which lost a race never is.
		if m.Previous, err = d.addBytes(d.channel.body()); err != nil {
			return Result{}, err
		}
		needed = append(needed, m.Previous)
	}
	signed, err := manifest.Sign(m, d.Key)
	if err != nil {
		return Result{}, err
	}
	result.Release, result.Downloads = describe(m), d.forecast(p.versions, int64(len(signed)))
	if first := result.Downloads[0]; d.MaxDownload > 0 && first.From > 0 && first.Bytes > d.MaxDownload {
		return result, fmt.Errorf("%w: a player on release %d would download %d bytes, and the budget is %d",
			ErrBudget, first.From, first.Bytes, d.MaxDownload)
	}
	if result.Uploaded, err = d.save(ctx, signed, needed); err != nil {
		return Result{}, err
	}
	return result, nil
}

// newManifest returns the plan's manifest, and the objects that its packs need.
func (d *draft) newManifest(ctx context.Context, p plan) (m *manifest.Manifest, needed []manifest.Ref, err error) {
	latest := d.channel.latest()
	m = &manifest.Manifest{
		Format: manifest.Version, Product: d.Product, Channel: d.Channel, Sequence: latest.Sequence + 1,
		Time: time.Now().UTC().Truncate(time.Second), Label: d.Label, Packs: []manifest.Pack{}, Rollback: p.rollback,
	}
	slices.SortFunc(p.versions, func(a, b *version) int { return strings.Compare(a.Name, b.Name) })
	for _, v := range p.versions {
		if err := d.complete(ctx, v); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", v.Name, err)
		}
		m.Packs = append(m.Packs, v.Pack)
		needed = append(append(needed, v.record.Objects()...), v.Record)
	}
	if slices.Equal(m.Packs, latest.Packs) { // a new label or key leaves a rollback one
		m.Rollback = cmp.Or(m.Rollback, latest.Rollback)
	}
	m.Dropped = d.dropped(m)
	return m, needed, d.recordChanges(ctx, m, p.promoted)
}

// isLatest reports whether m would bring no other pack, label or key than the channel has.
func (d *draft) isLatest(m *manifest.Manifest) bool {
	latest, err := manifest.Verify(d.channel.signed, d.Channel, []minisign.PublicKey{publicHalf(d.Key)})
	return err == nil && slices.Equal(m.Packs, latest.Packs) && (m.Label == "" || m.Label == latest.Label)
}

// save uploads the needed objects that the store lacks, and then the manifest.
// It returns the size of those objects.
func (d *draft) save(ctx context.Context, signed []byte, needed []manifest.Ref) (size int64, err error) {
	missing, err := d.missing(ctx, needed)
	if err != nil {
		// A prune that began meanwhile explains a missing object.
		return 0, cmp.Or(d.store.checkVersion(ctx, cmp.Or(d.anchor, d.channel)), err)
	}
	for _, ref := range missing {
		size += ref.Size
	}
	if d.DryRun {
		return size, nil
	}
	d.store.reclaim()
	if err := d.upload(ctx, missing, size, d.Progress); err != nil {
		return 0, err
	}
	return size, d.commit(ctx, signed)
}

// maxDropped keeps the manifest, which every player fetches at every start, small.
const maxDropped = 64

// dropped lists the recent versions of the packs that next no longer has.
func (d *draft) dropped(next *manifest.Manifest) (dropped []manifest.Pack) {
	var known []manifest.Pack
	for _, m := range d.start.history {
		known = append(known, m.Packs...)
	}
	for _, p := range append(known, d.start.latest().Dropped...) {
		p.Record = manifest.Ref{}
		if _, kept := next.Pack(p.Name); !kept && !slices.Contains(dropped, p) && len(dropped) < maxDropped {
			dropped = append(dropped, p)
		}
	}
	return dropped
}

// forecast says what the release costs, to the byte where deltas serve.
func (d *draft) forecast(versions []*version, manifestSize int64) (downloads []Download) {
	for _, from := range append(slices.Clone(d.channel.history), new(manifest.Manifest)) {
		download := Download{From: from.Sequence, Label: from.Label, Bytes: manifestSize}
		for _, v := range versions {
			old, _ := from.Pack(v.Name)
			if old.Record != v.Record {
				download.Bytes += v.Record.Size
			}
			if old.ID == v.ID {
				continue
			}
			if delta, ok := v.record.Delta(old.ID); ok {
				download.Bytes += delta.Size()
			} else if download.Bytes += v.record.FullSize(); from.Sequence > 0 {
				download.Bytes += v.record.Index.Size
				download.AtMost = true
			}
		}
		downloads = append(downloads, download)
	}
	return downloads
}
