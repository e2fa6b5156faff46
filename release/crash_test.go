package release_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/crashdisk"
	"github.com/gamepak/gamepak/release"
)

// liveVersion returns the identity of a channel's one pack, after checking every
// object that a player may ask for. It returns "" if there is no such channel.
func liveVersion(t *testing.T, p *publisher, d disk.FS, channel string) string {
	t.Helper()
	path := filepath.Join(p.dest, manifest.ChannelPath(channel))
	if _, err := d.Stat(path); err != nil {
		return ""
	}
	signed, err := disk.ReadFile(d, path)
	must(t, err)
	m, _, err := manifest.Trust{Keys: append(p.Trust, p.public)}.Verify(signed, channel)
	must(t, err)
	read := manifest.Reader(func(_ context.Context, o manifest.Object) ([]byte, error) {
		data, err := disk.ReadFile(d, filepath.Join(p.dest, o.Path()))
		if err != nil || manifest.RefOf(data) != o.Ref {
			t.Fatalf("%s names %s, which is lost: %v", channel, o.Path(), err)
		}
		return data, nil
	})
	component := m.Trees[0].Components[0]
	files, err := read.Catalog(t.Context(), component)
	must(t, err)
	record, err := read.Record(t.Context(), component)
	must(t, err)
	layout, err := read.Layout(t.Context(), record, files)
	must(t, err)
	objects := layout.Objects()
	for _, delta := range record.Deltas {
		plan, err := read.DeltaPlan(t.Context(), delta)
		must(t, err)
		objects = append(objects, plan.Data()...)
	}
	for _, o := range objects {
		_, _ = read(t.Context(), o)
	}
	return files[0].ID.String()
}

func TestEveryCommandSurvivesEveryFault(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	var packs []string
	for n := range byte(4) {
		packs = append(packs, packOf(t, "a.rpak", testkit.Files{"a": append(testkit.Noise(1, 600), n)}, 0))
	}
	keys := newPublisher(t, "site", release.StoreOptions{Disk: crashdisk.New()})
	on := func(d *crashdisk.Disk, channel string) *publisher {
		p := keys.on(channel)
		p.History = -1 // deltas are objects like any other, and would only add time
		var err error
		p.Store, err = release.Open(p.dest, release.StoreOptions{Disk: d})
		must(t, err)
		return p
	}
	used := crashdisk.New()
	first := on(used, "stable").publish(t, packs[0]).Packs[0].ID
	second := on(used, "stable").publish(t, packs[1]).Packs[0].ID
	beta := on(used, "beta").publish(t, packs[2]).Packs[0].ID
	last := on(crashdisk.New(), "stable").publish(t, packs[3]).Packs[0].ID

	errOf := func(_ any, err error) error { return err }
	publish := func(p *publisher) error { return errOf(p.try(packs[3])) }
	for name, c := range map[string]struct {
		start                  *crashdisk.Disk
		channel, before, after string
		job                    func(*publisher) error
	}{
		"first publish": {crashdisk.New(), "stable", "", last, publish},
		"publish":       {used, "stable", second, last, publish},
		"new channel":   {used, "nightly", "", last, publish},
		"promote": {used, "stable", second, beta, func(p *publisher) error {
			return errOf(p.Promote(t.Context(), "beta", p.Options))
		}},
		"rollback": {used, "stable", second, first, func(p *publisher) error {
			if _, err := p.Rollback(t.Context(), 0, p.Options); !errors.Is(err, release.ErrRolledBack) {
				return err
			}
			return errOf(p.Rollback(t.Context(), 1, p.Options))
		}},
		"prune": {used, "stable", second, second, func(p *publisher) error {
			return errOf(p.Prune(t.Context(), release.PruneOptions{Keep: 1}))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			job := func(d *crashdisk.Disk) error { return c.job(on(d, c.channel)) }
			crashdisk.EveryFault(t, c.start, job, func(t *testing.T, d *crashdisk.Disk, done bool) {
				if got := liveVersion(t, keys, d, c.channel); got != c.after && (done || got != c.before) {
					t.Fatalf("the channel is at %q", got)
				}
				must(t, job(d))
				for _, dir := range []string{"site/objects", "site/channels"} {
					entries, err := d.ReadDir(dir)
					if err != nil || slices.ContainsFunc(entries, isTemporary) {
						t.Fatalf("the second run left %v, %v", entries, err)
					}
				}
				d = d.Crash(0)
				if liveVersion(t, keys, d, c.channel) != c.after ||
					c.start == used && liveVersion(t, keys, d, "beta") != beta {
					t.Fatal("the second run did not finish the work durably")
				}
			})
		})
	}
}
