package watch_test

import (
	"archive/zip"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/patch"
	"github.com/gamepak/gamepak/vfs"
	"github.com/gamepak/gamepak/vfs/watch"
)

// A game is a watched FS, and the folder that its layers lie in.
type game struct {
	*testing.T
	dir     string
	assets  *vfs.FS
	watcher *watch.Watcher
}

func newGame(t *testing.T) *game {
	g := &game{T: t, dir: t.TempDir(), assets: vfs.New(vfs.Options{Opener: gamepak.Opener{NoMmap: true}})}
	t.Cleanup(func() { testkit.Must(t, g.assets.Close()) })
	return g
}

func (g *game) path(name string) string { return filepath.Join(g.dir, filepath.FromSlash(name)) }

func (g *game) watch(layers ...string) {
	for _, name := range layers {
		testkit.Must(g, g.assets.MountPath(g.path(name)))
	}
	var err error
	g.watcher, err = watch.New(g.assets, watch.Options{})
	testkit.Must(g, err)
	g.Cleanup(func() { testkit.Must(g, g.watcher.Close()) })
}

// save writes a file under another name and renames it, as editors do.
func (g *game) save(name, content string) {
	temp := filepath.Join(filepath.Dir(g.path(name)), ".swap")
	testkit.Must(g, os.MkdirAll(filepath.Dir(temp), 0o777))
	testkit.Must(g, os.WriteFile(temp, []byte(content), 0o666))
	g.rename(temp, g.path(name))
}

func (g *game) rename(from, to string) { testkit.Must(g, os.Rename(from, to)) }

// files takes pairs such as "name=content".
func files(pairs ...string) fs.FS {
	all := testkit.Files{}
	for _, pair := range pairs {
		name, content, _ := strings.Cut(pair, "=")
		all[name] = []byte(content)
	}
	return all.FS()
}

func (g *game) pack(name string, pairs ...string) {
	format, err := gamepak.FormatFor(name)
	testkit.Must(g, err)
	w := gamepak.NewWriter(format, gamepak.WriteOptions{})
	testkit.Must(g, w.AddFS(files(pairs...)))
	testkit.Must(g, os.MkdirAll(filepath.Dir(g.path(name)), 0o777))
	_, err = w.WriteFile(g.Context(), g.path(name))
	testkit.Must(g, err)
}

func (g *game) next() watch.Change {
	g.Helper()
	select {
	case change := <-g.watcher.Changes():
		return change
	case <-time.After(time.Minute):
		g.Fatal("no change was reported")
		return watch.Change{}
	}
}

// expect waits until the paths of "name=content" pairs are reported and have that content, which is empty for a
// removed file. No other path may be reported. A slow machine may cut one burst into several.
func (g *game) expect(pairs ...string) {
	g.Helper()
	want, got := map[string]string{}, map[string]string{}
	for _, pair := range pairs {
		name, content, _ := strings.Cut(pair, "=")
		want[name] = content
	}
	for !maps.Equal(got, want) {
		change := g.next()
		testkit.Must(g, change.Err)
		for _, name := range change.Paths {
			if _, expected := want[name]; !expected {
				g.Fatalf("%v were reported, want %v", change.Paths, slices.Sorted(maps.Keys(want)))
			}
			content, _ := fs.ReadFile(g.assets, name)
			got[name] = string(content)
		}
	}
}

func TestLooseFiles(t *testing.T) {
	g := newGame(t)
	for _, name := range []string{"base/a", "base/b", "base/modded", "base/ui/c", "mod/modded"} {
		g.save(name, name)
	}
	g.watch("base", "mod")

	g.save("base/b", "base/b")
	g.save("base/modded", "hidden by the mod")
	g.save("base/a", "1")
	g.expect("a=1")
	testkit.Must(t, os.WriteFile(g.path("base/a"), []byte("2"), 0o666))
	g.expect("a=2")

	g.save("base/new/deep/d", "3")
	g.expect("new/deep/d=3")
	g.rename(g.path("base/new"), g.path("base/moved"))
	g.expect("new/deep/d=", "moved/deep/d=3")
	g.save("base/moved/deep/d", "4")
	g.expect("moved/deep/d=4")

	g.save("mod/ui", "a file")
	g.expect("ui=a file", "ui/c=")
	testkit.Must(t, os.RemoveAll(g.path("mod")))
	g.expect("modded=hidden by the mod", "ui=", "ui/c=base/ui/c")
	g.save("mod/b", "5")
	g.expect("b=5")
	g.save("base/.gamepakignore", "a\n")
	g.expect("a=")
}

