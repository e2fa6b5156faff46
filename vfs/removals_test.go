package vfs_test

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"testing"
	"testing/fstest"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/vfs"
)

func TestMountedModsShowWhatBakingThemLeaves(t *testing.T) {
	paths := []string{"a", "b", "d/a", "d/b", "d/e/a", "d/e/b", "f/a"}
	removable := append([]string{"d", "d/e", "f"}, paths...)
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		var stack vfs.FS
		var folders []string
		for i := range 4 {
			files, list := testkit.Files{}, ""
			for _, name := range paths {
				if i == 0 || random.IntN(4) == 0 {
					files[name] = fmt.Append(nil, name, i)
				}
			}
			for range random.IntN(3) {
				list += removable[random.IntN(len(removable))] + "\n"
			}
			if i > 0 {
				files[vfs.RemovalsName] = []byte(list)
			}
			folders = append(folders, files.Folder(t))
			layer, err := vfs.OpenLayer(folders[i], gamepak.Opener{})
			testkit.Must(t, err)
			layer.Static = random.IntN(2) == 0
			testkit.Must(t, stack.Mount(layer))
		}
		w := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{})
		_, err := w.AddSources(t.Context(), folders, gamepak.SourceOptions{})
		testkit.Must(t, err)
		b, err := w.Bytes(t.Context())
		testkit.Must(t, err)
		baked, err := gamepak.OpenBytes(b)
		testkit.Must(t, err)

		if got, want := testkit.Hashes(t, &stack), testkit.Hashes(t, baked); !maps.Equal(got, want) {
			t.Fatalf("seed %d: mounted %v, baked %v", seed, got, want)
		}
		for _, name := range append(paths, vfs.RemovalsName) {
			if _, err := stack.Stat(name); (err == nil) != baked.Contains(name) {
				t.Fatalf("seed %d: %s: %v", seed, name, err)
			}
		}
	}
}

func TestRemovalsFollowPrefixAndFoldingAndEndWithTheirMod(t *testing.T) {
	stack := vfs.New(vfs.Options{FoldNames: true})
	testkit.Must(t, stack.Mount(
		vfs.Layer{Name: "game", FS: testkit.Files{"ui/logo.png": nil, "ui/font": nil, "logo.png": nil}.FS()},
		vfs.Layer{Name: "mod", Prefix: "ui", FS: testkit.Files{vfs.RemovalsName: []byte("LOGO.png")}.FS()},
	))
	testkit.Must(t, fstest.TestFS(stack, "ui/font", "logo.png"))
	if names, _ := fs.Glob(stack, "ui/*"); len(names) != 1 {
		t.Errorf("ui holds %q", names)
	}
	testkit.Must(t, stack.Unmount("mod"))
	if _, err := stack.Stat("ui/logo.png"); err != nil {
		t.Error(err)
	}
}
