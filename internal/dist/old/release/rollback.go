package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gamepak/gamepak/internal/dist/old/manifest"
)

// ErrRolledBack means that a rollback named no release, and the latest one is
// itself a rollback. The one before it is the one that was withdrawn.
var ErrRolledBack = errors.New("already rolled back")

// Rollback releases an earlier release of o.Channel again, under a new sequence
// number. Sequence 0 stands for the last one whose packs differ from the latest's.
func (s *Store) Rollback(ctx context.Context, sequence int64, o Options) (Result, error) {
	d, err := s.newDraft(ctx, o)
	if err != nil {
		return Result{}, err
	}
	defer d.close()
	d.start, err = s.readChannel(ctx, d.Channel, wholeHistory, d.keys())
	switch {
	case err != nil:
		return Result{}, err
	case !d.start.exists():
		return Result{}, s.noRelease(d.Channel)
	case d.start.version != d.channel.version:
		return Result{}, ErrConflict
	}
	m, err := d.start.rollbackTarget(sequence)
	if err != nil {
		return Result{}, err
	}
	next := plan{rollback: m.Sequence}
	for _, p := range m.Packs {
		next.versions = append(next.versions, &version{Pack: p})
	}
	d.Label = cmp.Or(d.Label, m.Label)
	return d.release(ctx, next)
}

func (c *channel) rollbackTarget(sequence int64) (*manifest.Manifest, error) {
	latest, oldest := c.latest(), c.history[len(c.history)-1]
	i := slices.IndexFunc(c.history, func(m *manifest.Manifest) bool {
		return m.Sequence == sequence || sequence == 0 && !slices.Equal(m.Packs, latest.Packs)
	})
	if sequence == 0 {
		if to := cmp.Or(latest.Rollback, repeated(latest, c.history[max(i, 0):])); to > 0 {
			return nil, fmt.Errorf("channel %s is %w: release %d has the packs of release %d",
				c.name, ErrRolledBack, latest.Sequence, to)
		}
	}
	switch {
	case i > 0:
		return c.history[i], nil
	case i == 0 || sequence == 0:
		return nil, fmt.Errorf("channel %s is at release %d; a rollback takes an earlier one that has not been pruned",
			c.name, latest.Sequence)
	}
	return nil, fmt.Errorf("cannot go back to release %d: channel %s is at %d, and the oldest that it has is %d",
		sequence, c.name, latest.Sequence, oldest.Sequence)
}

// repeated finds a rollback that was made by publishing the old packs again. It
// returns the release before history's first that has the content of latest, or 0.
func repeated(latest *manifest.Manifest, history []*manifest.Manifest) int64 {
	sameContent := func(m *manifest.Manifest) bool {
		return slices.EqualFunc(m.Packs, latest.Packs, func(a, b manifest.Pack) bool {
			return a.Name == b.Name && a.ID == b.ID
		})
	}
	if i := slices.IndexFunc(history, sameContent); i > 0 {
		return history[i].Sequence
	}
	return 0
}
