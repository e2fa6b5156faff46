package update_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/crashdisk"
	"github.com/gamepak/gamepak/internal/testkit/flakyhttp"
	"github.com/gamepak/gamepak/remote"
	"github.com/gamepak/gamepak/update"
)

// A scenario is a player about to get a release that needs every method.
type scenario struct {
	*site
	*player
	start    *crashdisk.Disk
	old, new packs
}

func small(seed, n byte) files {
	return files{"kept": testkit.Noise(seed, 3000), "edited": append(testkit.Text(seed, 2000), n)}
}

func newScenario(t *testing.T) *scenario {
	s := &scenario{site: newSite(t), start: crashdisk.New(),
		old: packs{"append.fores": small(1, 1), "rebuild.rpak": small(2, 1), "unknown.fores": small(3, 1), "dropped.rayzr": small(4, 1)},
		new: packs{"append.fores": small(1, 2), "rebuild.rpak": small(2, 2), "unknown.fores": small(3, 2), "added.fores": small(5, 1)},
	}
	s.player = s.newPlayer().on(s.start)
	s.publish(t, s.old)
	s.update(t, s.old)
	s.damage(t, "unknown.fores", "edited")
	s.publish(t, s.new, "dropped.rayzr")

	var methods []update.Method
	for _, c := range s.on(s.start.Clone()).update(t, s.new).Changes {
		methods = append(methods, c.Method)
	}
	if want := []update.Method{update.Whole, update.Delta, update.Delta, update.Ranges, update.Remove}; !slices.Equal(methods, want) {
		t.Fatalf("the scenario uses %v, want %v", methods, want)
	}
	return s
}

// progress counts the packs that are wholly new, and fails unless the rest are as they were.
func (s *scenario) progress(t *testing.T, p *player) (updated int) {
	t.Helper()
	names := maps.Clone(s.old)
	maps.Copy(names, s.new)
	for name := range names {
		before, _ := disk.ReadFile(s.start, p.path(name))
		after, _ := disk.ReadFile(p.Disk, p.path(name))
		untouched := slices.Equal(before, after) && (p.size(gamepak.PairOf(name).Patch) < 0 || name != "append.fores" || p.holds(t, name, s.old[name]))
		if untouched {
			continue
		}
		if updated++; !p.holds(t, name, s.new[name]) {
			t.Fatalf("%s is neither old nor new", name)
		}
	}
	_, err := update.Installed(t.Context(), p.dir, p.Options)
	if complete := updated == len(names); complete != (err == nil) {
		t.Fatalf("%d packs are new, and Installed says %v", updated, err)
	}
	return updated
}

func TestEveryDiskFault(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs more than a thousand updates")
	}
	t.Parallel()
	s := newScenario(t)
	crashdisk.EveryFault(t, s.start, func(d *crashdisk.Disk) error { return second(s.on(d).try()) },
		func(t *testing.T, after *crashdisk.Disk, done bool) {
			p := s.on(after)
			if updated := s.progress(t, p); done && updated != 5 {
				t.Fatalf("it reported success with %d packs done", updated)
			}
			p.update(t, s.new)
		})
}

func TestEveryNetworkFault(t *testing.T) {
	for kind, fault := range flakyhttp.Faults {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newScenario(t)
			s.Spoil(nil)
			requests := int(s.on(s.start.Clone()).update(t, s.new).Traffic.Requests)
			passes := slices.Contains([]string{"drop", "cut", "ignore-range", "wrong-range", "429", "503"}, kind)
			for first := range requests {
				if testing.Short() && first != requests-1 {
					continue
				}
				for _, count := range []int{1, 1000} {
					p := s.on(s.start.Clone())
					if kind == "stall" {
						p.Client = &remote.Client{Timeout: 20 * time.Millisecond, Pause: time.Millisecond, Attempts: 2}
					}
					s.Spoil(flakyhttp.From(first, count, fault))
					_, err := p.try()
					where := fmt.Sprintf("%d faults from request %d", count, first)
					if updated := s.progress(t, p); (err == nil) != (updated == 5) || err != nil && (updated > 0 || passes && count == 1) {
						t.Fatalf("%s: %v, with %d packs changed", where, err, updated)
					}
					s.Spoil(nil)
					s.on(p.Disk).update(t, s.new)
				}
			}
		})
	}
}

