package vfs_test

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/gamepak/gamepak/internal/testkit"
)

func TestAFolderWithNoFileIsAbsentAsInAPack(t *testing.T) {
	f := mountedIn(t, testkit.Files{
		"game/music": []byte("game"), "mod/music/Thumbs.db": nil, "mod/art/deep/a": []byte("mod"),
	}, "game", "mod")
	testkit.Must(t, os.MkdirAll("mod/empty/too", 0o777))
	wantContents(t, f, map[string]string{"music": "game", "art/deep/a": "mod"})
	if _, err := f.Stat("empty"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an empty folder: got %v, want ErrNotExist", err)
	}
	if entries, err := fs.ReadDir(f, "."); err != nil || len(entries) != 2 {
		t.Errorf("listed %v, %v; want art and music", entries, err)
	}
	testkit.Must(t, os.WriteFile("mod/empty/too/b", nil, 0o666))
	_, err := f.Stat("empty")
	testkit.Must(t, err)
}
