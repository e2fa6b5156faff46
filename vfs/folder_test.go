package vfs

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gamepak/gamepak/internal/testkit"
)

// caseless is a disk that, like those of Windows and macOS, takes a name in any
// case. Its own names are lower case.
type caseless struct{ files fstest.MapFS }

func (c caseless) Open(name string) (fs.File, error) { return c.files.Open(strings.ToLower(name)) }

func TestLooseFolderMatchesCaseAsAPackDoes(t *testing.T) {
	files := fstest.MapFS{"maps/cave.txt": {}}
	var exact FS
	folded := New(Options{FoldNames: true})
	for _, stack := range []*FS{&exact, folded} {
		testkit.Must(t, stack.Mount(Layer{Name: "loose", FS: &folderFS{root: caseless{files}}}))
	}
	for _, name := range []string{"Maps/cave.txt", "maps/Cave.txt", "MAPS"} {
		if _, err := exact.Stat(name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v, want ErrNotExist", name, err)
		}
		if _, err := folded.Stat(name); err != nil {
			t.Errorf("%s, with names folded: %v", name, err)
		}
	}
	files["maps/new.txt"] = &fstest.MapFile{}
	for _, name := range []string{"maps/cave.txt", "maps/new.txt"} {
		if _, err := exact.ReadFile(name); err != nil {
			t.Error(err)
		}
	}
}