func TestRebuiltPacks(t *testing.T) {
	g := newGame(t)
	g.pack("dist/core.fores", "same=0", "edited=0", "gone=x", "modded=0")
	g.pack("mod.rpak", "modded=mod")
	g.watch("dist/core.fores", "mod.rpak")

	g.pack("dist/core.fores", "same=0", "edited=1", "new=x", "modded=1")
	g.expect("edited=1", "gone=", "new=x")
	_, err := patch.Apply(t.Context(), gamepak.PairOf(g.path("dist/core.fores")),
		files("same=0", "edited=2", "new=x", "modded=1"), patch.Options{})
	testkit.Must(t, err)
	g.expect("edited=2")

	g.save("mod.rpak", "no pack")
	if change := g.next(); !errors.Is(change.Err, gamepak.ErrNotPack) || change.Paths != nil {
		t.Errorf("a damaged pack gave %+v", change)
	}
	if content, err := fs.ReadFile(g.assets, "modded"); string(content) != "mod" {
		t.Errorf("the mod now gives %q, %v", content, err)
	}
	testkit.Must(t, os.RemoveAll(g.path("dist")))
	g.pack("dist/core.fores", "same=0", "edited=3", "new=x", "modded=1")
	g.expect("edited=3")
}

func TestEditedRemovals(t *testing.T) {
	g := newGame(t)
	g.pack("core.rpak", "a=0", "b=0", "c=0", "d=0")
	g.pack("mod.rpak", vfs.RemovalsName+"=a")
	g.save("loose/"+vfs.RemovalsName, "c")
	g.watch("core.rpak", "mod.rpak", "loose")
	g.pack("mod.rpak", vfs.RemovalsName+"=b")
	g.expect("a=0", "b=")
	g.save("loose/"+vfs.RemovalsName, "d")
	g.expect("c=0", "d=")
}

func TestARebuiltZipFile(t *testing.T) {
	g := newGame(t)
	save := func(pairs ...string) {
		var content strings.Builder
		w := zip.NewWriter(&content)
		testkit.Must(t, errors.Join(w.AddFS(files(pairs...)), w.Close()))
		g.save("mod.zip", content.String())
	}
	save("a=0", "b=0")
	g.watch("mod.zip")
	save("a=1", "b=0")
	g.expect("a=1")
}

func TestAPackRebuiltBeforeWatchingStarted(t *testing.T) {
	g := newGame(t)
	g.pack("core.rpak", "a=0")
	testkit.Must(t, g.assets.MountPath(g.path("core.rpak")))
	g.pack("core.rpak", "a=longer")
	g.watch()
	g.expect("a=longer")
}

func TestLayersThatTheGameChanges(t *testing.T) {
	g := newGame(t)
	testkit.Must(t, g.assets.Mount(
		vfs.Layer{Name: "base", FS: files("text/extra=base", "map=base")},
		vfs.Layer{Name: "en", FS: files("menu=en", "extra=en", "title=en"), Prefix: "text"},
		vfs.Layer{Name: "mod", FS: files("text/title=mod")}))
	g.watch()
	g.save("fr/menu", "fr")
	testkit.Must(t, g.assets.Replace("en", vfs.Layer{Name: "fr", FS: os.DirFS(g.path("fr")), Prefix: "text"}))
	g.expect("text/menu=fr", "text/extra=base")
	g.save("fr/menu", "edited")
	g.expect("text/menu=edited")

	testkit.Must(t, g.watcher.Close())
	if _, open := <-g.watcher.Changes(); open {
		t.Error("the channel is open after Close")
	}
}
