package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"aead.dev/minisign"

	"github.com/gamepak/gamepak/internal/dist/manifest"
)

// Rotate hands every channel over from o.Key to next, by releasing its files again
// with a statement that o.Key signs. Players follow that however long they were
// away, and then refuse o.Key. If it stops halfway, another call finishes it.
func (s *Store) Rotate(ctx context.Context, next minisign.PrivateKey, o Options) ([]Result, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	if next.Equal(minisign.PrivateKey{}) || next.Equal(o.Key) {
		return nil, errors.New("a rotation needs a new key")
	}
	old := o.Key
	o.Key, o.KeyFile, o.Trust = next, nil, o.keys()
	names, err := s.channelNames(ctx)
	if err != nil {
		return nil, err
	} else if len(names) == 0 {
		return nil, s.noRelease("")
	}
	// A dry run first finds what would stop it halfway.
	var results []Result
	for _, o.DryRun = range slices.Compact([]bool{true, o.DryRun}) {
		results = nil
		for _, o.Channel = range names {
			result, err := s.rotateChannel(ctx, old, o)
			if err != nil {
				return nil, err
			}
			results = append(results, result)
		}
	}
	return results, nil
}

func (s *Store) rotateChannel(ctx context.Context, old minisign.PrivateKey, o Options) (Result, error) {
	c, err := s.readChannel(ctx, o.Channel, 1, o.keys())
	if err != nil {
		return Result{}, err
	}
	if slices.ContainsFunc(c.latest().Handovers, func(h manifest.Handover) bool {
		return h.From.Equal(publicHalf(old)) && h.To.Equal(publicHalf(o.Key))
	}) {
		return s.releaseAgain(ctx, o, nil)
	}
	if err := cmp.Or(c.checkKey(old), c.checkKey(o.Key)); err != nil {
		return Result{}, err
	}
	onlyNext := manifest.Trust{Keys: []minisign.PublicKey{publicHalf(o.Key)}}
	if _, _, err := onlyNext.Verify(c.signed, c.name); err == nil {
		return Result{}, fmt.Errorf("channel %s is signed by the new key already; the two keys may be swapped", c.name)
	}
	return s.releaseAgain(ctx, o, func(product string) manifest.Handover {
		return manifest.NewHandover(product, old, publicHalf(o.Key))
	})
}
