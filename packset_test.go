package gamepak_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/crashdisk"
	"github.com/gamepak/gamepak/patch"
)

// saying returns files that all hold text.
func saying(text string, names ...string) testkit.Files {
	files := testkit.Files{}
	for _, name := range names {
		files[name] = []byte(text)
	}
	return files
}

func install(t testing.TB, fsys disk.FS, path string, files testkit.Files) {
	testkit.Must(t, disk.MkdirAll(fsys, filepath.Dir(path)))
	testkit.Must(t, disk.WriteFile(fsys, path, packOf(t, gamepak.Fores, files), 0o666))
}

func patchInSet(t *testing.T, set gamepak.PackSet, name string, files testkit.Files) {
	pair, err := set.Pair(name)
	testkit.Must(t, err)
	fsys, _ := set.Opener.Disk.(disk.FS)
	_, err = patch.Apply(t.Context(), pair, files.FS(), patch.Options{AllowRemoval: true, Disk: fsys})
	testkit.Must(t, err)
}

// sampleSet has packs on both sides of Embedded, a read-only base with a
// patch, and a base that the writable folder replaces.
func sampleSet(t *testing.T) (gamepak.PackSet, *crashdisk.Disk) {
	d := crashdisk.New()
	set := gamepak.PackSet{
		Names:    []string{"Early", gamepak.EmbeddedName, "Core", "Mod"},
		Dirs:     []string{"game", "user"},
		Embedded: packOf(t, gamepak.Fores, saying("embedded", "b", "c", "d")),
		Opener:   gamepak.Opener{Disk: d},
	}
	install(t, d, "game/Early.fores", saying("early", "a", "b"))
	install(t, d, "game/Core.fores", saying("old core", "gone"))
	install(t, d, "game/Mod.fores", saying("old mod", "gone"))
	install(t, d, "user/Mod.fores", saying("mod", "d", "z"))
	patchInSet(t, set, "Core", saying("core", "c", "d", "e"))
	return set, d
}

// wantSet checks each file's content, and the order of the files.
func wantSet(t *testing.T, set gamepak.PackSet, indexed bool, want string) {
	t.Helper()
	a, err := set.Open()
	testkit.Must(t, err)
	defer a.Close()
	testkit.Must(t, a.Verify(t.Context(), gamepak.VerifyOptions{}))
	got := ""
	for e := range a.ByPrecedence() {
		content, err := a.ReadFile(e.Path)
		testkit.Must(t, err)
		got += fmt.Sprintf("%s/%s=%s ", e.Pack, e.Path, content)
	}
	if got != want || a.Info().Indexed != indexed {
		t.Errorf("got %q, indexed %v; want %q, indexed %v", got, a.Info().Indexed, want, indexed)
	}
}

const sampleListing = "Mod/d=mod Mod/z=mod Core/c=core Core/e=core Embedded/b=embedded Early/a=early "

func writeIndex(t testing.TB, set gamepak.PackSet) string {
	summary, err := set.WriteIndex(t.Context())
	testkit.Must(t, err)
	return summary.Path
}

func TestPackSetIsTheSameThroughItsIndex(t *testing.T) {
	set, d := sampleSet(t)
	// A patch outside the writable folder does not count.
	_, err := patch.Apply(t.Context(), gamepak.PairOf("game/Early.fores"), saying("no", "a").FS(),
		patch.Options{Disk: d})
	testkit.Must(t, err)
	wantSet(t, set, false, sampleListing)
	writeIndex(t, set)
	wantSet(t, set, true, sampleListing)

	testkit.Must(t, d.Rename("user/Mod.fores", "user/Mod.fores.fobackup"))
	wantSet(t, set, true, sampleListing)

	set.Names = []string{"Mod", "Core"}
	wantSet(t, set, false, "Core/c=core Core/d=core Core/e=core Mod/z=mod ")
}

func TestStaleIndexIsPassedOverAndRefreshed(t *testing.T) {
	set, d := sampleSet(t)
	writeIndex(t, set)
	for _, change := range []func(){
		func() { // the same files from another commit
			patchInSet(t, set, "Core", saying("other", "x"))
			patchInSet(t, set, "Core", saying("core", "c", "d", "e"))
		},
		func() { // and from another base
			pair, _ := set.Pair("Core")
			_, err := patch.Compact(t.Context(), pair, patch.Options{Disk: d})
			testkit.Must(t, err)
		},
	} {
		change()
		wantSet(t, set, false, sampleListing)
		testkit.Must(t, gamepak.PackSet{Dirs: set.Dirs, Opener: set.Opener}.RefreshIndex(t.Context()))
		wantSet(t, set, true, sampleListing)
	}

	for _, gone := range [][]string{{"user/Mod.fores", "game/Mod.fores"}, {"user/Core.fores", "game/Core.fores"}} {
		for _, name := range gone {
			testkit.Must(t, d.Remove(name))
		}
		_, err := set.Opener.Open("user/" + gamepak.IndexName)
		wantError(t, err, gamepak.ErrStaleIndex, ".fores in user")
		testkit.Must(t, set.RefreshIndex(t.Context()))
	}
	_, err := set.Opener.Open("user/" + gamepak.IndexName)
	wantError(t, err, fs.ErrNotExist, "")
	_, err = set.Open()
	wantError(t, err, fs.ErrNotExist, "Core.fores in game or user")
}

