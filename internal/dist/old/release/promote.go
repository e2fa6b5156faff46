package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// Promote makes the latest release of the channel from the next one of
// o.Channel. It copies no pack, and builds only the deltas that are missing.
//
// Unless [Options.Confirm] names the pack, it refuses to drop one, and to replace
// one that o.Channel changed after from did.
func (s *Store) Promote(ctx context.Context, from string, o Options) (Result, error) {
	if from == cmp.Or(o.Channel, DefaultChannel) {
		return Result{}, fmt.Errorf("cannot promote channel %s to itself", from)
	}
	d, err := s.newDraft(ctx, o)
	if err != nil {
		return Result{}, err
	}
	defer d.close()
	source, err := s.readChannel(ctx, from, 1, d.keys())
	switch {
	case err != nil:
		return Result{}, err
	case !source.exists():
		return Result{}, s.noRelease(from)
	case source.latest().Product != d.Product:
		return Result{}, fmt.Errorf("channel %s is of product %q, not %q", from, source.latest().Product, d.Product)
	}
	next, err := d.planPromotion(ctx, source)
	if err != nil {
		return Result{}, err
	}
	d.Label = cmp.Or(d.Label, source.latest().Label)
	return d.release(ctx, next)
}

// planPromotion chooses each pack of the next release from source or from the draft's channel.
func (d *draft) planPromotion(ctx context.Context, source *channel) (plan, error) {
	sourceTimes, sourceErr := d.store.changeTimes(ctx, source)
	targetTimes, targetErr := d.store.changeTimes(ctx, d.channel)
	if err := cmp.Or(sourceErr, targetErr, d.Confirm.check(d.channel, source)); err != nil {
		return plan{}, err
	}
	next := plan{promoted: map[string]int64{}}
	var refusals []error
	for _, name := range packNames(source.latest().Packs, d.channel.latest().Packs) {
		offered, isOffered := source.latest().Pack(name)
		current, isCurrent := d.channel.latest().Pack(name)
		isOlder := offered.ID != current.ID && sourceTimes[name] < targetTimes[name]
		switch {
		case slices.Contains(d.Confirm.Keep, name):
			if isCurrent {
				next.versions = append(next.versions, &version{Pack: current})
			}
		case slices.Contains(d.Confirm.Drop, name):
		case !isOffered:
			refusals = append(refusals, fmt.Errorf("%s %w: channel %s does not have it", name, ErrDrop, source.name))
		case isOlder && !slices.Contains(d.Confirm.Revert, name):
			refusals = append(refusals, fmt.Errorf("%s %w: it was changed on %s after the version on %s was published",
				name, ErrRevert, d.Channel, source.name))
		default:
			next.versions, next.promoted[name] = append(next.versions, &version{Pack: offered}), sourceTimes[name]
		}
	}
	return next, errors.Join(append(refusals, d.checkVersions(ctx, next.versions))...)
}
