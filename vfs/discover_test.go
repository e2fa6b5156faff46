package vfs_test

import (
	"archive/zip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/vfs"
)

// programWith returns a stand-in for a program, with a pack of files appended.
func programWith(t *testing.T, files testkit.Files) []byte {
	host := filepath.Join(saying("program", "host").Folder(t), "host")
	return packOf(t, gamepak.RPAK, gamepak.WriteOptions{AppendTo: host}, files)
}

func TestDiscoveryOrder(t *testing.T) {
	const program = "G.app/Contents/MacOS/game.arm64"
	pack := func(text string) []byte { return rpakOf(t, saying(text, "where")) }
	t.Chdir(testkit.Files{
		"path.rpak":                          pack("path"),
		"arg.rpak":                           pack("argument"),
		program:                              programWith(t, saying("program", "where")),
		program + ".fores":                   pack("full name"),
		"G.app/Contents/MacOS/game.rpak":     pack("stem"),
		"G.app/Contents/Resources/game.rpak": pack("app"),
		"game.apk":                           zipOf(t, zip.Store, testkit.Files{"assets/game.rayzr": pack("apk")}),
		"G.app/Contents/MacOS/assets/where":  []byte("program's folder"),
		"assets/where":                       []byte("working folder"),
	}.Folder(t))
	o := vfs.DiscoverOptions{
		Path: "path.rpak", Args: []string{"--server", "--rpak", "arg.rpak"},
		Program: program, APK: "game.apk", Bytes: pack("bytes"),
	}
	remove := func(path string) func() { return func() { testkit.Must(t, os.RemoveAll(path)) } }
	for _, step := range []struct {
		want     string
		origin   vfs.Origin
		takeAway func()
	}{
		{"path", vfs.Explicit, func() { o.Path = "" }},
		{"argument", vfs.Explicit, func() { o.Args = []string{"--rpak=arg.rpak"} }},
		{"argument", vfs.Explicit, func() { o.Args = []string{"--", "--rpak", "arg.rpak"} }},
		{"program", vfs.Appended, func() { testkit.Must(t, os.Truncate(program, int64(len("program")))) }},
		{"full name", vfs.Beside, remove(program + ".fores")},
		{"stem", vfs.Beside, remove("G.app/Contents/MacOS/game.rpak")},
		{"app", vfs.Bundle, remove("G.app/Contents/Resources")},
		{"apk", vfs.Bundle, func() { o.APK = "" }},
		{"bytes", vfs.Injected, func() { o.Bytes = nil }},
		{"program's folder", vfs.Loose, remove("G.app/Contents/MacOS/assets")},
		{"working folder", vfs.Loose, func() { o.Loose = []string{} }},
	} {
		found, err := vfs.Discover(o)
		testkit.Must(t, err)
		wantFile(t, found.FS, "where", step.want)
		if found.Origin != step.origin {
			t.Errorf("%s: found %v, want %s", step.want, found, step.origin)
		}
		testkit.Must(t, found.Close())
		step.takeAway()
	}
	_, err := vfs.Discover(o)
	if !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("with nothing left: got %v", err)
	}
	for _, place := range []string{
		"appended to " + filepath.FromSlash(program), "strip", "game.arm64.rpak", "game.fores", "Resources",
	} {
		if !strings.Contains(err.Error(), place) {
			t.Errorf("%q is missing from: %v", place, err)
		}
	}
}

func TestDiscoveryStopsAtABrokenPlace(t *testing.T) {
	files := saying("x", "a")
	pack, program := rpakOf(t, files), programWith(t, files)
	for name, c := range map[string]struct {
		file    string
		content []byte
		options vfs.DiscoverOptions
		want    error
	}{
		"absent argument": {"x", nil, vfs.DiscoverOptions{Args: []string{"--rpak", "typo.rpak"}}, fs.ErrNotExist},
		"absent APK":      {"x", nil, vfs.DiscoverOptions{APK: "typo.apk"}, fs.ErrNotExist},
		"program's front": {"game.exe", program[20:], vfs.DiscoverOptions{}, gamepak.ErrDamaged},
		"cut pack":        {"game.rpak", pack[:len(pack)-1], vfs.DiscoverOptions{}, gamepak.ErrDamaged},
		"empty pack":      {"game.rayzr", nil, vfs.DiscoverOptions{}, gamepak.ErrDamaged},
		"error page":      {"x", nil, vfs.DiscoverOptions{Bytes: []byte("<h1>404</h1>")}, gamepak.ErrNotPack},
	} {
		install := testkit.Files{"game.exe": []byte("program"), "assets/a": nil}
		install[c.file] = c.content
		t.Chdir(install.Folder(t))
		c.options.Program = "game.exe"
		if found, err := vfs.Discover(c.options); !errors.Is(err, c.want) {
			t.Errorf("%s: found %v, %v; want %v", name, found, err, c.want)
		}
	}
	if found, err := vfs.Discover(vfs.DiscoverOptions{Args: []string{"--rpak"}}); err == nil {
		t.Errorf("--rpak with no path: found %v", found)
	}
}

func TestAssetReaderOrder(t *testing.T) {
	project := testkit.Files{
		"assets/a": nil, "assets/b": []byte("project assets"), "b": nil, "c": []byte("project"),
	}.Folder(t)
	t.Chdir(testkit.Files{
		"assets/c": nil, "assets/d/d": []byte("working assets"), "d/d": nil, "e": []byte("working"),
	}.Folder(t))
	r, err := vfs.NewAssetReader(saying("pack", "a").FS(), project, vfs.Options{})
	testkit.Must(t, err)
	defer r.Close()
	for path, want := range map[string]string{
		"./a": "pack", "b": "project assets", "c": "project", `d\d`: "working assets", "d//../e": "working",
		filepath.Join(project, "c"): "project",
	} {
		wantFile(t, r, path, want)
		wantFile(t, struct{ fs.FS }{r}, path, want) // through Open
	}
	program, err := os.Executable()
	testkit.Must(t, err)
	if _, err := r.Layers.Stat(filepath.Base(program)); err != nil {
		t.Errorf("the program's folder is not searched: %v", err)
	}
	if _, err := r.ReadFile("../e"); !errors.Is(err, fs.ErrInvalid) {
		t.Errorf("a path that leaves the root: got %v", err)
	}
}
