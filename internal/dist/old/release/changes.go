package release

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/gamepak/gamepak/internal/dist/old/manifest"
)

// An Action is what a release does to one pack.
type Action string

// The actions.
const (
	Added    Action = "add"
	Changed  Action = "change"
	Reverted Action = "revert" // to an older version
	Dropped  Action = "drop"
)

// A PackChange is one difference between a release and the one that it builds on.
type PackChange struct {
	Name   string `json:"name"`
	Action Action `json:"action"`
}

// packNames returns the names that any of the lists has, in order.
func packNames(lists ...[]manifest.Pack) (names []string) {
	for _, p := range slices.Concat(lists...) {
		names = append(names, p.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// listChanges compares next with the release that it builds on.
func (d *draft) listChanges(next *manifest.Manifest) []PackChange {
	changes := []PackChange{}
	for _, name := range packNames(d.start.latest().Packs, next.Packs) {
		old, had := d.start.latest().Pack(name)
		p, has := next.Pack(name)
		switch {
		case old == p:
		case !has:
			changes = append(changes, PackChange{name, Dropped})
		case !had:
			changes = append(changes, PackChange{name, Added})
		case old.ID != p.ID && (d.start.released(p) || slices.Contains(d.Confirm.Revert, name)):
			changes = append(changes, PackChange{name, Reverted})
		default:
			changes = append(changes, PackChange{name, Changed})
		}
	}
	return changes
}

// released reports whether the history that was read has that content under that name.
func (c *channel) released(p manifest.Pack) bool {
	return slices.ContainsFunc(c.history, func(m *manifest.Manifest) bool { return idOf(m, p.Name) == p.ID })
}

// idOf returns the identity of a pack, which is zero if the release lacks it.
func idOf(m *manifest.Manifest, name string) manifest.Sum {
	p, _ := m.Pack(name)
	return p.ID
}

// nextChangeTime is the present, or later if a channel records a later change,
// so that changes keep their order within a second and whatever the clocks say.
func nextChangeTime(heads []*channel) int64 {
	now := time.Now().Unix()
	for _, c := range heads {
		now = max(now, c.latest().Time.Unix()+1)
		for _, changed := range c.latest().Changed {
			now = max(now, changed+1)
		}
	}
	return now
}

// changeTimes returns [manifest.Manifest.Changed] of a channel's latest release.
// Where that field is absent, it goes by the times of the channel's releases.
func (s *Store) changeTimes(ctx context.Context, c *channel) (map[string]int64, error) {
	times := map[string]int64{}
	if maps.Copy(times, c.latest().Changed); len(times) > 0 || !c.exists() {
		return times, nil
	}
	whole, err := s.readChannel(ctx, c.name, wholeHistory, nil)
	if err != nil {
		return nil, err
	}
	before := new(manifest.Manifest)
	for _, m := range slices.Backward(whole.history) {
		for _, name := range packNames(before.Packs, m.Packs) {
			if idOf(before, name) != idOf(m, name) {
				times[name] = m.Time.Unix()
			}
		}
		before = m
	}
	return times, nil
}

// recordChanges fills in next.Changed. A promoted pack keeps the time at which
// it was published, which promoted holds.
func (d *draft) recordChanges(ctx context.Context, next *manifest.Manifest, promoted map[string]int64) error {
	times, err := d.store.changeTimes(ctx, d.start)
	next.Changed = map[string]int64{}
	for _, name := range packNames(next.Packs, next.Dropped) {
		if published, ok := promoted[name]; ok {
			next.Changed[name] = max(published, times[name])
		} else if idOf(next, name) != idOf(d.start.latest(), name) {
			next.Changed[name] = d.now
		} else {
			next.Changed[name] = times[name]
		}
	}
	return err
}
