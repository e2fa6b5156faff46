package update_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/release"
)

// signCatalogs replaces the stable channel with a release whose components list any files at all.
func (s *site) signCatalogs(t *testing.T, catalogs ...manifest.Catalog) {
	_, body := manifest.Split(s.manifest(t, "stable"))
	old, err := manifest.Parse(body)
	must(t, err)
	var components []manifest.Component
	for _, files := range catalogs {
		c := old.Trees[0].Components[0]
		c.Catalog = manifest.ObjectOf(files.Encode())
		components = append(components, c)
		must(t, os.WriteFile(filepath.Join(s.dir, c.Catalog.Path()), files.Encode(), 0o666))
	}
	signed, err := manifest.Sign(&manifest.Manifest{
		Format: old.Format, Product: old.Product, Channel: old.Channel, Sequence: old.Sequence + 1,
		Trees: []manifest.Tree{{Components: components}},
	}, s.options.Key)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(s.dir, manifest.ChannelPath("stable")), signed, 0o666))
}

func TestASignedReleaseStillStaysInsideItsFolder(t *testing.T) {
	s, want := newSite(t), tree{"game": []byte("1")}
	s.publishTree(t, want, release.Change{})
	p := s.newPlayer()
	p.install(t, want)
	empty := func(path string) manifest.File { return manifest.File{Path: path, ID: manifest.RefOf(nil).Sum} }
	link := func(path, target string) manifest.File {
		return manifest.File{Path: path, Kind: manifest.Link, Target: target}
	}
	for _, catalogs := range [][]manifest.Catalog{
		{{empty("../outside")}},
		{{empty("/outside")}},
		{{empty(`a\..\..\outside`)}},
		{{empty(".gamepak/state.json")}},
		{{empty(".GamePak/journal")}},
		{{link("a", "..")}},
		{{link("a", "/")}},
		{{link("a", ".gamepak")}},
		{{link("a", "b"), empty("a/through")}},
		{{link("a", "b")}, {empty("a/through")}},
	} {
		s.signCatalogs(t, catalogs...)
		if _, err := p.try(); err == nil || !strings.Contains(err.Error(), "cannot be installed here") {
			t.Errorf("%+v: got %v", catalogs, err)
		}
		if p.wantTree(t, want); p.size("../outside") >= 0 || p.size(".gamepak/staging") >= 0 {
			t.Fatalf("%+v: something was written", catalogs)
		}
	}
	s.signCatalogs(t, manifest.Catalog{empty("harmless")})
	p.install(t, tree{"harmless": []byte{}})
}
