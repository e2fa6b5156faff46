package vfs_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/vfs"
)

// layer holds the given files, each containing the layer's name.
func layer(name string, static bool, paths ...string) vfs.Layer {
	files := make(fstest.MapFS)
	for _, p := range paths {
		files[p] = &fstest.MapFile{Data: []byte(name)}
	}
	return vfs.Layer{Name: name, FS: files, Static: static}
}

func mounted(t testing.TB, opts vfs.Options, layers ...vfs.Layer) *vfs.FS {
	t.Helper()
	f := vfs.New(opts)
	testkit.Must(t, f.Mount(layers...))
	t.Cleanup(func() { testkit.Must(t, f.Close()) })
	return f
}

// contents walks a file system and reads every file.
func contents(t rapid.TB, fsys fs.FS) map[string]string {
	t.Helper()
	files := make(map[string]string)
	testkit.Must(t, fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := fs.ReadFile(fsys, name)
		files[name] = string(data)
		return err
	}))
	return files
}

func wantContents(t *testing.T, fsys fs.FS, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, contents(t, fsys)); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
	testkit.Must(t, fstest.TestFS(fsys, slices.Collect(maps.Keys(want))...))
}

func wantFile(t *testing.T, fsys fs.FS, name, want string) {
	t.Helper()
	if got, err := fs.ReadFile(fsys, name); string(got) != want || err != nil {
		t.Errorf("%s holds %q, %v; want %q", name, got, err, want)
	}
}

func staticAndLive(t *testing.T, test func(t *testing.T, static bool)) {
	t.Run("static", func(t *testing.T) { test(t, true) })
	t.Run("live", func(t *testing.T) { test(t, false) })
}

func TestListingsMergeUntilUnmount(t *testing.T) {
	staticAndLive(t, func(t *testing.T, static bool) {
		f := mounted(t, vfs.Options{}, layer("base", static, "levels/1", "levels/3"),
			layer("mod", static, "levels/2", "levels/3"))
		wantContents(t, f, map[string]string{"levels/1": "base", "levels/2": "mod", "levels/3": "mod"})
		testkit.Must(t, f.Unmount("mod"))
		wantContents(t, f, map[string]string{"levels/1": "base", "levels/3": "base"})
		testkit.Must(t, f.Unmount("base"))
		wantContents(t, f, map[string]string{})
	})
}

