package patch_test

import (
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/crashdisk"
	"github.com/gamepak/gamepak/patch"
)

var (
	must = testkit.Must
	pair = gamepak.PairOf("game/Core.fores")

	v1 = testkit.Files{
		"big.bin": testkit.Noise(1, 3000), "empty": {}, "maps/a.txt": testkit.Text(2, 900),
		"maps/b.txt": testkit.Text(3, 700),
	}
	// An edit, a rename, a deletion and two equal additions.
	v2 = testkit.Files{
		"moved.bin": v1["big.bin"], "empty": {}, "maps/a.txt": testkit.Text(4, 900),
		"new1": testkit.Noise(5, 400), "new2": testkit.Noise(5, 400),
	}
	v3 = v2.With("sounds/hit.ogg", testkit.Noise(6, 500))
)

func writeBase(t testing.TB, fsys disk.FS, path string, files testkit.Files) error {
	w := gamepak.NewWriter(gamepak.Fores, gamepak.WriteOptions{Disk: fsys})
	must(t, w.AddFS(files.FS()))
	_, err := w.WriteFile(t.Context(), path)
	return err
}

// history returns a disk with the first version as the base, and a commit for each other.
func history(t testing.TB, first testkit.Files, later ...testkit.Files) *crashdisk.Disk {
	d := crashdisk.New()
	must(t, disk.MkdirAll(d, "game"))
	must(t, writeBase(t, d, pair.Base, first))
	for _, files := range later {
		apply(t, d, files)
	}
	return d
}

func apply(t testing.TB, fsys disk.FS, files testkit.Files) patch.Summary {
	t.Helper()
	summary, err := patch.Apply(t.Context(), pair, files.FS(), patch.Options{AllowRemoval: true, Disk: fsys})
	must(t, err)
	return summary
}

func open(t testing.TB, fsys disk.FS, pair gamepak.Pair) *gamepak.Archive {
	t.Helper()
	a, err := gamepak.Opener{Disk: fsys}.OpenPair(pair)
	must(t, err)
	t.Cleanup(func() { _ = a.Close() })
	return a
}

func inMemory(t testing.TB, format gamepak.Format, files testkit.Files) *gamepak.Archive {
	w := gamepak.NewWriter(format, gamepak.WriteOptions{})
	must(t, w.AddFS(files.FS()))
	b, err := w.Bytes(t.Context())
	must(t, err)
	a, err := gamepak.OpenBytes(b)
	must(t, err)
	return a
}

// shows reports whether a holds exactly files.
func shows(a *gamepak.Archive, files testkit.Files) bool {
	for name, want := range files {
		if got, err := a.ReadFile(name); err != nil || string(got) != string(want) {
			return false
		}
	}
	return a.Len() == len(files)
}

// wantState checks that the pair is sound and is one of the versions.
func wantState(t testing.TB, fsys disk.FS, versions ...testkit.Files) {
	t.Helper()
	a := open(t, fsys, pair)
	defer a.Close()
	must(t, a.Verify(t.Context(), gamepak.VerifyOptions{}))
	for _, files := range versions {
		if shows(a, files) {
			return
		}
	}
	t.Fatalf("the pair shows none of the %d expected versions: %+v", len(versions), a.Info())
}

func read(t testing.TB, fsys disk.FS, name string) []byte {
	t.Helper()
	b, err := disk.ReadFile(fsys, name)
	must(t, err)
	return b
}

func flip(t testing.TB, fsys disk.FS, name string, offset int64) {
	b := read(t, fsys, name)
	b[offset] ^= 1
	must(t, disk.WriteFile(fsys, name, b, 0o666))
}

func wantFiles(t testing.TB, fsys disk.FS, n int) {
	t.Helper()
	if list, err := fsys.ReadDir("game"); len(list) != n {
		t.Fatalf("the folder holds %v (%v), want %d files", list, err, n)
	}
}
