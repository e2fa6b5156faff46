package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gamepak/gamepak/internal/dist/manifest"
)

// ErrRollout means that a roll-out is under way, and a release would narrow it or does not say who is to get it.
var ErrRollout = errors.New("a roll-out is under way")

// Rollout widens the roll-out of o.Channel to a percentage of its players. At 100 it is finished.
func (s *Store) Rollout(ctx context.Context, percent int, o Options) (Result, error) {
	if o.Rollout = percent; percent == 0 {
		return Result{}, errors.New("a roll-out cannot be to no players; to end it, roll back")
	}
	return s.releaseAgain(ctx, o, nil)
}

// releaseAgain releases the channel's latest files with other settings.
func (s *Store) releaseAgain(
	ctx context.Context, o Options, handover func(product string) manifest.Handover,
) (Result, error) {
	d, err := s.newDraft(ctx, o)
	if err != nil {
		return Result{}, err
	}
	defer d.close()
	if !d.channel.exists() {
		return Result{}, s.noRelease(d.channel.name)
	}
	latest, next := d.channel.latest(), choice{trees: cloneTrees(d.startTrees())}
	d.options.Label, d.options.Notes = cmp.Or(o.Label, latest.Label), cmp.Or(o.Notes, latest.Notes)
	if handover != nil {
		next.handover = new(handover(latest.Product))
	}
	return d.release(ctx, next)
}

// nextRollout returns who is not to get the release, or nil if all players do.
func (d *draft) nextRollout(sameContent, isRollback bool) (*manifest.Rollout, error) {
	latest, percent := d.channel.latest(), d.options.Rollout
	switch current := latest.Rollout; {
	case percent == 100 || percent == 0 && (current == nil || isRollback):
		return nil, nil
	case current != nil && percent == 0 && sameContent:
		return current, nil
	case current != nil && percent < current.Percent:
		return nil, fmt.Errorf("%w: %d%% of the players on %s have release %d",
			ErrRollout, current.Percent, latest.Channel, latest.Sequence)
	case current != nil:
		return &manifest.Rollout{Percent: percent, Before: current.Before}, nil
	case latest.Format < manifest.Version:
		return nil, fmt.Errorf("a roll-out needs an earlier release in format %d on channel %s, for the other players",
			manifest.Version, d.channel.name)
	case sameContent:
		return nil, fmt.Errorf("all players on %s have these files; there is nothing to roll out", latest.Channel)
	}
	before := &manifest.Manifest{
		Format: latest.Format, Product: latest.Product, Channel: latest.Channel, Sequence: latest.Sequence,
		Time: latest.Time, Label: latest.Label, Notes: latest.Notes, Trees: latest.Trees,
	}
	return &manifest.Rollout{Percent: percent, Before: before}, nil
}
