package gamepak_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/patch"
)

// copyOfVector returns a folder of test vectors that a test may change.
func copyOfVector(t *testing.T, name string) string {
	dir := t.TempDir()
	testkit.Must(t, os.CopyFS(dir, os.DirFS(filepath.Join(testkit.Vectors(), name))))
	return dir
}

func openPairVector(t *testing.T, dir string) *gamepak.Archive {
	t.Helper()
	a, err := gamepak.Open(filepath.Join(dir, "Pack.fores"))
	testkit.Must(t, err)
	t.Cleanup(func() { _ = a.Close() })
	return a
}

func TestPairSaysWhatItApplies(t *testing.T) {
	for name, want := range map[string]struct {
		commits   int
		committed int64
		ignored   gamepak.PatchProblem
	}{
		"two-commits":   {2, 1586, ""},
		"torn-footer":   {1, 833, ""},
		"bad-catalog":   {1, 833, ""},
		"copied-footer": {2, 1586, ""},
		"no-commit":     {0, 0, gamepak.PatchUncommitted},
		"zero-header":   {0, 0, gamepak.PatchTorn},
		"other-base":    {0, 0, gamepak.PatchStale},
	} {
		a := openPairVector(t, filepath.Join(testkit.Vectors(), "pairs", name))
		commits, err := patch.Commits(a)
		if p := a.Info().Patch; err != nil || commits != want.commits || p.CommittedSize != want.committed ||
			p.Ignored != want.ignored {
			t.Errorf("%s: %d commits (%v) in %+v, want %+v", name, commits, err, p, want)
		}
		testkit.Must(t, fstest.TestFS(a, slices.Collect(a.Paths())...))
	}
}

func TestPairHasTheTimeOfItsCommittedPatch(t *testing.T) {
	baseTime, patchTime := time.Unix(1_700_000_000, 0), time.Unix(1_600_000_000, 0)
	for name, want := range map[string]time.Time{"one-commit": patchTime, "no-commit": baseTime} {
		dir := copyOfVector(t, "pairs/"+name)
		testkit.Must(t, os.Chtimes(filepath.Join(dir, "Pack.fores"), baseTime, baseTime))
		testkit.Must(t, os.Chtimes(filepath.Join(dir, "Pack.patch.fores"), patchTime, patchTime))
		a := openPairVector(t, dir)
		for path := range a.Paths() {
			if info, err := a.Stat(path); err != nil || !info.ModTime().Equal(want) {
				t.Errorf("%s: %s is %v, %v; want the time %v", name, path, info, err, want)
			}
		}
	}
}

func TestVerifyTellsBaseFromPatch(t *testing.T) {
	for _, c := range []struct {
		damaged []string
		inPatch bool
	}{
		{[]string{"Pack.patch.fores"}, true},
		{[]string{"Pack.fores"}, false},
		{[]string{"Pack.fores", "Pack.patch.fores"}, false},
	} {
		dir := copyOfVector(t, "pairs/one-commit")
		for _, name := range c.damaged {
			data, err := os.ReadFile(filepath.Join(dir, name))
			testkit.Must(t, err)
			data[100] ^= 1
			testkit.Must(t, os.WriteFile(filepath.Join(dir, name), data, 0o666))
		}
		err := openPairVector(t, dir).Verify(t.Context(), gamepak.VerifyOptions{})
		if wantError(t, err, gamepak.ErrDamaged, c.damaged[0]); errors.Is(err, gamepak.ErrDamagedPatch) != c.inPatch {
			t.Errorf("with damage in %v: %v", c.damaged, err)
		}
	}
}