func TestAHostWithoutRangesCostsWholePacksAndSaysSo(t *testing.T) {
	s := newScenario(t)
	s.Spoil(flakyhttp.Always(flakyhttp.IgnoreRange))
	if r := s.update(t, s.new); len(r.Notes) != 1 || r.Changes[3].Method != update.Whole || r.Changes[1].Method != update.Delta {
		t.Errorf("got %+v", r)
	}
}

func TestAMissingDeltaFallsBackToRanges(t *testing.T) {
	s := newSite(t)
	p := s.newPlayer()
	s.publish(t, packs{"game.fores": edition(1)})
	p.update(t, packs{"game.fores": edition(1)})
	s.publish(t, packs{"game.fores": edition(2)})
	s.Spoil(flakyhttp.From(3, 1, flakyhttp.Status(http.StatusNotFound, "")))
	wantCost(t, p.update(t, packs{"game.fores": edition(2)}), update.Ranges, 15_000)
}

func TestItResumesInsideALargeEntry(t *testing.T) {
	size := int64(10 << 20) // more than one block
	if testing.Short() {
		size = 3 << 20
	}
	s := newSite(t)
	first, next := packs{"game.fores": edition(1)}, packs{"game.fores": edition(1)}
	next["game.fores"]["video.webm"] = testkit.Noise(7, int(size))
	players := map[update.Method]*player{update.Whole: s.newPlayer(), update.Delta: s.newPlayer(), update.Ranges: s.newPlayer()}
	s.publish(t, first)
	players[update.Delta].update(t, first)
	writePack(t, players[update.Ranges].Disk, "game/game.fores", edition(5).FS(), 0)
	s.publish(t, next)
	for method, p := range players {
		ctx, cancel := context.WithCancel(t.Context())
		o := p.Options
		o.Progress = func(got gamepak.Progress) {
			if got.Stage == "download" && got.Done > got.Total*9/10 {
				cancel()
			}
		}
		if _, err := update.Run(ctx, p.url, p.dir, o); !errors.Is(err, context.Canceled) {
			t.Fatalf("%s: got %v, want it to be cancelled", method, err)
		}
		cancel()
		r := p.update(t, next)
		if wantCost(t, r, method, size/9); r.Download > size/9 {
			t.Errorf("%s: it planned %d bytes", method, r.Download)
		}
	}
}

func TestASmallChangeToALargePackNeedsLittleDisk(t *testing.T) {
	s, d := newSite(t), crashdisk.New()
	p := s.newPlayer().on(d)
	content := files{"huge": testkit.Noise(1, 2<<20), "small": testkit.Noise(2, 100_000)}
	s.publish(t, packs{"game.fores": content})
	p.update(t, packs{"game.fores": content})
	content["small"] = testkit.Noise(3, 100_000)
	s.publish(t, packs{"game.fores": content})

	before, declined := d.Written(), errors.New("declined")
	p.Confirm = func(update.Plan) error { return declined }
	if r, err := p.try(); !errors.Is(err, declined) || r.DiskNeeded < 200_000 || r.DiskNeeded > 400_000 || r.Traffic.Bytes > 2000 || d.Written() != before {
		t.Errorf("before the download: %+v, %v", r, err)
	}
	p.Confirm = nil
	if p.update(t, packs{"game.fores": content}); d.Written()-before > 600_000 {
		t.Errorf("it wrote %d bytes", d.Written()-before)
	}
}

func TestAnOpenPackOnWindowsIsFinishedNextTime(t *testing.T) {
	s := newScenario(t)
	s.start.RefuseOpenFiles()
	game, err := gamepak.Opener{Disk: s.start}.Open(s.path("rebuild.rpak"))
	must(t, err)
	if _, err := s.try(); !errors.Is(err, update.ErrInUse) || !s.holds(t, "rebuild.rpak", s.old["rebuild.rpak"]) {
		t.Fatalf("got %v", err)
	}
	if _, err := update.Installed(t.Context(), s.player.dir, s.Options); !errors.Is(err, update.ErrIncomplete) {
		t.Errorf("a mixed folder: %v", err)
	}
	must(t, game.Close())
	if r := s.update(t, s.new); r.Traffic.Requests != 1 {
		t.Errorf("finishing cost %+v", r.Traffic)
	}
}

func TestOneUpdaterAtATime(t *testing.T) {
	t.Parallel()
	s := newScenario(t)
	rival := *s.player
	var err error
	s.Confirm = func(update.Plan) error {
		_, err = rival.try()
		return nil
	}
	if s.update(t, s.new); !errors.Is(err, update.ErrBusy) {
		t.Errorf("the second updater got %v", err)
	}
}
