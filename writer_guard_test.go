package gamepak_test

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
)

func scanned(t *testing.T, dir string, o gamepak.FolderOptions) *gamepak.Folder {
	t.Helper()
	folder, err := gamepak.ScanFolder(t.Context(), dir, o)
	testkit.Must(t, err)
	return folder
}

// overwrite changes a file's first byte in place. It sets the time itself, since a file system's clock is coarse.
func overwrite(t *testing.T, path string) {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		_, err = f.WriteString("!")
		_ = f.Close()
	}
	if err == nil {
		err = os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour))
	}
	if err != nil {
		t.Error(err)
	}
}

func TestAFileOverwrittenWhileItIsReadIsRefused(t *testing.T) {
	for name, add := range map[string]func(w *gamepak.Writer, dir string) error{
		"folder": func(w *gamepak.Writer, dir string) error {
			return w.AddFS(scanned(t, dir, gamepak.FolderOptions{}))
		},
		"DirFS": func(w *gamepak.Writer, dir string) error { return w.AddFS(os.DirFS(dir)) },
		"file":  func(w *gamepak.Writer, dir string) error { return w.AddFile("a", filepath.Join(dir, "a")) },
		"export": func(w *gamepak.Writer, dir string) error {
			folder := scanned(t, dir, gamepak.FolderOptions{})
			return w.AddFunc("a", 8<<20, func() (io.ReadCloser, error) { return folder.Open("a") })
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, overwritten := testkit.Files{"a": make([]byte, 8<<20)}.Folder(t), false
			o := gamepak.WriteOptions{Store: []string{"*"}, Progress: func(p gamepak.Progress) {
				if p.Done > 0 && !overwritten {
					overwritten = true
					overwrite(t, filepath.Join(dir, "a"))
				}
			}}
			w := gamepak.NewWriter(gamepak.RPAK, o)
			testkit.Must(t, add(w, dir))
			_, err := w.Bytes(t.Context())
			wantError(t, err, nil, "changed while it was being packed")
		})
	}
}

func TestGitLFSPointersAreRefused(t *testing.T) {
	pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("4d", 32) + "\nsize 12345\n"
	for _, text := range []string{pointer, strings.ReplaceAll(pointer, "\n", "\r\n")} {
		w := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{AllowSecrets: true})
		testkit.Must(t, w.AddFS(scanned(t, testkit.Files{"hero.png": []byte(text)}.Folder(t), gamepak.FolderOptions{})))
		_, err := w.Bytes(t.Context())
		wantError(t, err, gamepak.ErrLFSPointer, "git lfs pull")
	}
	about := testkit.Files{"lfs.md": []byte("A pointer looks like this:\n" + pointer)}
	wantFiles(t, mustOpenBytes(t, packFS(t, gamepak.RPAK, os.DirFS(about.Folder(t)), gamepak.WriteOptions{})), about)
}

func TestAKeyDeepInALargeTextIsRefused(t *testing.T) {
	text := strings.Repeat("var a = 1;\n", 500_000) + `var key = "RWQAAEIy` + strings.Repeat("A", 204) + `";`
	w := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{})
	testkit.Must(t, w.AddBytes("bundle.js", []byte(text)))
	_, err := w.Bytes(t.Context())
	wantError(t, err, gamepak.ErrSecret, "bundle.js")
}

func TestLitterIsLeftOutUnlessItIsNamed(t *testing.T) {
	dir := testkit.Files{
		".gamepakignore": []byte("!ui/**\n!*/\n!save.bak"), "save.bak": nil,
		"ui/a.png": nil, "ui/a.png~": nil, "ui/Thumbs.db": nil, "ui/.DS_Store": nil, "__MACOSX/ui/a.png": nil,
	}.Folder(t)
	o := gamepak.FolderOptions{Hidden: true}
	if got := scannedNames(t, dir, o); got != ".gamepakignore save.bak ui/a.png" {
		t.Errorf("kept %s", got)
	}
	if folder := scanned(t, dir, o); len(folder.LeftOut) != 4 || folder.Omits("ui/Thumbs.db") != "litter" {
		t.Errorf("left out %v", folder.LeftOut)
	}
}

