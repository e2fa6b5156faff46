package gamepak_test

import (
	"os"
	"strings"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
)

func TestAKilledExtractLeavesNoShortFileAndIsReclaimed(t *testing.T) {
	files := testkit.Files{"top": testkit.Text(1, 20<<20), "old/a": {1}, "old/new/b": {2}, "new/deep/c": {3}}
	a := mustOpenBytes(t, packOf(t, gamepak.RPAK, files))
	dir, killed := testkit.Files{"old/mine": {4}}.Folder(t), ""
	// A copy of the folder in the middle of the large file is what a kill would leave.
	_, err := a.Extract(t.Context(), dir, gamepak.ExtractOptions{Progress: func(p gamepak.Progress) {
		if killed == "" && p.Done > 8<<20 && p.Done < 20<<20 {
			killed = t.TempDir()
			if err := os.CopyFS(killed, os.DirFS(dir)); err != nil {
				t.Error(err)
			}
		}
	}})
	testkit.Must(t, err)
	left := testkit.Hashes(t, os.DirFS(killed))
	if len(left) < 2 {
		t.Fatalf("nothing had been written yet: %v", left)
	}
	for name := range left {
		if name != "old/mine" && !strings.Contains("/"+name, "/.") {
			t.Errorf("%s is visible before the end", name)
		}
	}

	_, err = a.Extract(t.Context(), killed, gamepak.ExtractOptions{})
	testkit.Must(t, err)
	files["old/mine"] = []byte{4}
	wantFiles(t, os.DirFS(killed), files)
	wantFiles(t, os.DirFS(dir), files)
}
