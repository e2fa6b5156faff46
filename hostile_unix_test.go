//go:build linux || darwin

package gamepak_test

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
)

func TestPipesAreNotWaitedFor(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(dir, ".gamepakignore")
	testkit.Must(t, syscall.Mkfifo(pipe, 0o666))
	_, err := gamepak.Open(pipe)
	wantError(t, err, gamepak.ErrNotPack, "a pipe or a device")
	_, err = gamepak.ScanFolder(t.Context(), dir, gamepak.FolderOptions{})
	wantError(t, err, nil, "not a regular file")
	pack := packOf(t, gamepak.RPAK, testkit.Files{".gamepakignore/a": nil})
	_, err = mustOpenBytes(t, pack).Extract(t.Context(), dir, gamepak.ExtractOptions{})
	wantError(t, err, nil, "a file is in the way")
}

func TestLinksThatMultiplyAreRefused(t *testing.T) {
	const levels, links = 8, 20
	dir := t.TempDir()
	for level := range levels {
		folder := filepath.Join(dir, fmt.Sprint(level))
		testkit.Must(t, os.Mkdir(folder, 0o777))
		for link := 0; link < links && level+1 < levels; link++ {
			testkit.Must(t, os.Symlink(fmt.Sprint("../", level+1), filepath.Join(folder, fmt.Sprint(link))))
		}
	}
	_, err := gamepak.ScanFolder(t.Context(), dir, gamepak.FolderOptions{})
	wantError(t, err, nil, "ways; remove or exclude them")
}
