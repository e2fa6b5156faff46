package disk_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/testkit"
)

func TestFoldersMoveWithTheirLinksAndModes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links take a privilege, and files have no executable bit")
	}
	onEach(t, func(t *testing.T, fsys disk.FS, dir string) {
		at := func(name string) string { return filepath.Join(dir, name) }
		testkit.Must(t, disk.MkdirAll(fsys, at("old/lib")))
		testkit.Must(t, disk.WriteFile(fsys, at("old/lib/f"), []byte("text"), 0o666))
		testkit.Must(t, fsys.Symlink("lib", at("old/link")))
		testkit.Must(t, fsys.Symlink("loop", at("old/loop")))
		testkit.Must(t, fsys.Rename(at("old"), at("new")))
		testkit.Must(t, fsys.Chmod(at("new/link/f"), 0o755))
		wantOnly(t, fsys, at("new/link/f"), "text")

		link, _ := fsys.Lstat(at("new/link"))
		file, _ := fsys.Stat(at("new/lib/f"))
		target, _ := fsys.Readlink(at("new/link"))
		if link.Mode().Type() != fs.ModeSymlink || target != "lib" || file.Mode() != 0o755 {
			t.Errorf("got %v to %q, and %v", link.Mode(), target, file.Mode())
		}
		if _, err := fsys.Stat(at("new/loop")); err == nil || fsys.Rename(at("new"), at("new/lib/new")) == nil {
			t.Error("a loop was accepted")
		}

		testkit.Must(t, disk.RemoveAll(fsys, at("new/link")))
		wantOnly(t, fsys, at("new/lib/f"), "text")
		testkit.Must(t, disk.RemoveAll(fsys, at("new")))
		_, err := fsys.Lstat(at("new"))
		wantErr(t, err, fs.ErrNotExist)
	})
}

func TestSyncAllTakesFewOrManyFiles(t *testing.T) {
	onEach(t, func(t *testing.T, fsys disk.FS, dir string) {
		names := []string{dir}
		for i := range 70 {
			names = append(names, filepath.Join(dir, fmt.Sprint(i)))
			f, err := fsys.Create(names[i+1], 0o666)
			testkit.Must(t, err)
			testkit.Must(t, f.Close())
		}
		testkit.Must(t, fsys.SyncAll(names[:3]))
		testkit.Must(t, fsys.SyncAll(names))
		wantErr(t, fsys.SyncAll([]string{filepath.Join(dir, "absent")}), fs.ErrNotExist)
	})
}
