package release_test

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/release"
)

func TestARollbackThatAPruneOvertakesIsRefused(t *testing.T) {
	p := inFolder(t)
	for n := range byte(3) {
		p.publish(t, packOf(t, "a.fores", edition(n), 0))
	}
	o := p.Options
	var once sync.Once
	var pruneErr error
	o.Progress = func(got gamepak.Progress) {
		if got.Stage == "upload" { // it has seen that the old pack is there
			once.Do(func() { _, pruneErr = p.Prune(t.Context(), release.PruneOptions{Keep: 1}) })
		}
	}
	if _, err := p.Rollback(t.Context(), 1, o); !errors.Is(err, release.ErrConflict) || pruneErr != nil {
		t.Errorf("the rollback got %v, and the prune %v", err, pruneErr)
	}
	p.play(t, p.serve(t), t.TempDir(), "a.fores", edition(2))
}

func TestAnUnfinishedPruneHoldsUpPublishersButNotPlayers(t *testing.T) {
	p, next := inFolder(t), packOf(t, "a.fores", edition(2), 0)
	p.publish(t, packOf(t, "a.fores", edition(1), 0))
	path := filepath.Join(p.dest, "channels", "stable")
	signed, err := os.ReadFile(path)
	must(
		t,
		errors.Join(err, os.WriteFile(path, manifest.WithComment(signed, "gamepak release, being pruned X"), 0o666)),
	)
	if _, err := p.try(next); !errors.Is(err, release.ErrConflict) {
		t.Errorf("got %v", err)
	}
	p.play(t, p.serve(t), t.TempDir(), "a.fores", edition(1))
	_, err = p.Prune(t.Context(), release.PruneOptions{})
	must(t, err)
	p.publish(t, next)
}
