package release

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/gamepak/gamepak/internal/dist/old/manifest"
)

// readHeads reads the latest release of every channel, unverified. It passes
// over files that are no manifest.
func (s *Store) readHeads(ctx context.Context) (heads []*channel, err error) {
	names, err := s.channelNames(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		c, err := s.readChannel(ctx, name, 1, nil)
		if err == nil && c.exists() {
			heads = append(heads, c)
		} else if err != nil && !errors.Is(err, manifest.ErrInvalid) {
			return nil, err
		}
	}
	return heads, nil
}

// findAnchor returns the channel that a new one must agree with in key and
// product: the default channel, or else the first of heads that the keys signed.
// In an empty store it returns nil.
func (s *Store) findAnchor(ctx context.Context, heads []*channel, o Options) (*channel, error) {
	anchor, err := s.readChannel(ctx, DefaultChannel, 1, o.keys())
	if err != nil || anchor.exists() {
		return anchor, err
	}
	for _, head := range heads {
		if anchor, err = s.readChannel(ctx, head.name, 1, o.keys()); !errors.Is(err, ErrUntrusted) {
			return anchor, err
		}
	}
	return nil, err
}

// settleProduct gives the release the product of its channel, or else of the store.
func (d *draft) settleProduct() error {
	known := d.channel
	if !known.exists() && d.anchor != nil {
		known = d.anchor
	}
	current := known.latest().Product
	d.Product = cmp.Or(d.Product, current, strings.ToLower(rand.Text()[:12]))
	if current != "" && d.Product != current && (known == d.channel || !d.Empty) {
		return fmt.Errorf("%s: channel %s is of product %q, and its players would refuse %q",
			d.store.name, known.name, current, d.Product)
	}
	return nil
}

// copyDefault makes a new channel start with the packs of the default one.
func (d *draft) copyDefault() {
	if d.anchor != nil && d.anchor.name == DefaultChannel && !d.Empty {
		d.start = d.anchor
	}
}

// commit puts the signed manifest in the channel's file.
//
// A prune marks every channel before it deletes, so the write to an existing
// channel fails if one has begun. A new channel has no file to mark. It looks at
// its anchor instead, before the write and after it: a prune that begins later
// still finds the new channel, and stops.
func (d *draft) commit(ctx context.Context, signed []byte) error {
	files, path := d.store.files, manifest.ChannelPath(d.Channel)
	if d.anchor == nil {
		return files.Swap(ctx, path, d.channel.version, signed)
	}
	if err := d.store.checkVersion(ctx, d.anchor); err != nil {
		return err
	}
	if err := files.Swap(ctx, path, "", signed); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := d.store.checkVersion(ctx, d.anchor); err != nil {
		return errors.Join(err, files.Delete(ctx, path))
	}
	return nil
}

// checkVersion fails with [ErrConflict] if a channel has changed since it was read.
func (s *Store) checkVersion(ctx context.Context, c *channel) error {
	now, err := s.readChannel(ctx, c.name, 1, nil)
	if err == nil && now.version != c.version {
		return ErrConflict
	}
	return err
}