func TestPatternsThatMatchNothingAreReported(t *testing.T) {
	dir := testkit.Files{"a.png": nil, "b.png": nil, "c.txt": nil, "raw/a.psd": nil, ".env": nil}.Folder(t)
	w := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{Store: []string{"*.png", "*.wva"}})
	folder := scanned(t, dir, gamepak.FolderOptions{
		Include: []string{"*.png", "!b.png", "!dcl/", ".env"},
		Exclude: []string{"raw/", "*.psd", ".env", "c.txt/", "*.pds"},
	})
	wantError(t, w.AddFS(folder), gamepak.ErrNoMatch, `"*.pds"`)
	unmatched := slices.Concat(folder.UnmatchedIncludes, folder.UnmatchedExcludes)
	if !slices.Equal(unmatched, []string{"!dcl/", ".env", "c.txt/", "*.pds"}) {
		t.Errorf("these match nothing: %q", unmatched)
	}

	folder.UnmatchedIncludes, folder.UnmatchedExcludes = nil, nil
	testkit.Must(t, w.AddFS(folder))
	summary, err := w.WriteFile(t.Context(), filepath.Join(t.TempDir(), "a.rpak"))
	testkit.Must(t, err)
	if !slices.Equal(summary.Warnings, []string{`the store pattern "*.wva" matches no file`}) {
		t.Errorf("warned of %q", summary.Warnings)
	}
}

func TestAnOutputReplacesOnlyAPack(t *testing.T) {
	for name, test := range map[string]struct {
		old      []byte
		replaced bool
	}{
		"game":         {old: []byte("\x7fELF and so on")},
		"release.key":  {old: []byte("untrusted comment:")},
		"game.bin":     {packOf(t, gamepak.Fores, smallGame()), true},
		"damaged.rpak": {make([]byte, 100), true},
		"empty":        {nil, true},
	} {
		path := filepath.Join(testkit.Files{name: test.old}.Folder(t), name)
		_, err := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{}).WriteFile(t.Context(), path)
		if !test.replaced {
			wantError(t, err, gamepak.ErrWouldReplace, name)
			if now, _ := os.ReadFile(path); !bytes.Equal(now, test.old) {
				t.Errorf("%s has changed", name)
			}
			_, err = gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{Force: true}).WriteFile(t.Context(), path)
		}
		testkit.Must(t, err)
	}
}

func TestEarlierBuildsAreLeftOut(t *testing.T) {
	pack := packOf(t, gamepak.RPAK, smallGame())
	dir := testkit.Files{
		"dist/v1.rpak": pack, "dist/v1": pack, "dist/Core.patch.fores": {1}, "dist/iron.ore": []byte("an item"),
		"dlc/maps.rpak": pack,
	}.Folder(t)
	o := gamepak.FolderOptions{Output: filepath.Join(dir, "dist", "v2.rpak")}
	if got := scannedNames(t, dir, o); got != "dist/iron.ore dlc/maps.rpak" {
		t.Errorf("kept %s", got)
	}
}

func TestFOnlinesBakedFilesNeedASide(t *testing.T) {
	dir := testkit.Files{"G.bin-client": nil, "G.bin-mapper": nil, "G.bin-server": nil, "web-server/a": nil}.Folder(t)
	_, err := gamepak.Pack(t.Context(), dir, filepath.Join(t.TempDir(), "Core.fores"))
	wantError(t, err, gamepak.ErrNoSide, "G.bin-mapper")
	for side, want := range map[string]string{
		"client": "G.bin-client", "server": "G.bin-server", "mapper": "G.bin-client G.bin-mapper",
		"all": "G.bin-client G.bin-mapper G.bin-server",
	} {
		folder := scanned(t, dir, gamepak.FolderOptions{Side: side})
		var got []string
		for e := range mustOpenBytes(t, packFS(t, gamepak.Fores, folder, gamepak.WriteOptions{})).Entries() {
			got = append(got, e.Path)
		}
		if strings.Join(got, " ") != want+" web-server/a" {
			t.Errorf("the %s gets %s", side, got)
		}
	}
}

func TestCloudPlaceholdersAreFiles(t *testing.T) {
	fsys := fstest.MapFS{"a": {Data: []byte("in the cloud"), Mode: fs.ModeIrregular}}
	pack := mustOpenBytes(t, packFS(t, gamepak.RPAK, fsys, gamepak.WriteOptions{}))
	wantFiles(t, pack, testkit.Files{"a": []byte("in the cloud")})
}
