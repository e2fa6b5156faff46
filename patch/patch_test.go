package patch_test

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"testing"
	"time"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/codec/fnv"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/patch"
)

func TestApplyAppendsOnlyNewContent(t *testing.T) {
	d := history(t, v1)
	for _, step := range []struct {
		name            string
		target          testkit.Files
		stored, removed int
		unchanged       bool
	}{
		{"the base itself", v1, 0, 0, true},
		{"edit, rename, delete and add", v2, 3, 2, false},
		{"the same again", v2, 0, 0, true},
		{"content of the patch under a new name", v2.With("copy", v2["maps/a.txt"]), 0, 0, false},
		{"back to what only the base lists", v1, 0, 4, false},
		{"nothing at all", testkit.Files{}, 0, 4, false},
	} {
		before := d.Written()
		s := apply(t, d, step.target)
		if s.Stored != step.stored || s.Removed != step.removed || s.Unchanged != step.unchanged ||
			s.Written != d.Written()-before || s.Unchanged != (s.Written == 0) {
			t.Errorf("%s: %+v, with %d bytes written", step.name, s, d.Written()-before)
		}
		wantState(t, d, step.target)
	}
	if n, err := patch.Commits(open(t, d, pair)); n != 4 {
		t.Errorf("%d commits (%v), want 4", n, err)
	}
}

