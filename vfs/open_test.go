package vfs_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/vfs"
)

func packOf(t testing.TB, format gamepak.Format, o gamepak.WriteOptions, files testkit.Files) []byte {
	t.Helper()
	w := gamepak.NewWriter(format, o)
	testkit.Must(t, w.AddFS(files.FS()))
	b, err := w.Bytes(t.Context())
	testkit.Must(t, err)
	return b
}

func rpakOf(t testing.TB, files testkit.Files) []byte {
	t.Helper()
	return packOf(t, gamepak.RPAK, gamepak.WriteOptions{}, files)
}

func zipOf(t testing.TB, method uint16, files testkit.Files) []byte {
	t.Helper()
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	for name, content := range files {
		w, err := z.CreateHeader(&zip.FileHeader{Name: name, Method: method})
		testkit.Must(t, err)
		_, err = w.Write(content)
		testkit.Must(t, err)
	}
	testkit.Must(t, z.Close())
	return b.Bytes()
}

// saying returns files that each hold text.
func saying(text string, names ...string) testkit.Files {
	files := testkit.Files{}
	for _, name := range names {
		files[name] = []byte(text)
	}
	return files
}

// mountedIn enters a new folder that holds files, and mounts paths of it.
func mountedIn(t *testing.T, files testkit.Files, paths ...string) *vfs.FS {
	t.Helper()
	t.Chdir(files.Folder(t))
	f := mounted(t, vfs.Options{})
	testkit.Must(t, f.MountPath(paths...))
	return f
}

func TestEveryKindOfLayerOverlays(t *testing.T) {
	f := mountedIn(t, testkit.Files{
		"base.rpak": rpakOf(t, saying("rpak", "a/1", "a/2", "a/3", "a/4", "a/5", "a.txt")),
		"dlc.fores": packOf(t, gamepak.Fores, gamepak.WriteOptions{}, saying("fores", "a/2", "a/3", "a/4", "a/5")),
		"game.apk": zipOf(t, zip.Store, testkit.Files{
			"m.rayzr": packOf(t, gamepak.Rayzr, gamepak.WriteOptions{}, saying("rayzr", "a/3", "a/4", "a/5")),
		}),
		"mod.zip":    zipOf(t, zip.Deflate, saying("zip", `a\4`, "./a/5", "../outside")),
		"folder/a/5": []byte("folder"),
	}, "base.rpak", "dlc.fores", "game.apk!/m.rayzr", "mod.zip", "folder")
	again, err := vfs.OpenLayer("dlc.fores", gamepak.Opener{})
	testkit.Must(t, err)
	testkit.Must(t, f.Mount(vfs.Layer{Name: "again", FS: again.FS, Closer: again, Prefix: "x/y"}))
	wantContents(t, f, map[string]string{
		"a.txt": "rpak", "a/1": "rpak", "a/2": "fores", "a/3": "rayzr", "a/4": "zip", "a/5": "folder",
		"x/y/a/2": "fores", "x/y/a/3": "fores", "x/y/a/4": "fores", "x/y/a/5": "fores",
	})
}

func TestAPackSetIsALayer(t *testing.T) {
	fores := func(files testkit.Files) []byte { return packOf(t, gamepak.Fores, gamepak.WriteOptions{}, files) }
	f := mountedIn(t, testkit.Files{
		"game.apk": zipOf(t, zip.Store, testkit.Files{
			"assets/Core.fores": fores(saying("core", "a", "b", "c")),
		}),
		"files/Maps.fores": fores(saying("maps", "b", "c")),
		"mod/c":            []byte("mod"),
	})
	set, err := gamepak.PackSet{Names: []string{"Core", "Maps"}, Dirs: []string{"game.apk!/assets", "files"}}.Open()
	testkit.Must(t, err)
	testkit.Must(t, f.Mount(vfs.Layer{Name: "game", FS: set, Closer: set}))
	testkit.Must(t, f.MountPath("mod"))
	wantContents(t, f, map[string]string{"a": "core", "b": "maps", "c": "mod"})
}

