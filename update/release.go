package update

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/consistent"
	"github.com/gamepak/gamepak/internal/dist/manifest"
)

// An offer is what a channel has for one folder.
type offer struct {
	signed     []byte
	latest     *manifest.Manifest
	manifest   *manifest.Manifest // latest, or the release before its roll-out
	tree       *manifest.Tree
	components []manifest.Component // those that are required or chosen
	// newPlayer is the folder's identifier for roll-outs, if that has yet to be saved.
	newPlayer string
}

// playerFile holds a folder's random identifier. It is apart from the state, which installers share.
const playerFile = consistent.Records + "/player"

// fetchOffer asks the store for the folder's release, and notes in the state what that and the options change.
func (u *updater) fetchOffer(ctx context.Context) (*offer, error) {
	s, o, found := u.state, u.options, new(offer)
	channel := cmp.Or(o.Channel, s.Channel, manifest.DefaultChannel)
	// An install with no state has no sequence number that would expose a stale manifest.
	bypassCaches := s.Product == "" && len(u.packNames(u.folder.Dir))+len(u.packNames(u.folder.BaseDir)) > 0
	err := u.store.Manifest(ctx, channel, bypassCaches, func(signed []byte) error {
		m, trust, err := manifest.Trust{Keys: o.Keys, Handovers: s.Handovers}.Verify(signed, channel)
		if err == nil {
			err = s.admits(m, u.folder.Dir, o)
		}
		if err == nil {
			found.signed, found.latest = signed, m
			s.Product, s.Channel, s.Seen[channel], s.Handovers = m.Product, channel, m.Sequence, trust.Handovers
		}
		return err
	})
	switch {
	case err == nil:
		u.joinRollout(found)
		return found, u.chooseComponents(found)
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case o.Channel == "" && channel != manifest.DefaultChannel:
		return nil, fmt.Errorf("%w; %s follows channel %s, so check the URL or name another channel",
			err, u.folder.Dir, channel)
	}
	return nil, fmt.Errorf("%w; check the URL, and that channel %s has been published", err, channel)
}

// joinRollout picks the release for this player.
func (u *updater) joinRollout(found *offer) {
	m, installed := found.latest, u.state.installed
	found.manifest = m
	// A folder that is in already, as one from an installer may be, does not go back.
	if m.Rollout == nil || installed != nil && installed.manifest.Channel == m.Channel &&
		installed.manifest.Sequence > m.Rollout.Before.Sequence && installed.manifest.Rollout != nil {
		return
	}
	player, _ := disk.ReadFile(u.folder.Disk, u.folder.Path(playerFile))
	if len(player) == 0 {
		found.newPlayer = rand.Text()
	}
	found.manifest = m.For(cmp.Or(string(player), found.newPlayer))
}

func (u *updater) savePlayer(found *offer) error {
	if found.newPlayer == "" {
		return nil
	}
	if err := disk.MkdirAll(u.folder.Disk, u.folder.Path(consistent.Records)); err != nil {
		return err
	}
	return disk.WriteFile(u.folder.Disk, u.folder.Path(playerFile), []byte(found.newPlayer), 0o666)
}

const thisPlatform = runtime.GOOS + "-" + runtime.GOARCH

func (u *updater) chooseComponents(found *offer) error {
	s, o := u.state, u.options
	s.Platform = cmp.Or(o.Platform, s.Platform)
	tree, ok := found.manifest.Tree(cmp.Or(s.Platform, thisPlatform))
	if !ok {
		return fmt.Errorf("%s: %w; it has %s", cmp.Or(s.Platform, thisPlatform), ErrNoPlatform,
			list(found.manifest.Platforms()))
	}
	var groups []string
	for _, c := range tree.Components {
		if c.Group != "" {
			groups = append(groups, c.Group)
		}
	}
	for _, name := range slices.Concat(o.With, o.Without) {
		if !slices.Contains(groups, name) && !slices.Contains(s.Groups, name) {
			return fmt.Errorf("%q: %w; it has %s", name, ErrNoGroup, list(groups))
		}
	}
	s.Groups = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Groups, o.With)))),
		func(name string) bool { return slices.Contains(o.Without, name) })
	found.tree = tree
	for _, c := range tree.Components {
		if c.Group == "" || slices.Contains(s.Groups, c.Group) {
			found.components = append(found.components, c)
		}
	}
	return nil
}

func list(names []string) string { return cmp.Or(strings.Join(names, ", "), "none") }

// heldBy returns the offer as a selection, if that has just the files of s. Otherwise it returns nil.
func (o *offer) heldBy(s *selection) *selection {
	if s == nil || len(s.catalogs) != len(o.components) {
		return nil
	}
	for _, c := range o.components {
		if _, held := s.catalogs[c.Catalog.Ref]; !held {
			return nil
		}
	}
	return &selection{o.manifest, o.tree, s.catalogs, s.files}
}