func TestDamagedIndexNeverShows(t *testing.T) {
	set, d := sampleSet(t)
	path := writeIndex(t, set)
	sound, err := disk.ReadFile(d, path)
	testkit.Must(t, err)
	for i := range sound {
		flipped := slices.Clone(sound)
		flipped[i] ^= 0xff
		for _, damaged := range [][]byte{flipped, sound[:i]} {
			testkit.Must(t, disk.WriteFile(d, path, damaged, 0o666))
			wantSet(t, set, false, sampleListing)
		}
	}
}

func TestWriteIndexSurvivesEveryFault(t *testing.T) {
	set, start := sampleSet(t)
	path := writeIndex(t, set)
	old, _ := disk.ReadFile(start, path)
	patchInSet(t, set, "Mod", saying("mod", "d", "y", "z"))
	job := func(d *crashdisk.Disk) error {
		set.Opener.Disk = d
		_, err := set.WriteIndex(t.Context())
		return err
	}
	crashdisk.EveryFault(t, start, job, func(t *testing.T, d *crashdisk.Disk, done bool) {
		const want = "Mod/d=mod Mod/y=mod Mod/z=mod Core/c=core Core/e=core Embedded/b=embedded Early/a=early "
		now, err := disk.ReadFile(d, path)
		testkit.Must(t, err)
		set.Opener.Disk = d
		wantSet(t, set, done || !bytes.Equal(now, old), want)
		testkit.Must(t, job(d))
		wantSet(t, set, true, want)
	})
}

func TestIndependentReaderAcceptsIndex(t *testing.T) {
	dir := copyOfVector(t, "index")
	want := testkit.Strict(t, filepath.Join(dir, gamepak.IndexName))
	testkit.Must(t, os.Remove(filepath.Join(dir, gamepak.IndexName)))
	path := writeIndex(t, gamepak.PackSet{Dirs: []string{dir}, Names: []string{"Core", "Mod"}})
	if got := testkit.Strict(t, path); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPackSetOverAnAPK(t *testing.T) {
	set := gamepak.PackSet{
		Names: []string{"Pack"},
		Dirs:  []string{filepath.Join(testkit.Vectors(), "valid", "game.apk") + "!/assets/Resources", t.TempDir()},
	}
	patchInSet(t, set, "Pack", testkit.Files{"new": []byte("text"), "nothing": {}})
	writeIndex(t, set)
	wantSet(t, set, true, "Pack/new=text Pack/nothing= ")
}

func TestPackSetRefusesWhatIsNoForesBase(t *testing.T) {
	set, d := sampleSet(t)
	testkit.Must(t, disk.WriteFile(d, "user/Other.fores", packOf(t, gamepak.RPAK, smallGame()), 0o666))
	testkit.Must(t, d.Rename(writeIndex(t, set), "user/Index.fores"))
	for name, text := range map[string]string{
		"Other": "only fores bases", "Index": "Index.fores", "../game/Core": "no name for a pack",
		"Core.patch": "no name for a pack",
	} {
		set.Names = []string{name}
		_, err := set.Open()
		wantError(t, err, nil, text)
	}
}

func BenchmarkPackSetOpen(b *testing.B) {
	set := gamepak.PackSet{Dirs: []string{b.TempDir()}}
	for pack := range 50 {
		files := testkit.Files{}
		for i := range 2000 {
			name := fmt.Sprintf("art/group%02d/pack%02d-sprite%04d.png", i%40, pack, i)
			files[name] = []byte(name)
		}
		set.Names = append(set.Names, fmt.Sprint("Pack", pack))
		install(b, disk.OS, filepath.Join(set.Dirs[0], set.Names[pack]+".fores"), files)
	}
	mount := func(b *testing.B) {
		for b.Loop() {
			a, err := set.Open()
			testkit.Must(b, err)
			testkit.Must(b, a.Close())
		}
	}
	b.Run("one by one", mount)
	writeIndex(b, set)
	b.Run("index", mount)
}