func TestIndependentReaderAcceptsEveryStep(t *testing.T) {
	pair := gamepak.PairOf(filepath.Join(t.TempDir(), "Core.fores"))
	must(t, writeBase(t, disk.OS, pair.Base, v1))
	check := func(files testkit.Files) {
		t.Helper()
		if got, want := testkit.Strict(t, pair.Base), testkit.Hashes(t, files.FS()); !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	for i, files := range []testkit.Files{v2, v3, v1.With("scene", testkit.Text(9, 50_000))} {
		source := inMemory(t, []gamepak.Format{gamepak.Fores, gamepak.RPAK, gamepak.Rayzr}[i], files)
		_, err := patch.Apply(t.Context(), pair, source, patch.Options{AllowRemoval: true})
		must(t, err)
		check(files)
	}
	_, err := patch.Apply(t.Context(), pair, v3.FS(), patch.Options{AllowRemoval: true})
	must(t, err)
	_, err = patch.Compact(t.Context(), pair, patch.Options{})
	must(t, err)
	check(v3)
}

func TestEqualChecksumIsNotEqualContent(t *testing.T) {
	a, b := []byte("\xc1\xdb\x7e\x98\xcf\x0f\xd5\xc9"), []byte("\x28\x7b\x80\xc0\xea\xf0\x49\x68")
	if fnv.Sum(a) != fnv.Sum(b) {
		t.Fatal("the samples do not collide")
	}
	d := history(t, testkit.Files{"f": a})
	for _, target := range []testkit.Files{{"f": b}, {"f": a, "g": b}, {"f": b, "g": a}} {
		apply(t, d, target)
		wantState(t, d, target)
	}
}

func TestDamagedPayloadIsNotReused(t *testing.T) {
	d := history(t, v1)
	e, _ := open(t, d, pair).Entry("big.bin")
	flip(t, d, pair.Base, e.Offset+5)
	if s := apply(t, d, v1); s.Stored != 1 || !shows(open(t, d, pair), v1) {
		t.Errorf("the file was not mended: %+v", s)
	}
}

func TestHopelessAppendLeavesNoTrace(t *testing.T) {
	damaged := history(t, v3)
	e, _ := open(t, damaged, pair).Entry("sounds/hit.ogg")
	flip(t, damaged, pair.Base, e.Offset)
	withKey := v3.With("a", testkit.Noise(8, 2<<20)).With("z.pem", []byte("-----BEGIN "+"PRIVATE KEY-----\n"+
		"MC4CAQAwBQYDK2VwBCIEIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA\n-----END "+"PRIVATE KEY-----\n"))

	for _, commits := range [][]testkit.Files{nil, {v2}} {
		d := history(t, v1, commits...)
		before, _ := disk.ReadFile(d, pair.Patch)
		_, errDamaged := patch.Apply(t.Context(), pair, open(t, damaged, pair), patch.Options{Disk: d})
		_, errSecret := patch.Apply(t.Context(), pair, withKey.FS(), patch.Options{Disk: d})
		if !errors.Is(errDamaged, gamepak.ErrDamaged) || !errors.Is(errSecret, gamepak.ErrSecret) {
			t.Fatalf("got %v and %v", errDamaged, errSecret)
		}
		if after, _ := disk.ReadFile(d, pair.Patch); !bytes.Equal(before, after) {
			t.Error("the patch changed")
		}
		wantFiles(t, d, 1+len(commits))
	}
}

func TestPlanOverReadOnlyBase(t *testing.T) {
	d := history(t, v1)
	must(t, disk.MkdirAll(d, "user"))
	apart := gamepak.Pair{Base: pair.Base, Patch: "user/Core.patch.fores"}
	staged := inMemory(t, gamepak.Fores, v2)
	files := []patch.File{
		{Path: "moved.bin", Keep: "big.bin"}, {Path: "empty", Keep: "empty"},
		{Path: "maps/a.txt", From: staged}, {Path: "new1", From: staged},
		{Path: "new2", From: staged, FromPath: "new1"},
	}
	before := d.Written()
	plan, err := patch.NewPlan(t.Context(), apart, files, patch.Options{Disk: d})
	must(t, err)
	planned := plan.Summary
	if d.Written() != before {
		t.Error("planning wrote")
	}
	must(t, plan.Append(t.Context()))
	if plan.Append(t.Context()) == nil {
		t.Error("appended twice")
	}
	must(t, plan.Close())
	if size := int64(len(read(t, d, apart.Patch))); planned.PatchSize != size || planned.Written != size ||
		!shows(open(t, d, apart), v2) {
		t.Errorf("planned %+v, and the patch has %d bytes", planned, size)
	}

	result, err := patch.Compact(t.Context(), apart, patch.Options{Disk: d})
	must(t, err)
	if result.Base != filepath.Join("user", "Core.fores") || !shows(open(t, d, gamepak.PairOf(result.Base)), v2) {
		t.Errorf("compacted to %+v", result)
	}
	wantState(t, d, v1)
}

func TestBadRequestsAreRefused(t *testing.T) {
	d := history(t, v1)
	for name, files := range map[string][]patch.File{
		"no content":      {{Path: "a"}},
		"twice":           {{Path: "a", Keep: "empty"}, {Path: "a", Keep: "empty"}},
		"absent":          {{Path: "a", Keep: "nowhere"}},
		"colon":           {{Path: "a:b", Keep: "empty"}},
		"file and folder": {{Path: "a", Keep: "empty"}, {Path: "a/b", Keep: "empty"}},
	} {
		if _, err := patch.NewPlan(t.Context(), pair, files, patch.Options{Disk: d}); err == nil {
			t.Fatalf("%s: accepted", name)
		}
	}
	for _, wrong := range []gamepak.Pair{{Base: pair.Base}, {Base: pair.Base, Patch: pair.Base},
		gamepak.PairOf(pair.Patch)} {
		if _, err := patch.Apply(t.Context(), wrong, v2.FS(), patch.Options{Disk: d}); err == nil {
			t.Fatalf("%+v: accepted", wrong)
		}
	}
	wantState(t, d, v1)
}

func TestSecondWriterWaits(t *testing.T) {
	d := history(t, v1)
	held, err := disk.Hold(t.Context(), d, "game")
	must(t, err)
	defer held.Close()
	apply(t, held, v2)

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := patch.Apply(ctx, pair, v3.FS(), patch.Options{Disk: d}); !errors.Is(err, disk.ErrLocked) {
		t.Errorf("got %v, want ErrLocked", err)
	}
	_, err = patch.Compact(t.Context(), pair, patch.Options{Disk: held})
	must(t, err)
	wantState(t, d, v2)
}

func TestCompactCopiesPayloads(t *testing.T) {
	d := history(t, v1, v2, v3)
	old := open(t, d, pair)
	result, err := patch.Compact(t.Context(), pair, patch.Options{Disk: d, Level: 1})
	must(t, err)
	wantState(t, d, v3)
	wantFiles(t, d, 1)
	if before, after := old.Info(), open(t, d, pair).Info(); after.StoredSize != before.StoredSize ||
		after.ContentHash != before.ContentHash || result.NewSize != after.PackSize || after.DeadSize != 0 ||
		before.DeadSize == 0 {
		t.Errorf("%+v became %+v", before, after)
	}
	if !shows(old, v3) {
		t.Error("a reader lost its view")
	}
}

func TestCompactWhereOpenFilesCannotBeReplaced(t *testing.T) {
	d := history(t, v1, v2)
	d.RefuseOpenFiles()
	reader := open(t, d, pair)
	if _, err := patch.Compact(t.Context(), pair, patch.Options{Disk: d}); !errors.Is(err, disk.ErrInUse) {
		t.Fatalf("got %v, want ErrInUse", err)
	}
	wantFiles(t, d, 2)
	apply(t, d, v3) // appending needs no replacement
	must(t, reader.Close())
	_, err := patch.Compact(t.Context(), pair, patch.Options{Disk: d})
	must(t, err)
	wantState(t, d, v3)
	wantFiles(t, d, 1)
}

func TestUnusablePatchIsReplacedNotTruncated(t *testing.T) {
	d := history(t, v1, v2)
	reader, oldPatch := open(t, d, pair), read(t, d, pair.Patch)
	must(t, disk.WriteFile(d, pair.Base, read(t, history(t, v3), pair.Base), 0o666))
	apply(t, d, v1)
	wantState(t, d, v1)
	if !shows(reader, v2) {
		t.Error("a reader of the earlier base lost its view")
	}

	d = history(t, v1)
	clear(oldPatch[:32]) // a new header must not bring back the commits behind this one
	must(t, disk.WriteFile(d, pair.Patch, oldPatch, 0o666))
	if s := apply(t, d, v3); s.Resumed != 0 {
		t.Errorf("resumed behind a torn header: %+v", s)
	}
	wantState(t, d, v3)
}

func TestOnlyTheNameDecidesWhosePatchIsRetired(t *testing.T) {
	d := history(t, v1, v2)
	must(t, writeBase(t, d, "game/Core", v1))
	wantState(t, d, v2)
	if !shows(open(t, d, gamepak.PairOf("game/Core")), v1) {
		t.Error("a pack with no extension took the patch of Core.fores")
	}
	must(t, d.Remove("game/Core"))

	w := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{Disk: d})
	must(t, w.AddFS(v3.FS()))
	if _, err := w.WriteFile(t.Context(), pair.Patch); err == nil {
		t.Error("an rpak took the place of a patch")
	}
	_, err := w.WriteFile(t.Context(), pair.Base)
	must(t, err)
	wantState(t, d, v3)
	wantFiles(t, d, 1)
}

func TestInstallRefusesWhatWouldNotOpen(t *testing.T) {
	d := history(t, v1, v2)
	must(t, writeBase(t, d, "staged", v3))
	flip(t, d, "staged", int64(len(read(t, d, "staged"))-9)) // in the catalog
	if err := patch.Install(t.Context(), "staged", pair.Base, patch.Options{Disk: d}); !errors.Is(err,
		gamepak.ErrDamaged) {
		t.Errorf("got %v, want ErrDamaged", err)
	}
	wantState(t, d, v2)
}
