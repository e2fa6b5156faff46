package renzora

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/testkit"
)

var sample = filepath.Join(testkit.Root(), "examples", "renzora")

// export exports the project in dir to a new folder, and returns the pack's path.
func export(t testing.TB, dir string, o ExportOptions) string {
	t.Helper()
	result, err := Export(t.Context(), dir, filepath.Join(t.TempDir(), "game.rpak"), o)
	testkit.Must(t, err)
	return result.Outputs[0]
}

func contents(t testing.TB, pack string) tree {
	t.Helper()
	a, err := gamepak.Open(pack)
	testkit.Must(t, err)
	defer a.Close()
	files := tree{}
	for name := range a.Paths() {
		data, err := a.ReadFile(name)
		testkit.Must(t, err)
		files[name] = string(data)
	}
	return files
}

func wantFiles(t *testing.T, dir, want string) {
	t.Helper()
	if got := strings.Join(slices.Sorted(maps.Keys(testkit.Hashes(t, os.DirFS(dir)))), " "); got != want {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestExportIsReproducibleAndLeavesTheProjectAlone(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(t, os.CopyFS(dir, os.DirFS(sample)))
	stages := map[gamepak.Stage]bool{}
	o := ExportOptions{Strict: true, OptimizeMeshes: true, LODs: 2}
	o.Progress = func(p gamepak.Progress) { stages[p.Stage] = true }
	first := export(t, dir, o)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	second := export(t, sample, o)
	if !maps.Equal(testkit.Hashes(t, os.DirFS(filepath.Dir(first))),
		testkit.Hashes(t, os.DirFS(filepath.Dir(second)))) {
		t.Error("the packs differ")
	}
	if !maps.Equal(testkit.Hashes(t, os.DirFS(dir)), testkit.Hashes(t, os.DirFS(sample))) {
		t.Error("the project changed")
	}
	if !stages["check"] || !stages["models"] || !stages["pack"] {
		t.Errorf("progress had the stages %v", stages)
	}
	if got, want := len(testkit.Strict(t, first)), len(contents(t, first)); got != want {
		t.Errorf("an independent reader finds %d files, want %d", got, want)
	}
}

func TestTheManifestShipsWithItsOwnValues(t *testing.T) {
	text := strings.Replace(baseManifest, `"t"`, `"../<b>"`, 1) + "[window]\nwidth = 1920\nheight = 1080\n"
	pack := export(t, tree{projectFile: text + "[editor]\nzoom = 2\n"}.folder(t), ExportOptions{})
	if got := contents(t, pack)[projectFile]; got != text {
		t.Errorf("got %q", got)
	}
	wantFiles(t, filepath.Dir(pack), "game.rpak") // the project's name decides no path
}

func TestEachBuildShipsItsOwnScene(t *testing.T) {
	whole, client, stripped := versions(strippedScenes["resources are judged by their type"])
	dir := tree{"main.bsn": whole}.folder(t)
	for want, o := range map[string]Options{client: {}, stripped: server} {
		if got := contents(t, export(t, dir, ExportOptions{Options: o}))["main.bsn"]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFailedExportKeepsThePreviousBuild(t *testing.T) {
	key := "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat("QUJD", 16) + "\n-----END PRIVATE KEY-----\n"
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, files := range map[error]tree{
		check.ErrFailed:   {"main.bsn": naming("gone.bsn")},
		gamepak.ErrSecret: {"main.bsn": naming("key.pem"), "key.pem": key},
		context.Canceled:  {},
	} {
		ctx := t.Context()
		if len(files) == 0 {
			ctx = cancelled
		}
		dist := testkit.Files{"game": []byte("old"), "game.rpak": []byte("old")}.Folder(t)
		before := testkit.Hashes(t, os.DirFS(dist))
		_, err := Export(ctx, files.folder(t), filepath.Join(dist, "game.rpak"),
			ExportOptions{Runtime: engine(t, "renzora")})
		if !errors.Is(err, want) || !maps.Equal(testkit.Hashes(t, os.DirFS(dist)), before) {
			t.Errorf("got %v, want %v and an unchanged folder", err, want)
		}
	}
}

func TestAnOutputInsideTheProject(t *testing.T) {
	dir := tree{"main.bsn": naming("dlc.rpak"), "dlc.rpak": "\x00"}.folder(t)
	for range 2 {
		result, err := Export(t.Context(), dir, filepath.Join(dir, "game.rpak"),
			ExportOptions{Options: Options{Common: check.Common{Include: []string{"*"}}}})
		if err != nil || result.Pack.Files != 3 {
			t.Fatalf("it should never hold itself: %d files, %v", result.Pack.Files, err)
		}
	}
	if _, err := Export(t.Context(), dir, filepath.Join(dir, "dlc.rpak"), ExportOptions{}); !errors.Is(err,
		check.ErrFailed) {
		t.Errorf("replacing a file that the project uses: %v", err)
	}
	if _, err := Export(t.Context(), dir, dir, ExportOptions{Runtime: engine(t, "renzora")}); err == nil {
		t.Error("the project's own folder was taken as the folder for the build")
	}
}

// engine returns a stand-in for the engine's program, which prints its arguments, with other files beside it.
func engine(t *testing.T, name string, beside ...string) string {
	files := testkit.Files{name: []byte("#!/bin/sh\nprintf '%s\\n' \"$@\"\n")}
	for _, other := range beside {
		files[other] = nil
	}
	return filepath.Join(files.Folder(t), name)
}

func TestThePackIsNamedAsTheEngineSeeksIt(t *testing.T) {
	dir := tree{}.folder(t)
	for _, c := range []struct{ out, runtime, want string }{
		{"game.rpak", "renzora", "game game.rpak"},
		{"game.rpak", "renzora.exe", "game.exe game.rpak"},
		{"game.exe", "renzora.exe", "game.exe game.rpak"},
		{"game.v2", "renzora", "game.rpak game.v2"},
		{"game.v2", "renzora.exe", "game.v2.exe game.v2.rpak"},
		{"game.v2.rpak", "renzora", "game.v2.bin game.v2.rpak"},
		{"new/", "run.x86_64", "new/run.rpak new/run.x86_64"},
	} {
		dist := t.TempDir()
		_, err := Export(t.Context(), dir, dist+"/"+c.out, ExportOptions{Runtime: engine(t, c.runtime)})
		testkit.Must(t, err)
		wantFiles(t, dist, c.want)
	}
}

func TestBothModesGiveAnExecutableWithItsLibraries(t *testing.T) {
	dir := tree{}.folder(t)
	program := engine(t, "renzora", "libbevy_dylib-1.so", "std-1.dll", "renzora.pdb", "libeditor.so",
		"plugins/liblua.so")
	for own, o := range map[string]ExportOptions{"game game.rpak": {Runtime: program},
		"game": {Write: gamepak.WriteOptions{AppendTo: program}}} {
		game := filepath.Join(t.TempDir(), "game")
		result, err := Export(t.Context(), dir, game, o)
		testkit.Must(t, err)
		wantFiles(t, filepath.Dir(game), own+" libbevy_dylib-1.so plugins/liblua.so std-1.dll")
		if got := contents(t, result.Outputs[0])[projectFile]; got != baseManifest {
			t.Errorf("the pack's manifest is %q", got)
		}
		if info, err := os.Stat(game); err != nil || info.Mode()&0o100 == 0 && runtime.GOOS != "windows" {
			t.Errorf("the program is not executable: %v, %v", info, err)
		}
		if o.Runtime == "" {
			if _, err := Export(t.Context(), dir, t.TempDir(), ExportOptions{Runtime: game}); err == nil {
				t.Error("a program that would load its own, older pack was accepted")
			}
		}
	}
}

func TestAMissingRuntimeWritesNothing(t *testing.T) {
	dist := t.TempDir()
	_, err := Export(t.Context(), tree{}.folder(t), dist,
		ExportOptions{Options: server, Runtime: filepath.Join(dist, "gone")})
	if !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	wantFiles(t, dist, "")
}

func TestServerAndClientNeverReplaceEachOther(t *testing.T) {
	dir, dist := tree{}.folder(t), testkit.Files{"build.sh": []byte("mine"), "old/a": nil}.Folder(t)
	for i, step := range []struct {
		out     string
		options ExportOptions
		refusal string
	}{
		{"server.rpak", ExportOptions{Options: server, Runtime: engine(t, "server")}, "looks for the client's pack"},
		{"game.rpak", ExportOptions{Runtime: engine(t, "renzora")}, ""},
		{"game.rpak", ExportOptions{Options: server}, "may be the client's pack"},
		{"build.rpak", ExportOptions{Options: server}, "gamepak did not write"},
		{"server.rpak", ExportOptions{Options: server, Runtime: filepath.Join(dist, "game")}, ""},
		{"server.rpak", ExportOptions{Options: server}, ""},
		{"server", ExportOptions{Runtime: engine(t, "renzora")}, "is a server's pack"},
		{"server.rpak", ExportOptions{Write: gamepak.WriteOptions{AppendTo: engine(t, "renzora")}},
			"is a server's pack"},
		{"game.fores", ExportOptions{}, "ends in .rpak"},
		{"old.rpak", ExportOptions{Runtime: engine(t, "renzora")}, "a folder has that name"},
	} {
		_, err := Export(t.Context(), dir, filepath.Join(dist, step.out), step.options)
		if (err == nil) != (step.refusal == "") || err != nil && !strings.Contains(err.Error(), step.refusal) {
			t.Errorf("step %d: got %v, want %q", i, err, step.refusal)
		}
	}
	wantFiles(t, dist, "build.sh game game.rpak old/a server.bat server.rpak server.sh")
}

func TestLaunchersQuoteNames(t *testing.T) {
	const name = "it's $HOME & 100% `x`!"
	dist := filepath.Join(t.TempDir(), "a b")
	pack := filepath.Join(dist, "s "+name+".rpak")
	result, err := Export(t.Context(), tree{}.folder(t), pack, ExportOptions{Options: server, Runtime: engine(t, name)})
	testkit.Must(t, err)
	bat, err := os.ReadFile(result.Outputs[2])
	testkit.Must(t, err)
	wantBat := "\r\n\"%~dp0it's $HOME & 100%% `x`!.exe\" " +
		"--server --rpak \"%~dp0s it's $HOME & 100%% `x`!.rpak\" %*\r\n"
	if !strings.HasSuffix(string(bat), wantBat) {
		t.Errorf("the Windows launcher is %q", bat)
	}
	if _, _, err := launchers("a\nb", "server.rpak", nil); err == nil {
		t.Error("a line break in a name was accepted")
	}
	if runtime.GOOS == "windows" {
		t.Skip("no sh to run the other launcher with")
	}
	got, err := exec.Command(result.Outputs[1], "--port", "1 2").Output()
	if want := "--server\n--rpak\n" + pack + "\n--port\n1 2\n"; err != nil || string(got) != want {
		t.Errorf("the engine got %q, %v", got, err)
	}
}