func TestFilesSeekAndOutliveTheirLayer(t *testing.T) {
	song := testkit.Files{"song": testkit.Text(1, 100_000)}
	for _, path := range []string{"a.rpak", "a.zip", "a"} {
		f := mountedIn(t, testkit.Files{
			"a.rpak": rpakOf(t, song), "a.zip": zipOf(t, zip.Deflate, song), "a/song": song["song"],
		}, path)
		file, err := f.Open("song")
		testkit.Must(t, err)
		testkit.Must(t, f.Unmount(path))
		for _, back := range []int64{10, 70_000, 100_000} {
			_, err := file.(io.Seeker).Seek(-back, io.SeekEnd)
			testkit.Must(t, err)
			if got, err := io.ReadAll(file); err != nil || !bytes.Equal(got, song["song"][100_000-back:]) {
				t.Errorf("%s: the last %d bytes came as %d, %v", path, back, len(got), err)
			}
		}
		testkit.Must(t, file.Close())
	}
}

func TestDamageIsNotHiddenByALowerLayer(t *testing.T) {
	mod := saying("modded", "a")
	for name, b := range map[string][]byte{"mod.rpak": rpakOf(t, mod), "mod.zip": zipOf(t, zip.Store, mod)} {
		broken := bytes.Replace(b, []byte("modded"), []byte("muddle"), 1)
		f := mountedIn(t, testkit.Files{"base/a": nil, name: broken}, "base", name)
		if _, err := f.ReadFile("a"); !errors.Is(err, gamepak.ErrDamaged) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOpenLayerRefusals(t *testing.T) {
	whole := zipOf(t, zip.Deflate, saying("x", "a"))
	t.Chdir(testkit.Files{
		"cut.zip":   whole[:len(whole)-5],
		"deep.zip":  zipOf(t, zip.Store, saying("x", strings.Repeat("a/", 300)+"a")),
		"clash.zip": zipOf(t, zip.Store, saying("x", "a", "a/b")),
		"notes.txt": []byte("hello"),
	}.Folder(t))
	for path, want := range map[string]string{
		"cut.zip": "damaged", "deep.zip": "over a limit", "clash.zip": "both a file and a folder",
		"notes.txt": "not a pack",
	} {
		var f vfs.FS
		if err := f.MountPath(".", path); err == nil || !strings.Contains(err.Error(), want) ||
			!strings.Contains(err.Error(), path) || f.Layers() != nil {
			t.Errorf("%s: got %v and %d layers, want %q and none", path, err, len(f.Layers()), want)
		}
	}
}

func TestZipKeepsToTheReadLimit(t *testing.T) {
	t.Chdir(testkit.Files{"mod.zip": zipOf(t, zip.Deflate, testkit.Files{"big": make([]byte, 1001)})}.Folder(t))
	f := mounted(t, vfs.Options{Opener: gamepak.Opener{Limits: gamepak.Limits{ReadSize: 1000}}})
	testkit.Must(t, f.MountPath("mod.zip"))
	if _, err := f.ReadFile("big"); !errors.Is(err, gamepak.ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func TestImpliedFoldersCountAgainstTheIndexLimit(t *testing.T) {
	t.Chdir(testkit.Files{"deep.rpak": rpakOf(t, saying("x", strings.Repeat("a/", 200)+"a"))}.Folder(t))
	f := mounted(t, vfs.Options{Opener: gamepak.Opener{Limits: gamepak.Limits{IndexSize: 10_000}}})
	if err := f.MountPath("deep.rpak"); !errors.Is(err, gamepak.ErrLimit) ||
		!strings.Contains(err.Error(), "files and folders") {
		t.Errorf("got %v", err)
	}
}

func TestAFolderShowsEditsAtOnce(t *testing.T) {
	f := mountedIn(t, testkit.Files{
		"base.rpak": rpakOf(t, saying("base", "a")), "mod/b": []byte("mod"),
	}, "base.rpak", "mod")
	wantContents(t, f, map[string]string{"a": "base", "b": "mod"})
	testkit.Must(t, os.Rename("mod/b", "mod/a"))
	wantContents(t, f, map[string]string{"a": "mod"})
	testkit.Must(t, os.Remove("mod/a"))
	wantContents(t, f, map[string]string{"a": "base"})
}

func TestAFolderIsConfined(t *testing.T) {
	f := mountedIn(t, testkit.Files{"secret": nil, "mod/real/a": []byte("a")}, "mod")
	testkit.Symlink(t, "real", "mod/alias")
	testkit.Must(t, errors.Join(os.Symlink("..", "mod/real/up"), os.Symlink("nowhere", "mod/dangling")))
	wantContents(t, f, map[string]string{"real/a": "a", "alias/a": "a"})

	testkit.Must(t, os.Symlink("../secret", "mod/leak"))
	for _, name := range []string{"leak", "../secret"} {
		if _, err := f.ReadFile(name); err == nil || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v, want a refusal", name, err)
		}
	}
}

func TestTheSameModWinsInWhateverOrderTheyWereMade(t *testing.T) {
	mods := testkit.Files{
		"a.rpak": rpakOf(t, saying("a", "x")), "b.ZIP": zipOf(t, zip.Store, saying("b", "x")),
		"readme.txt": nil, "._b.zip": nil, "c.patch.fores": nil,
	}
	order := []string{"a.rpak", "b.ZIP", "readme.txt", "._b.zip", "c.patch.fores"}
	for range 2 {
		dir := t.TempDir()
		for _, name := range order {
			testkit.Must(t, os.WriteFile(filepath.Join(dir, name), mods[name], 0o666))
		}
		paths, err := vfs.FindMods(dir)
		testkit.Must(t, err)
		f := mounted(t, vfs.Options{})
		testkit.Must(t, f.MountPath(paths...))
		wantFile(t, f, "x", "b")
		slices.Reverse(order)
	}
}

// descriptors counts the process's open files, where the system lists them.
func descriptors() int {
	entries, _ := os.ReadDir("/proc/self/fd")
	return len(entries)
}

func TestRemountingDuringReads(t *testing.T) {
	f := mountedIn(t, testkit.Files{
		"base.rpak": rpakOf(t, saying("base", "d/a", "d/b")),
		"mod.rpak":  rpakOf(t, saying("mod", "d/a")),
		"mod.zip":   zipOf(t, zip.Deflate, saying("mod", "d/a")),
		"mod/d/a":   []byte("mod"),
	}, "base.rpak")
	before := descriptors()
	var stop atomic.Bool
	var sawMod atomic.Int64
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for ; !stop.Load(); runtime.Gosched() {
				got, err := readEveryWay(f)
				if err != nil || got != "base" && got != "mod" {
					t.Errorf("read %q, %v", got, err)
					return
				}
				if got == "mod" {
					sawMod.Add(1)
				}
			}
		})
	}
	for i := 0; (i < 300 || sawMod.Load() == 0) && !t.Failed(); i++ {
		mod := []string{"mod.rpak", "mod.zip", "mod"}[i%3]
		err := f.MountPath(mod)
		runtime.Gosched()
		if err := errors.Join(err, f.Unmount(mod)); err != nil {
			t.Error(err)
		}
	}
	stop.Store(true)
	readers.Wait()
	if after := descriptors(); after > before {
		t.Errorf("%d descriptors are open, and %d were before", after, before)
	}
}