func TestFileAgainstFolder(t *testing.T) {
	staticAndLive(t, func(t *testing.T, static bool) {
		f := mounted(t, vfs.Options{}, layer("low", static, "a/x"), layer("middle", static, "a"))
		wantContents(t, f, map[string]string{"a": "middle"})
		testkit.Must(t, f.Mount(layer("top", static, "a/y")))
		wantContents(t, f, map[string]string{"a/y": "top"})
		if _, err := f.Stat("a/x"); !os.IsNotExist(err) {
			t.Errorf("a/x, which the file a hid: got %v", err)
		}
		got, err := f.Overrides(t.Context())
		testkit.Must(t, err)
		want := []vfs.Override{
			{Path: "a", Winner: "top", Hidden: []string{"middle"}},
			{Path: "a/x", Winner: "middle", Hidden: []string{"low"}},
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestFoldedNames(t *testing.T) {
	staticAndLive(t, func(t *testing.T, static bool) {
		f := mounted(t, vfs.Options{FoldNames: true},
			layer("base", static, "maps/caf\u00e9", "maps/town"), layer("mod", static, "Maps/CAFE\u0301"))
		wantContents(t, f, map[string]string{"Maps/CAFE\u0301": "mod", "Maps/town": "base"})
		wantFile(t, f, "mAPS/caf\u00e9", "mod")

		twins := fstest.MapFS{
			"D/A": {Data: []byte("upper")}, "D/a": {Data: []byte("lower")}, "d/b": {Data: []byte("b")},
		}
		f = mounted(t, vfs.Options{FoldNames: true}, vfs.Layer{Name: "twins", FS: twins, Static: static})
		wantContents(t, f, map[string]string{"D/A": "upper", "D/a": "lower", "D/b": "b"})
		wantFile(t, f, "d/a", "lower")
	})
}

type brokenFS struct{}

var errBroken = errors.New("broken")

func (brokenFS) Open(name string) (fs.File, error) {
	if name == vfs.RemovalsName { // mounting reads it
		return nil, fs.ErrNotExist
	}
	return nil, errBroken
}

func TestAnErrorNeverFallsThrough(t *testing.T) {
	f := mounted(t, vfs.Options{}, layer("base", true, "a"), vfs.Layer{Name: "bad-mod", FS: brokenFS{}})
	_, readErr := f.ReadFile("a")
	_, listErr := f.ReadDir(".")
	for _, err := range []error{readErr, listErr} {
		if !errors.Is(err, errBroken) || !strings.Contains(err.Error(), "bad-mod") {
			t.Errorf("got %v, want the layer's error and name", err)
		}
	}
}

func TestAFailedMountChangesNothing(t *testing.T) {
	var f vfs.FS
	testkit.Must(t, f.Mount(layer("base", true, "a")))
	for _, c := range []struct {
		layer vfs.Layer
		want  error
	}{
		{layer("base", true), fs.ErrExist},
		{layer("", true), fs.ErrInvalid},
		{vfs.Layer{Name: "no FS"}, fs.ErrInvalid},
		{vfs.Layer{Name: "outside", FS: fstest.MapFS{}, Prefix: "../x"}, fs.ErrInvalid},
		{vfs.Layer{Name: "unreadable", FS: brokenFS{}, Static: true}, errBroken},
	} {
		if err := f.Mount(layer("good", true, "a", "b"), c.layer); !errors.Is(err, c.want) {
			t.Errorf("%q: got %v, want %v", c.layer.Name, err, c.want)
		}
	}
	if err := f.Unmount("good"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Unmount: got %v", err)
	}
	wantContents(t, &f, map[string]string{"a": "base"})
}

// copyOver is the rule of the package comment, applied to a map of files.
func copyOver(files map[string]string, name, content string) {
	maps.DeleteFunc(files, func(old, _ string) bool {
		return strings.HasPrefix(old, name+"/") || strings.HasPrefix(name, old+"/")
	})
	files[name] = content
}

func TestLayersActLikeCopies(t *testing.T) {
	paths := rapid.StringMatching(`[ab](/[ab]){0,2}`)
	rapid.Check(t, func(t *rapid.T) {
		fold := rapid.Bool().Draw(t, "fold")
		f := vfs.New(vfs.Options{FoldNames: fold})
		count := 0
		t.Repeat(map[string]func(*rapid.T){
			"mount": func(t *rapid.T) {
				count++
				files := make(map[string]string)
				for _, name := range rapid.SliceOfN(paths, 1, 4).Draw(t, "files") {
					if fold && count%2 == 0 {
						name = strings.ToUpper(name)
					}
					copyOver(files, name, "")
				}
				l := layer(fmt.Sprint(count), rapid.Bool().Draw(t, "static"), slices.Collect(maps.Keys(files))...)
				l.Prefix = rapid.SampledFrom([]string{"", "", "a", "b/a"}).Draw(t, "prefix")
				testkit.Must(t, f.Mount(l))
			},
			"unmount": func(t *rapid.T) {
				if len(f.Layers()) == 0 {
					t.Skip()
				}
				testkit.Must(t, f.Unmount(rapid.SampledFrom(f.Layers()).Draw(t, "layer").Name))
			},
			"": func(t *rapid.T) { checkAgainstCopies(t, f) },
		})
	})
}

func checkAgainstCopies(t *rapid.T, f *vfs.FS) {
	want, got := make(map[string]string), make(map[string]string)
	var all []string
	for _, l := range f.Layers() {
		for name := range l.FS.(fstest.MapFS) {
			name = strings.ToLower(strings.TrimPrefix(l.Prefix+"/"+name, "/"))
			copyOver(want, name, l.Name)
			all = append(all, name)
		}
	}
	for name, content := range contents(t, f) {
		got[strings.ToLower(name)] += content
	}
	if !maps.Equal(want, got) {
		t.Fatalf("a walk found %v, want %v", got, want)
	}
	for _, name := range all {
		if winner, err := f.Which(name); winner != want[name] {
			t.Fatalf("Which(%q) = %q, %v; want %q", name, winner, err, want[name])
		}
	}
}
