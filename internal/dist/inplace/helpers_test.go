package inplace_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/inplace"
	"github.com/gamepak/gamepak/internal/fores"
	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/crashdisk"
	"github.com/gamepak/gamepak/internal/writer"
)

var (
	must = testkit.Must

	v1 = testkit.Files{
		"big.bin": testkit.Noise(1, 30000), "empty": {}, "a.txt": testkit.Text(2, 900), "b.txt": testkit.Text(3, 700),
	}
	// An edit, a rename, a deletion and two equal additions.
	v2 = testkit.Files{
		"moved.bin": v1["big.bin"], "empty": {}, "a.txt": testkit.Text(4, 900),
		"new1": testkit.Noise(5, 400), "new2": testkit.Noise(5, 400),
	}
	v3 = v2.With("hit.ogg", testkit.Noise(6, 500))
)

func eachFormat(t *testing.T, test func(t *testing.T, name string)) {
	for _, name := range []string{"game.rpak", "game.rayzr", "game.fores"} {
		t.Run(name, func(t *testing.T) { test(t, name) })
	}
}

// An installed is a pack on some disk.
type installed struct {
	disk disk.FS
	pair fores.Pair
}

func install(t testing.TB, fsys disk.FS, path string, files testkit.Files) installed {
	format, err := pack.FormatFor(path)
	must(t, err)
	w := writer.New(format, writer.Options{Disk: fsys, RawKeys: true})
	for name, content := range files {
		must(t, w.AddBytes(name, content))
	}
	_, err = w.WriteFile(t.Context(), path)
	must(t, err)
	return installed{fsys, fores.PairOf(path)}
}

func onDisk(t testing.TB, name string, files testkit.Files) installed {
	return install(t, disk.OS, filepath.Join(t.TempDir(), name), files)
}

func inMemory(t testing.TB, name string, files testkit.Files) (installed, *crashdisk.Disk) {
	d := crashdisk.New()
	return install(t, d, name, files), d
}

func (p installed) on(fsys disk.FS) installed { return installed{fsys, p.pair} }
func (p installed) options() inplace.Options  { return inplace.Options{Disk: p.disk} }

// changing returns the path of the file that is appended to.
func (p installed) changing() string { return cmp.Or(p.pair.Patch, p.pair.Base) }

func (p installed) open(t testing.TB) *pack.Archive {
	t.Helper()
	a, err := fores.Open(pack.Opener{Disk: p.disk}, p.pair)
	must(t, err)
	t.Cleanup(func() { _ = a.Close() })
	return a
}

func (p installed) bytes() []byte {
	b, _ := disk.ReadFile(p.disk, p.changing()) // a patch may be absent
	return b
}

// entries lists files, and keeps each content that old has under any key.
func entries(t testing.TB, old *pack.Archive, files testkit.Files) iter.Seq[inplace.Entry] {
	byContent := map[string]pack.Record{}
	for r := range pack.Records(old) {
		var content bytes.Buffer
		must(t, r.CopyTo(t.Context(), &content, nil))
		byContent[content.String()] = r
	}
	return func(yield func(inplace.Entry) bool) {
		for _, key := range slices.Sorted(maps.Keys(files)) {
			e := inplace.Entry{Key: key, From: byContent[string(files[key])]}
			if e.From.Entry == nil {
				e = fresh(key, files[key])
			}
			if !yield(e) {
				return
			}
		}
	}
}

func fresh(key string, content []byte) inplace.Entry {
	return inplace.Entry{Key: key, Size: int64(len(content)), Open: func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(content)), nil
	}}
}

func (p installed) plan(t testing.TB, files testkit.Files) *inplace.Plan {
	t.Helper()
	old := p.open(t)
	plan, err := inplace.NewPlan(old, p.pair, entries(t, old, files), p.options())
	must(t, err)
	return plan
}

// stage returns the staged version as a journal would give it back.
func (p installed) stage(t testing.TB, files testkit.Files) (back inplace.Staged) {
	t.Helper()
	s, err := p.plan(t, files).Stage(t.Context())
	must(t, err)
	journal, err := json.Marshal(s)
	must(t, err)
	must(t, json.Unmarshal(journal, &back))
	return back
}

func (p installed) flip(t testing.TB, s inplace.Staged) {
	t.Helper()
	must(t, s.Flip(t.Context(), p.pair, p.options()))
}

func (p installed) update(t testing.TB, files testkit.Files) {
	t.Helper()
	p.flip(t, p.stage(t, files))
}

func shows(a *pack.Archive, files testkit.Files) bool {
	count := 0
	for r := range pack.Records(a) {
		want, listed := files[r.Path]
		if count++; !listed || !r.Equals(want) {
			return false
		}
	}
	return count == len(files)
}

func (p installed) want(t testing.TB, files testkit.Files) {
	t.Helper()
	a := p.open(t)
	defer a.Close()
	if !shows(a, files) {
		t.Fatalf("the pack does not hold the expected files: %+v", a.Info())
	}
}
