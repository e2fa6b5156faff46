package update_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"aead.dev/minisign"

	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/flakyhttp"
	"github.com/gamepak/gamepak/release"
	"github.com/gamepak/gamepak/update"
)

func TestARolloutReachesAStableShare(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.publish(t, packs{"game.rpak": tiny(1)})
	players := make([]*player, 60)
	for i := range players {
		players[i] = s.newPlayer()
		must(t, second(players[i].try()))
	}
	reached := func() (n int) {
		for _, p := range players {
			planned, err := update.Check(t.Context(), p.url, p.dir, p.Options)
			r, runErr := p.try()
			if must(t, errors.Join(err, runErr)); planned.Release.Sequence != r.Release.Sequence {
				t.Fatalf("Check said %+v, and Run did %+v", planned, r)
			}
			if p.holds(t, "game.rpak", tiny(2)) && r.Release.Notes == "Faster." {
				n++
			}
		}
		return n
	}
	s.options.Rollout, s.options.Notes = 50, "Faster."
	s.publish(t, packs{"game.rpak": tiny(2)})
	s.options.Rollout, s.options.Notes = 0, ""
	half := reached()
	if again := reached(); half < 8 || half > 52 || again != half {
		t.Errorf("it reached %d of 60 players, and then %d", half, again)
	}
	_, err := s.store.Rollout(t.Context(), 99, s.options)
	if must(t, err); reached() < 53 {
		t.Error("widening it reached too few")
	}
	_, err = s.store.Rollback(t.Context(), 0, s.options)
	if must(t, err); reached() > 0 {
		t.Error("rolling it back left some")
	}
}

func TestAPlayerFollowsHandoversAndThenRefusesTheOldKey(t *testing.T) {
	s, thief := newSite(t), newSite(t)
	p := s.newPlayer()
	thief.options.Key, thief.options.Product = s.options.Key, s.publish(t, packs{"game.rpak": tiny(1)}).Product
	p.update(t, packs{"game.rpak": tiny(1)})
	for range 2 {
		_, next, err := minisign.GenerateKey(nil)
		must(t, err)
		_, err = s.store.Rotate(t.Context(), next, s.options)
		must(t, err)
		s.options.Key = next
	}
	s.publish(t, packs{"game.rpak": tiny(2)})
	p.download(t)
	must(t, p.apply())
	for n := range byte(6) {
		thief.publish(t, packs{"game.rpak": tiny(3 + n)})
	}
	p.url = thief.URL
	if _, err := p.try(); !errors.Is(err, update.ErrUntrusted) || !p.holds(t, "game.rpak", tiny(2)) {
		t.Errorf("got %v", err)
	}
}

func TestAMirrorTakesOverFromAnyFaultAtAnyRequest(t *testing.T) {
	t.Parallel()
	s, want := newSite(t), packs{"game.rpak": edition(2)}
	s.publish(t, packs{"game.rpak": edition(1)})
	stale := s.manifest(t, "stable")
	s.publish(t, want)
	mirror := flakyhttp.Start(t, release.Handler(s.dir))
	for kind, fault := range flakyhttp.Faults {
		for first := 0; first < 5 && kind != "stall"; first++ {
			p := s.newPlayer()
			p.Mirrors = []string{mirror.URL}
			s.Spoil(flakyhttp.From(first, 1000, fault))
			p.update(t, want)
		}
	}

	p := s.newPlayer()
	s.Spoil(nil)
	p.update(t, want)
	s.Spoil(flakyhttp.Always(flakyhttp.Replace(stale)))
	p.Mirrors = []string{s.dir}
	p.update(t, want)
	p.Mirrors = []string{mirror.URL + "/typo"}
	if _, err := p.try(); !errors.Is(err, update.ErrOutdated) || !strings.Contains(err.Error(), "typo") {
		t.Errorf("with both at fault: %v", err)
	}
}

func TestAHeaderGoesToItsOwnHostAlone(t *testing.T) {
	s, want := newSite(t), packs{"game.rpak": tiny(1)}
	s.publish(t, want)
	other := flakyhttp.Start(t, release.Handler(s.dir))
	redirect := func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, other.URL+r.URL.Path, http.StatusFound)
	}
	for _, fault := range []flakyhttp.Fault{redirect, flakyhttp.Status(http.StatusNotFound, "")} {
		p := s.newPlayer()
		p.Header, p.Mirrors = http.Header{"X-Token": {"secret"}, "Authorization": {"secret"}}, []string{other.URL}
		s.Spoil(flakyhttp.From(1, 1000, fault))
		other.Spoil(nil)
		p.update(t, want)
		for server, want := range map[*flakyhttp.Server]string{s.Server: "secretsecret", other: ""} {
			requests, _ := server.Seen()
			for _, r := range requests {
				if got := r.Header.Get("X-Token") + r.Header.Get("Authorization"); got != want {
					t.Errorf("%s got %q", r.URL, got)
				}
			}
			if len(requests) < 2 {
				t.Errorf("a host got %d requests", len(requests))
			}
		}
	}
}

func TestTheRateIsLimited(t *testing.T) {
	s := newSite(t)
	s.publish(t, packs{"a.rpak": {"a": testkit.Noise(1, 300_000)}, "b.rpak": {"b": testkit.Noise(2, 300_000)}})
	synctest.Test(t, func(t *testing.T) {
		p, began := s.newPlayer(), time.Now()
		p.url, p.LimitRate = s.dir, 10_000
		if must(t, second(p.try())); time.Since(began).Round(2*time.Second) != time.Minute {
			t.Errorf("it took %v", time.Since(began))
		}
	})
}
