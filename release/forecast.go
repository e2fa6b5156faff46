package release

import (
	"context"
	"slices"
	"sync"

	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/dist/plan"
)

// A Download is what a release costs the players on an earlier one.
type Download struct {
	// From is their sequence number, or 0 for a new install.
	From     int64  `json:"from"`
	Label    string `json:"label,omitempty"`
	Platform string `json:"platform,omitempty"`
	// Bytes is for a player with no optional group, and WithGroups for one with all. That is 0 if there are none.
	Bytes      int64 `json:"bytes"`
	WithGroups int64 `json:"with_groups,omitempty"`
	// AtMost means that the store has lost a part of their release, and a new install was counted.
	AtMost bool `json:"at_most,omitempty"`
}

// forecast plans the update from each recent release as its players will.
func (d *draft) forecast(ctx context.Context, m *manifest.Manifest, manifestSize int64) ([]Download, error) {
	var downloads []Download
	for _, from := range append(d.channel.live(max(1, d.options.History)), new(manifest.Manifest)) {
		for _, t := range m.Trees {
			if _, served := from.Tree(t.Platform); !served && from.Sequence > 0 {
				continue
			}
			download, err := d.forecastTree(ctx, from, t)
			if manifest.IsLost(err) {
				download, err = d.forecastTree(ctx, new(manifest.Manifest), t)
				download.AtMost = true
			}
			if err != nil {
				return nil, err
			}
			download.From, download.Label, download.Platform = from.Sequence, from.Label, t.Platform
			if download.Bytes += manifestSize; len(t.Components) > 1 {
				download.WithGroups += manifestSize
			}
			downloads = append(downloads, download)
		}
	}
	return downloads, nil
}

func (d *draft) forecastTree(ctx context.Context, from *manifest.Manifest, t manifest.Tree) (f Download, err error) {
	f.Bytes, err = d.simulate(ctx, from, t, func(group string) bool { return group == "" })
	if err == nil && len(t.Components) > 1 {
		f.WithGroups, err = d.simulate(ctx, from, t, func(string) bool { return true })
	}
	return f, err
}

// simulate returns the bytes of objects that a player with the chosen groups of one release reads to get a tree.
func (d *draft) simulate(
	ctx context.Context, from *manifest.Manifest, to manifest.Tree, chosen func(group string) bool,
) (int64, error) {
	known, local := map[manifest.Ref]manifest.Catalog{}, plan.Local{Files: map[string]plan.LocalFile{}}
	for _, f := range treeFor(d.trees[from], to.Platform).files {
		if !chosen(f.group) {
			continue
		}
		known[f.stored.component.Catalog.Ref] = f.stored.catalog.value
		if f.Kind.HasBytes() {
			local.Files[f.Path] = plan.LocalFile{Kind: f.Kind, ID: f.ID, Size: f.Size, Listing: listingOf(ctx, f)}
		}
	}
	var mu sync.Mutex
	var metadata []manifest.Object
	read := func(ctx context.Context, o manifest.Object) ([]byte, error) {
		b, err := d.objects.read(ctx, o)
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			metadata = append(metadata, o)
		}
		return b, err
	}
	isLeftOut := func(c manifest.Component) bool { return !chosen(c.Group) }
	target, err := plan.Resolve(ctx, read, slices.DeleteFunc(slices.Clone(to.Components), isLeftOut), known)
	if err != nil {
		return 0, err
	}
	p, err := target.Plan(ctx, local)
	if err != nil {
		return 0, err
	}
	return sizeOf(metadata) + p.Download(), nil
}

func listingOf(ctx context.Context, f *file) func() (manifest.Listing, error) {
	return sync.OnceValues(func() (manifest.Listing, error) {
		index, err := f.readIndex(ctx)
		if err != nil {
			return nil, err
		}
		return index.Listing, nil
	})
}
