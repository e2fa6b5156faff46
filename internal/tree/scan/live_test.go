package scan

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gamepak/gamepak/internal/testkit"
)

func TestLiveMatchesCaseOnADiskThatIgnoresIt(t *testing.T) {
	dir := testkit.Files{"maps/cave.txt": nil}.Folder(t)
	live, err := NewLive(dir)
	testkit.Must(t, err)
	live.lstat = func(path string) (fs.FileInfo, error) {
		return os.Lstat(filepath.Join(filepath.Dir(path), strings.ToLower(filepath.Base(path))))
	}
	for _, name := range []string{"Maps/cave.txt", "maps/Cave.txt", "MAPS"} {
		if _, err := live.Stat(name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v, want ErrNotExist", name, err)
		}
	}
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "maps", "new.txt"), nil, 0o666))
	for _, name := range []string{"maps/cave.txt", "maps/new.txt"} {
		if _, err := fs.ReadFile(live, name); err != nil {
			t.Error(err)
		}
	}
}