func readEveryWay(f *vfs.FS) (string, error) {
	if entries, err := f.ReadDir("d"); err != nil || len(entries) != 2 {
		return "", errors.Join(err, fmt.Errorf("listed %v", entries))
	}
	_, statErr := f.Stat("d/a")
	_, readErr := f.ReadFile("d/a")
	data, err := fs.ReadFile(struct{ fs.FS }{f}, "d/a") // through Open
	return string(data), errors.Join(statErr, readErr, err)
}

func FuzzZipLayer(f *testing.F) {
	f.Add(zipOf(f, zip.Store, saying("x", "a/b", "c")))
	f.Add(zipOf(f, zip.Deflate, saying("xxxxxxxx", `A\b`, "a/c")))
	f.Fuzz(func(t *testing.T, b []byte) {
		memory := disk.NewMemory()
		testkit.Must(t, disk.WriteFile(memory, "mod.zip", b, 0o666))
		stack := mounted(t, vfs.Options{FoldNames: len(b)%2 == 0, Opener: gamepak.Opener{Disk: memory}})
		if stack.MountPath("mod.zip") != nil {
			return
		}
		testkit.Must(t, fs.WalkDir(stack, ".", func(name string, d fs.DirEntry, err error) error {
			if err == nil && !d.IsDir() {
				if _, err := stack.ReadFile(name); err != nil && !errors.Is(err, gamepak.ErrDamaged) {
					return err
				}
			}
			return err
		}))
	})
}
