package build

import (
	"maps"
	"path/filepath"
	"testing"

	"github.com/gamepak/gamepak/disk"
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
		if files, versions := inPlace(d); len(versions) > 1 {
			t.Fatalf("old and new are in place together: %v", files)
		}
		testkit.Must(t, rollBack(d))
		if files, _ := inPlace(d); !maps.Equal(files, after) && (committed || !maps.Equal(files, before)) {
			t.Fatalf("after recovery, with success reported %v: %v", committed, files)
		}
	}
	var interrupted *crashdisk.Disk // with some new packs in place
	crashdisk.EveryFault(t, start, commit, func(t *testing.T, d *crashdisk.Disk, done bool) {
		if files, versions := inPlace(d); versions["new"] && len(files) == 2 {
			interrupted = d.Clone()
		}
		check(t, d, done)
	})
	if interrupted == nil {
		t.Fatal("no fault struck between the renames")
	}
	crashdisk.EveryFault(t, interrupted, rollBack, func(t *testing.T, d *crashdisk.Disk, _ bool) { check(t, d, false) })
}
