package gamepak_test

import (
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
)

var patternParts = []string{
	"a", "b", "a*", "*b", "?", ".", "-", "]", "{a}", ",", "1", `\.`, `\-`, `\!`, `\#`, `\ `, `\[`, `\*`,
	"[ab]", "[!a]", "[^b]", "[]a]", "[!]]", "[a-]", "[-a]", "[b-a]", "[+-9]", "[a-b-f]", `[\]]`, `[\!-\.]`, "[[]",
	"[[:punct:]]", "[![:alpha:]]", "[[:digit:]a]", "[[:space:]]", "[[:upper:]-]", "[[:graph:]]", "[:a]", "[/a]",
}

// randomPattern leaves out what is refused on purpose, and "**" after other
// characters in a name, whose meaning differs between versions of git.
func randomPattern(r *rand.Rand) string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	var names []string
	for range 1 + r.IntN(2) + r.IntN(2) {
		name := pick("**", "***", "*", "a", "b", "f", "**b")
		if r.IntN(2) == 0 {
			name = ""
			for range 1 + r.IntN(2) {
				name += pick(patternParts...)
			}
		}
		if name == "." {
			name = "a" // we take "./a" for "/a"
		}
		names = append(names, name)
	}
	return pick("", "", "", "!") + pick("", "", "/") + strings.Join(names, "/") +
		pick("", "", "", "/") + pick("", "", " ", "\r")
}

func TestIgnoreFilesAgreeWithGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs git, and names that Windows lacks")
	}
	files := testkit.Files{}
	for _, dir := range []string{"", "a/", "b/", "a/a/", "a/b/", "a/b/a/", "a-/"} {
		for name := range strings.SplitSeq("f|ab|a.|.b|a1|-|]|[|!|#|*|a | |{a}|,|Z|1|:", "|") {
			files[dir+name] = nil
		}
	}
	dir, paths := files.Folder(t), slices.Sorted(maps.Keys(files))
	git := func(input string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), "git", args...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
		cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + t.TempDir()}
		out, err := cmd.Output()
		if err != nil && cmd.ProcessState.ExitCode() != 1 { // 1 means that nothing is ignored
			t.Fatalf("git %v: %v", args, err)
		}
		return string(out)
	}
	git("", "init")
	git("", "config", "core.ignoreCase", "false")
	r := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		var texts []string
		for _, folder := range []string{".", "a"} {
			text := ""
			for range 1 + r.IntN(4) {
				text += randomPattern(r) + "\n"
			}
			for _, name := range []string{".gitignore", ".gamepakignore"} {
				testkit.Must(t, os.WriteFile(filepath.Join(dir, folder, name), []byte(text), 0o666))
			}
			texts = append(texts, text)
		}
		ignored := strings.Split(git("./"+strings.Join(paths, "\x00./"), "check-ignore", "--stdin", "-z"), "\x00")
		folder := scanned(t, dir, gamepak.FolderOptions{Hidden: true, Exclude: []string{".git"}})
		for _, path := range paths {
			if got, want := folder.Omits(path) != "", slices.Contains(ignored, "./"+path); got != want {
				t.Fatalf("with %q, %q is ignored: %t; by git: %t", texts, path, got, want)
			}
		}
	}
}

func TestIgnoreFilesAsPeopleSaveThem(t *testing.T) {
	for _, ignore := range []string{
		"Icon\r\r\n*.psd\n", "Icon[\r]\n*.psd\n", "Icon[\r]\r\n*.psd\r\n",
		"x\r*.psd\r", "# caf\xe9\n*\\.psd\t\n", "/\n!\n***/*.psd",
	} {
		files := testkit.Files{".gamepakignore": []byte(ignore), "Icon": nil, "a.psd": nil}
		if got := scannedNames(t, files.Folder(t), gamepak.FolderOptions{}); got != "Icon" {
			t.Errorf("%q keeps %s", ignore, got)
		}
	}
	for ignore, cause := range map[string]string{
		"ok\ncaf\xe9.txt\r\n": `line 2: "caf\xe9.txt" is in another encoding than UTF-8`,
		"[[:vowel:]]":         "no character class",
		"a[b":                 "not closed",
	} {
		dir := testkit.Files{".gamepakignore": []byte(ignore)}.Folder(t)
		_, err := gamepak.ScanFolder(t.Context(), dir, gamepak.FolderOptions{})
		wantError(t, err, nil, cause)
	}
}

func TestIgnoreFilesApplyUpToTheRepositorysRoot(t *testing.T) {
	dir := testkit.Files{
		".gamepakignore":             []byte("*.png"),
		"tree/.gamepakignore":        []byte("*.psd\n/ui/art/dlc/\n/top.txt\nart/"),
		"tree/ui/.gamepakignore":     []byte("!keep.psd"),
		"tree/ui/art/.gamepakignore": []byte("!own.psd"),

		"tree/ui/art/a.png": nil, "tree/ui/art/a.psd": nil, "tree/ui/art/keep.psd": nil, "tree/ui/art/own.psd": nil,
		"tree/ui/art/dlc/b": nil, "tree/ui/art/top.txt": nil,
	}.Folder(t)
	art := filepath.Join(dir, "tree", "ui", "art")
	if got := scannedNames(t, art, gamepak.FolderOptions{}); got != "keep.psd own.psd top.txt" {
		t.Errorf("outside a repository it keeps %s", got)
	}
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "tree", ".git"), []byte("gitdir: elsewhere"), 0o666))
	if got := scannedNames(t, art, gamepak.FolderOptions{}); got != "a.png keep.psd own.psd top.txt" {
		t.Errorf("inside a repository it keeps %s", got)
	}
}
