package build

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/consistent"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/crashdisk"
)

func TestACommitIsAllOrNothing(t *testing.T) {
	root, native := filepath.FromSlash("/game"), filepath.FromSlash
	before := map[string]string{"/game/a/x.rpak": "old", "/game/b/y.fores": "old", "/game/b/y.patch.fores": "old"}
	after := map[string]string{"/game/a/x.rpak": "new", "/game/b/y.fores": "new", "/game/b/z.rpak": "new"}
	start := crashdisk.New()
	put := func(path, content string) {
		testkit.Must(t, disk.MkdirAll(start, filepath.Dir(path)))
		testkit.Must(t, disk.WriteFile(start, path, []byte(content), 0o666))
	}
	for path, content := range before {
		put(native(path), content)
	}
	for path, content := range after {
		put(hidden(native(path), stagedSuffix), content)
	}
	put(hidden(native("/game/a/x.rpak"), asideSuffix), "left by an earlier commit")
	testkit.Must(t, disk.MkdirAll(start, filepath.Join(root, stateFolder)))

	inPlace := func(d disk.FS) (files map[string]string, versions map[string]bool) {
		files, versions = map[string]string{}, map[string]bool{}
		for _, names := range []map[string]string{before, after} {
			for path := range names {
				if content, err := disk.ReadFile(d, native(path)); err == nil {
					files[path], versions[string(content)] = string(content), true
				}
			}
		}
		return files, versions
	}
	commit := func(d *crashdisk.Disk) error {
		return journal{d, root}.commit([]string{
			native("/game/a/x.rpak"), native("/game/b/y.fores"), native("/game/b/z.rpak"),
		})
	}
	rollBack := func(d *crashdisk.Disk) error { return journal{d, root}.rollBack() }
	check := func(t *testing.T, d *crashdisk.Disk, committed bool) {
		if files, _ := inPlace(d); files["/game/a/x.rpak"] == "" || files["/game/b/y.fores"] == "" {
			t.Fatalf("a pack is missing: %v", files)
		}
		testkit.Must(t, rollBack(d))
		if files, _ := inPlace(d); !maps.Equal(files, after) && (committed || !maps.Equal(files, before)) {
			t.Fatalf("after recovery, with success reported %v: %v", committed, files)
		}
	}
	var interrupted *crashdisk.Disk // with old and new packs in place
	crashdisk.EveryFault(t, start, commit, func(t *testing.T, d *crashdisk.Disk, done bool) {
		if _, versions := inPlace(d); versions["new"] && versions["old"] {
			interrupted = d.Clone()
		}
		check(t, d, done)
	})
	if interrupted == nil {
		t.Fatal("no fault struck between the renames")
	}
	crashdisk.EveryFault(t, interrupted, rollBack, func(t *testing.T, d *crashdisk.Disk, _ bool) { check(t, d, false) })
}

func TestACommitThatFailsHalfwayRestoresTheSameFiles(t *testing.T) {
	root := t.TempDir()
	testkit.Must(t, makeStateDir(filepath.Join(root, stateFolder)))
	var packs []string
	var before []fs.FileInfo
	for _, name := range []string{"a.rpak", "b.rpak", "c.rpak"} {
		path := filepath.Join(root, name)
		testkit.Must(t, os.WriteFile(path, []byte("old"), 0o666))
		if name != "b.rpak" { // so that renaming it fails
			testkit.Must(t, os.WriteFile(hidden(path, stagedSuffix), []byte("new"), 0o666))
		}
		info, err := os.Stat(path)
		testkit.Must(t, err)
		packs, before = append(packs, path), append(before, info)
	}
	if err := (journal{disk.OS, root}).commit(packs); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("got %v", err)
	}
	for i, path := range packs {
		content, _ := os.ReadFile(path)
		if now, err := os.Stat(path); err != nil || !os.SameFile(now, before[i]) || string(content) != "old" {
			t.Errorf("%s holds %q: %v", path, content, err)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(root, "*"+asideSuffix)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestACommitMovesAsideAPackThatIsInUse(t *testing.T) {
	d, root := crashdisk.New(), filepath.FromSlash("/game")
	path := filepath.Join(root, "a.rpak")
	testkit.Must(t, disk.MkdirAll(d, filepath.Join(root, stateFolder)))
	testkit.Must(t, disk.WriteFile(d, path, []byte("old"), 0o666))
	testkit.Must(t, disk.WriteFile(d, hidden(path, stagedSuffix), []byte("new"), 0o666))
	defer d.Execute(path)()
	testkit.Must(t, journal{d, root}.commit([]string{path}))
	if content, err := disk.ReadFile(d, path); string(content) != "new" {
		t.Errorf("got %q, %v", content, err)
	}
}

func TestAnUnfinishedCommitIsNotTakenForAnUpdate(t *testing.T) {
	j := journal{disk.OS, t.TempDir()}
	testkit.Must(t, makeStateDir(filepath.Dir(j.path())))
	testkit.Must(t, os.WriteFile(j.path(), []byte("[]"), 0o666))
	open := func() (any, error) { return nil, nil }
	_, err := consistent.Open(nil, []string{filepath.Join(j.root, "dist", "a.rpak")}, open, nil)
	testkit.Must(t, err)
}
