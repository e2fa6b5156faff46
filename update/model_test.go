package update_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/crashdisk"
	"github.com/gamepak/gamepak/release"
	"github.com/gamepak/gamepak/update"
)

var histories = flag.Uint64("histories", 3, "how many random histories to try")

// mutate returns a tree with a few random changes. Names are few, so that they collide.
func mutate(r *rand.Rand, old tree) tree {
	next := maps.Clone(old)
	for range 1 + r.IntN(3) {
		name := []string{"a", "a/b", "a/b/c", "d", "d/e", "p.rpak", "d/q.fores", "r.rayzr"}[r.IntN(8)]
		maps.DeleteFunc(next, func(other string, _ any) bool {
			return strings.HasPrefix(other+"/", name+"/") || strings.HasPrefix(name, other+"/")
		})
		seed, n := byte(r.IntN(3)), byte(r.IntN(3))
		content := slices.Concat(testkit.Noise(seed, r.IntN(3)*40_000), testkit.Text(n, int(n)*500))
		anchor := link(strings.Repeat("../", strings.Count(name, "/")) + "anchor")
		choices := []any{content, content, program(content), anchor, folder{}}
		if strings.Contains(name, ".") {
			choices = []any{roomy(seed, n), roomy(0, n), files{"kept": testkit.Noise(0, 30_000), "f": content}}
		}
		if r.IntN(6) > 0 {
			next[name] = choices[r.IntN(len(choices))]
		}
	}
	return next
}

// TestRandomHistories publishes while a player downloads, switches, fails and loses power in any order.
func TestRandomHistories(t *testing.T) {
	needLinks(t)
	for seed := range *histories {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r, s, d := rand.New(rand.NewPCG(seed, 0)), newSite(t), crashdisk.New()
			p, latest := s.newPlayer().on(d), tree{"anchor": testkit.Noise(7, 200)}
			p.url, s.options.History = s.dir, 1+r.IntN(3)
			released := map[int64]tree{s.publishTree(t, latest, release.Change{}).Sequence: latest}
			p.install(t, latest)
			for range 25 {
				if r.IntN(3) > 0 {
					latest = mutate(r, latest)
					if r.IntN(4) == 0 {
						latest = released[1+r.Int64N(int64(len(released)))]
					}
					released[s.publishTree(t, latest, release.Change{}).Sequence] = latest
				}
				faults := []crashdisk.Fault{crashdisk.Glitch, crashdisk.FullDisk, crashdisk.PowerLoss}
				d.FailAt(r.IntN(90), faults[r.IntN(3)])
				step := update.Run
				if r.IntN(3) == 0 {
					step = update.Download
				}
				result, err := step(t.Context(), p.url, p.dir, p.Options)
				if !d.Heal() && (err != nil || len(result.Notes) > 0) {
					t.Fatalf("with no fault: %+v, %v", result, err)
				}
				d = d.Crash(r.Uint64N(5))
				if p = p.on(d); r.IntN(2) == 0 {
					must(t, p.apply())
				}
				if now, err := update.Current(p.dir, p.Options); err == nil {
					p.wantTree(t, released[now.Sequence])
				}
			}
			p.install(t, latest)
		})
	}
}
