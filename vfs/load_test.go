package vfs_test

import (
	"bytes"
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/vfs"
)

// moddedGame mounts two packs, one under a prefix, and a folder. It returns the base pack's
// bytes, and what each name should read as.
func moddedGame(t *testing.T) (assets *vfs.FS, base []byte, want testkit.Files) {
	t.Helper()
	assets = vfs.New(vfs.Options{FoldNames: true})
	t.Cleanup(func() { testkit.Must(t, assets.Close()) })
	mount := func(name, prefix string, files testkit.Files) []byte {
		w := gamepak.NewWriter(gamepak.Fores, gamepak.WriteOptions{})
		testkit.Must(t, w.AddFS(files.FS()))
		pack, err := w.Bytes(t.Context())
		testkit.Must(t, err)
		a, err := gamepak.OpenBytes(pack)
		testkit.Must(t, err)
		testkit.Must(t, assets.Mount(vfs.Layer{Name: name, FS: a, Prefix: prefix, Closer: a}))
		return pack
	}
	want = testkit.Files{
		"stored": testkit.Noise(1, 5000), "Maps/One": testkit.Text(2, 9000),
		"voices/hello": testkit.Text(3, 700), "rules": []byte("modded"),
	}
	base = mount("base", "", testkit.Files{
		"stored": want["stored"], "maps/one": want["Maps/One"], "voices/hello": {1}, "rules": {2},
	})
	mount("french", "voices", testkit.Files{"hello": want["voices/hello"]})
	testkit.Must(t, assets.MountPath(testkit.Files{"rules": want["rules"]}.Folder(t)))
	return assets, base, want
}

func TestFastReadsServeTheWinningLayer(t *testing.T) {
	assets, base, want := moddedGame(t)
	names := []string{"rules", "voices/hello", "stored", "Maps/One"}
	loaded, err := gamepak.Load(t.Context(), assets, names, gamepak.LoadOptions{})
	testkit.Must(t, err)
	buf := make([]byte, 10_000)
	for i, name := range names {
		into, err := assets.ReadInto(buf, name)
		testkit.Must(t, err)
		testkit.Must(t, assets.View(name, func(viewed []byte) error {
			if w := want[name]; !bytes.Equal(loaded[i], w) || !bytes.Equal(into, w) || !bytes.Equal(viewed, w) {
				t.Errorf("%s differs", name)
			}
			if &into[0] != &buf[0] || name == "stored" && &viewed[0] != &base[bytes.Index(base, viewed)] {
				t.Errorf("%s was read into new memory", name)
			}
			return nil
		}))
	}
}

func TestFastReadsNameTheFileAndLayer(t *testing.T) {
	assets, base, want := moddedGame(t)
	base[bytes.Index(base, want["stored"])]++
	for name, kind := range map[string]error{
		"stored": gamepak.ErrDamaged, "typo": fs.ErrNotExist, "/x": fs.ErrInvalid,
	} {
		_, wantErr := assets.ReadFile(name)
		_, loadErr := gamepak.Load(t.Context(), assets, []string{"rules", name}, gamepak.LoadOptions{})
		for _, err := range []error{loadErr, assets.View(name, func([]byte) error { return nil })} {
			if !errors.Is(err, kind) || err.Error() != wantErr.Error() ||
				name == "stored" && !strings.Contains(err.Error(), "layer base") {
				t.Errorf("got %v, want %v", err, wantErr)
			}
		}
	}
}

func TestUnmountingDoesNotDisturbALoad(t *testing.T) {
	assets, _, want := moddedGame(t)
	base, names, used := assets.Layers()[0], []string{"stored", "Maps/One", "voices/hello"}, 0
	oneAtATime := gamepak.LoadOptions{Memory: 1}
	err := gamepak.LoadEach(t.Context(), assets, names, oneAtATime, func(i int, content []byte) error {
		if used++; !bytes.Equal(content, want[names[i]]) {
			t.Errorf("%s differs", names[i])
		}
		return assets.Close()
	})
	if err != nil || used != len(names) {
		t.Errorf("%v after %d files", err, used)
	}
	if _, err := fs.ReadFile(base.FS, "stored"); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("after the load, reading the layer gives %v", err)
	}
}
