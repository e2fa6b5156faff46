package release

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	"github.com/gamepak/gamepak/internal/tree/names"
)

// A release that is probably a mistake is refused with one of these, for each
// pack that [Options.Confirm] does not name.
var (
	// ErrDrop means that a promotion would take a pack away from players.
	ErrDrop = errors.New("would be deleted from every player")
	// ErrRevert means that a promotion would undo a hotfix, a rollback or a drop.
	ErrRevert = errors.New("would lose a later change")
	// ErrShrink means that a pack would be empty, or less than half of what it was.
	ErrShrink = errors.New("would lose most of its content")
	// ErrOtherFormat means that the channel has a pack of the same name in another format.
	ErrOtherFormat = errors.New("would be installed in two formats")
)

// Confirm names the packs for which a change that looks like a mistake is meant.
type Confirm struct {
	// Drop answers [ErrDrop]: the promotion removes these. To remove a pack
	// when publishing, use [Change.Drop].
	Drop []string
	// Revert answers [ErrRevert]: the promotion takes these although they are older.
	Revert []string
	// Keep answers [ErrDrop], [ErrRevert] and [ErrOtherFormat]: these stay as the channel has them.
	Keep []string
	// Shrink answers [ErrShrink].
	Shrink []string
}

// check refuses a name that none of the channels knows, and one that is both kept and changed.
func (c Confirm) check(channels ...*channel) error {
	for _, name := range slices.Concat(c.Drop, c.Revert, c.Keep, c.Shrink) {
		if !slices.ContainsFunc(channels, func(c *channel) bool { return c.knows(name) }) {
			return fmt.Errorf("%s: channel %s has no such pack", name, channels[0].name)
		}
		if slices.Contains(c.Keep, name) && slices.Contains(slices.Concat(c.Drop, c.Revert), name) {
			return fmt.Errorf("%s cannot be both kept and changed", name)
		}
	}
	return nil
}

// knows reports whether the channel has a pack of that name, or had one recently.
func (c *channel) knows(name string) bool {
	m := c.latest()
	return slices.ContainsFunc(slices.Concat(m.Packs, m.Dropped), func(p manifest.Pack) bool { return p.Name == name })
}

// checkVersions applies the rules that publishing and promoting share to the packs of the next release.
func (d *draft) checkVersions(ctx context.Context, next []*version) error {
	var refusals []error
	for _, v := range next {
		if old, had := d.start.latest().Pack(v.Name); !had {
			refusals = append(refusals, d.checkFormat(v.Name, next))
		} else if old.ID != v.ID && !slices.Contains(d.Confirm.Shrink, v.Name) {
			refusals = append(refusals, d.checkShrink(ctx, &version{Pack: old}, v))
		}
	}
	return errors.Join(refusals...)
}

// checkFormat refuses a new pack beside an old one that differs only in its extension.
func (d *draft) checkFormat(name string, next []*version) error {
	stem := func(name string) string { return names.Fold(strings.TrimSuffix(name, path.Ext(name))) }
	for _, v := range next {
		_, old := d.start.latest().Pack(v.Name)
		twoFormats := stem(v.Name) == stem(name) && path.Ext(v.Name) != path.Ext(name)
		if old && twoFormats && !slices.Contains(d.Confirm.Keep, v.Name) {
			return fmt.Errorf("%s %w: channel %s has %s", name, ErrOtherFormat, d.start.name, v.Name)
		}
	}
	return nil
}

// A volume is how much a pack holds, decoded.
type volume struct{ files, bytes int64 }

func (v volume) String() string {
	return humanize.Bytes(uint64(v.bytes)) + " in " + english.Plural(int(v.files), "file", "")
}

// Below these, halving a pack is an ordinary edit.
const (
	manyFiles = 20
	manyBytes = 1_000_000
)

func (v volume) isMuchLessThan(old volume) bool {
	return v.bytes == 0 && old.bytes > 0 ||
		old.files >= manyFiles && 2*v.files < old.files ||
		old.bytes >= manyBytes && 2*v.bytes < old.bytes
}

func (d *draft) checkShrink(ctx context.Context, old, next *version) error {
	after, err := d.measure(ctx, next)
	if err != nil {
		return fmt.Errorf("%s: %w", next.Name, err)
	}
	before, err := d.measure(ctx, old)
	if isLost(err) {
		return nil // publishing is how a store that lost a pack is mended
	} else if err == nil && after.isMuchLessThan(before) {
		return fmt.Errorf("%s %w: %s would replace %s", next.Name, ErrShrink, after, before)
	}
	return err
}
