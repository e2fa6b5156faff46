package vfs_test

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/vfs"
)

type closeCounter int

func (c *closeCounter) Close() error { *c++; return nil }

func TestReplaceKeepsTheLayersPlace(t *testing.T) {
	for _, static := range []bool{false, true} {
		layer := func(name string, paths ...string) vfs.Layer {
			files := testkit.Files{}
			for _, path := range paths {
				files[path] = []byte(name)
			}
			return vfs.Layer{Name: name, FS: files.FS(), Static: static, Closer: new(closeCounter)}
		}
		var assets vfs.FS
		english, french := layer("en", "menu", "intro", "en/only"), layer("fr", "menu", "intro", "ui/font")
		testkit.Must(t, assets.Mount(layer("base", "menu", "intro", "map"), english, layer("mod", "menu", "ui")))
		open, err := assets.Open("intro")
		testkit.Must(t, err)

		if err := assets.Replace("de", french); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("replacing an absent layer: %v", err)
		}
		if err := assets.Replace("en", layer("mod")); !errors.Is(err, fs.ErrExist) {
			t.Errorf("taking the name of another layer: %v", err)
		}
		testkit.Must(t, assets.Replace("en", french))
		for path, want := range map[string]string{
			"menu": "mod", "intro": "fr", "map": "base", "ui": "mod", "ui/font": "", "en/only": "",
		} {
			if got, _ := assets.Which(path); got != want {
				t.Errorf("static %v: %s comes from %q, want %q", static, path, got, want)
			}
		}
		closes := english.Closer.(*closeCounter)
		whileOpen := *closes
		testkit.Must(t, open.Close())
		if whileOpen != 0 || *closes != 1 {
			t.Errorf("the old layer was closed %d times with a file open, and %d in all", whileOpen, *closes)
		}
	}
}
