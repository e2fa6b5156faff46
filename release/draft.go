package release

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"aead.dev/minisign"

	"github.com/gamepak/gamepak/internal/dist/manifest"
)

// A draft is a release in the making. Its new objects wait in a scratch folder,
// so that nothing reaches the store until the whole release is known to be good.
type draft struct {
	Options
	*objects
	channel *channel
	// bases are the releases that get deltas: the channel's recent ones, and
	// the default channel's, to which this one may be promoted.
	bases    []*manifest.Manifest
	warnings []string
}

func (s *Store) newDraft(ctx context.Context, o Options) (_ *draft, err error) {
	if o.Key.Equal(minisign.PrivateKey{}) {
		return nil, errors.New("a release needs a key to sign it")
	}
	o.Channel, o.History = cmp.Or(o.Channel, DefaultChannel), max(0, cmp.Or(o.History, 5))
	d := &draft{Options: o}
	if d.channel, err = s.readChannel(ctx, o.Channel, max(1, o.History), d.keys()); err != nil {
		return nil, err
	}
	if d.channel.beingPruned() && !o.DryRun {
		return nil, fmt.Errorf("%s is being pruned (if that was interrupted, prune it again): %w", s.name, ErrConflict)
	}
	if o.History > 0 {
		d.bases = d.channel.history
	}
	if o.History > 0 && o.Channel != DefaultChannel {
		// Promotion builds what this misses, as when the channels' keys differ.
		if main, err := s.readChannel(ctx, DefaultChannel, o.History, d.keys()); err == nil {
			d.bases = slices.Concat(d.bases, main.history)
		}
	}
	if err := d.settleProduct(ctx, s); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "gamepak-release-")
	d.objects = &objects{store: s, scratch: scratch, pending: map[manifest.Ref]string{}}
	return d, err
}

func (d *draft) keys() []minisign.PublicKey {
	return append(slices.Clone(d.Trust), publicHalf(d.Key))
}

// latest is the channel's current manifest, or an empty one.
func (d *draft) latest() *manifest.Manifest {
	if len(d.channel.history) == 0 {
		return new(manifest.Manifest)
	}
	return d.channel.history[0]
}

func (d *draft) settleProduct(ctx context.Context, s *Store) error {
	if current := d.latest().Product; current != "" {
		if d.Product = cmp.Or(d.Product, current); d.Product != current {
			return fmt.Errorf("%s: channel %s is of product %q, and its players would refuse %q", s.name, d.Channel, current, d.Product)
		}
	}
	if d.Product != "" {
		return nil
	}
	names, err := s.channelNames(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		other, err := s.readChannel(ctx, name, 1, nil)
		if err != nil {
			return err
		}
		if len(other.history) > 0 {
			d.Product = other.history[0].Product
			return nil
		}
	}
	d.Product = strings.ToLower(rand.Text()[:12])
	return nil
}

// release makes the given packs the channel's next release.
func (d *draft) release(ctx context.Context, versions []*version) (Result, error) {
	m := &manifest.Manifest{
		Format: manifest.Version, Product: d.Product, Channel: d.Channel, Sequence: d.latest().Sequence + 1,
		Time: time.Now().UTC().Truncate(time.Second), Label: d.Label, Packs: []manifest.Pack{},
	}
	slices.SortFunc(versions, func(a, b *version) int { return strings.Compare(a.Name, b.Name) })
	var needed []manifest.Ref
	for _, v := range versions {
		if err := d.complete(ctx, v); err != nil {
			return Result{}, fmt.Errorf("%s: %w", v.Name, err)
		}
		m.Packs = append(m.Packs, v.Pack)
		needed = append(append(needed, v.record.Objects()...), v.Record)
	}
	m.Dropped = d.dropped(m)
	if slices.Equal(m.Packs, d.latest().Packs) && len(d.Trust) == 0 {
		d.warnings = append(d.warnings, fmt.Sprintf("the packs are the same as in release %d", d.latest().Sequence))
	}
	if len(d.channel.history) > 0 {
		// Only now is the last manifest archived, so that one which lost a race never is.
		previous, err := d.addBytes(d.channel.body())
		if err != nil {
			return Result{}, err
		}
		m.Previous, needed = previous, append(needed, previous)
	}
	signed, err := manifest.Sign(m, d.Key)
	if err != nil {
		return Result{}, err
	}
	result := Result{Release: describe(m), Downloads: d.forecast(versions, int64(len(signed))), Warnings: d.warnings}
	if first := result.Downloads[0]; d.MaxDownload > 0 && first.From > 0 && first.Bytes > d.MaxDownload {
		return result, fmt.Errorf("%w: a player on release %d would download %d bytes, and the budget is %d",
			ErrBudget, first.From, first.Bytes, d.MaxDownload)
	}
	missing, err := d.missing(ctx, needed)
	if err != nil {
		return Result{}, err
	}
	for _, ref := range missing {
		result.Uploaded += ref.Size
	}
	if d.DryRun {
		return result, nil
	}
	if err := d.upload(ctx, missing, result.Uploaded, d.Progress); err != nil {
		return Result{}, err
	}
	if err := d.store.files.Swap(ctx, manifest.ChannelPath(d.Channel), d.channel.version, signed); err != nil {
		return Result{}, err
	}
	return result, nil
}

// maxDropped keeps the manifest, which every player fetches at every start, small.
const maxDropped = 64

// dropped lists the recent versions of the packs that next no longer has.
func (d *draft) dropped(next *manifest.Manifest) (dropped []manifest.Pack) {
	var known []manifest.Pack
	for _, m := range d.channel.history {
		known = append(known, m.Packs...)
	}
	for _, p := range append(known, d.latest().Dropped...) {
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
			if old.ID == v.ID {
				continue
			}
			download.Bytes += v.Record.Size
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
