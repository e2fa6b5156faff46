package patch_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/crashdisk"
	"github.com/gamepak/gamepak/patch"
)

func TestPatchCutAtEveryByte(t *testing.T) {
	d := history(t, v1, v2)
	firstEnd := len(read(t, d, pair.Patch))
	apply(t, d, v3)
	whole := read(t, d, pair.Patch)

	for cut := range len(whole) {
		d := d.Clone()
		must(t, disk.WriteFile(d, pair.Patch, whole[:cut], 0o666))
		before, next, nextEnd := v1, v2, firstEnd
		if cut >= firstEnd {
			before, next, nextEnd = v2, v3, len(whole)
		}
		wantState(t, d, before)

		// Only a header or footer that was cut is written again.
		const footerSize = 80
		written := d.Written()
		apply(t, d, next)
		if written = d.Written() - written; !bytes.Equal(read(t, d, pair.Patch), whole[:nextEnd]) ||
			cut >= 32 && written != int64(max(nextEnd-cut, footerSize)) {
			t.Fatalf("cut at %d of %d: resuming wrote %d bytes, or the wrong ones", cut, nextEnd, written)
		}
	}
}

// states returns what a pair may show after a job that was to change it.
func states(before, after testkit.Files, done bool) []testkit.Files {
	if done {
		return []testkit.Files{after}
	}
	return []testkit.Files{before, after}
}

func TestAppendSurvivesEveryFault(t *testing.T) {
	stale := history(t, v1)
	must(t, disk.WriteFile(stale, pair.Patch, read(t, history(t, v3, v2), pair.Patch), 0o666))
	otherTail := history(t, v1, v2, v2.With("other", testkit.Noise(7, 2000)))
	flip(t, otherTail, pair.Patch, int64(len(read(t, otherTail, pair.Patch))-100)) // in the last catalog

	for name, c := range map[string]struct {
		start  *crashdisk.Disk
		before testkit.Files
	}{
		"first commit":        {history(t, v1), v1},
		"second commit":       {history(t, v1, v2), v2},
		"stale patch":         {stale, v1},
		"another plan's tail": {otherTail, v2},
	} {
		t.Run(name, func(t *testing.T) {
			finished := c.start.Clone()
			start := apply(t, finished, v3)
			want := read(t, finished, pair.Patch)
			job := func(d *crashdisk.Disk) error {
				_, err := patch.Apply(t.Context(), pair, v3.FS(), patch.Options{Disk: d})
				return err
			}
			crashdisk.EveryFault(t, c.start, job, func(t *testing.T, d *crashdisk.Disk, done bool) {
				wantState(t, d, states(c.before, v3, done)...)
				left, _ := disk.ReadFile(d, pair.Patch)
				missing := int64(len(want) - commonPrefix(left, want))
				if s := apply(t, d, v3); s.Written > min(missing+80, start.Written) {
					t.Errorf("%d bytes were missing, and the second run did %+v", missing, s)
				}
				if !bytes.Equal(read(t, d.Crash(0), pair.Patch), want) {
					t.Error("the second run did not leave the finished patch durably")
				}
			})
		})
	}
}

func commonPrefix(a, b []byte) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func TestReplacingABaseSurvivesEveryFault(t *testing.T) {
	compact := func(d *crashdisk.Disk) error {
		_, err := patch.Compact(t.Context(), pair, patch.Options{Disk: d})
		return err
	}
	pack := func(files testkit.Files) func(*crashdisk.Disk) error {
		return func(d *crashdisk.Disk) error { return writeBase(t, d, pair.Base, files) }
	}
	staleForV1 := history(t, v3)
	must(t, disk.WriteFile(staleForV1, pair.Patch, read(t, history(t, v1, v2), pair.Patch), 0o666))
	backedUp := history(t, v1, v2)
	must(t, backedUp.Rename(pair.Base, pair.Base+".fobackup"))

	for name, c := range map[string]struct {
		start         *crashdisk.Disk
		job           func(*crashdisk.Disk) error
		before, after testkit.Files
	}{
		"compact":                        {history(t, v1, v2, v3), compact, v3, v3},
		"compact to the same base":       {history(t, v1, v2, v1), compact, v1, v1},
		"compact from a backup":          {backedUp, compact, v2, v2},
		"pack another base":              {history(t, v1, v2), pack(v3), v2, v3},
		"pack the same base":             {history(t, v1, v2), pack(v1), v2, v1},
		"pack the base of a stale patch": {staleForV1, pack(v1), v3, v1},
	} {
		t.Run(name, func(t *testing.T) {
			crashdisk.EveryFault(t, c.start, c.job, func(t *testing.T, d *crashdisk.Disk, done bool) {
				wantState(t, d, states(c.before, c.after, done)...)
				must(t, c.job(d))
				wantState(t, d, c.after)
				// Compact cannot tell a patch that it folded in before a crash from any other stale one.
				if list, _ := d.ReadDir("game"); len(list) == 2 && strings.HasSuffix(list[1].Name(), ".unread") {
					must(t, d.Remove("game/"+list[1].Name()))
				}
				wantFiles(t, d, 1)
			})
		})
	}
}

func TestRemoveSurvivesEveryFault(t *testing.T) {
	start := history(t, v1, v2)
	must(t, disk.WriteFile(start, pair.Base+".fobackup", read(t, history(t, v3), pair.Base), 0o666))
	job := func(d *crashdisk.Disk) error { return patch.Remove(t.Context(), pair.Base, patch.Options{Disk: d}) }
	crashdisk.EveryFault(t, start, job, func(t *testing.T, d *crashdisk.Disk, done bool) {
		if a, err := (gamepak.Opener{Disk: d}).OpenPair(pair); !errors.Is(err, fs.ErrNotExist) &&
			(err != nil || done || !shows(a, v2)) {
			t.Fatalf("the pack is neither gone nor whole: %v", err)
		}
		must(t, job(d))
		wantFiles(t, d, 0)
	})
}

// interrupting calls stop halfway through an append.
func interrupting(stop func()) patch.Options {
	return patch.Options{Progress: func(p gamepak.Progress) {
		if p.Stage == "patch" && p.Done > p.Total/2 {
			stop()
		}
	}}
}

func largeTarget() testkit.Files { return v2.With("video", testkit.Noise(9, 6<<20)) }

// wantResumed checks that an append of largeTarget was stopped, and continues inside its payload.
func wantResumed(t *testing.T, pair gamepak.Pair) {
	if !shows(open(t, disk.OS, pair), v1) {
		t.Fatal("the pair lost its old state")
	}
	s, err := patch.Apply(t.Context(), pair, largeTarget().FS(), patch.Options{})
	must(t, err)
	if s.Resumed < 2<<20 || !shows(open(t, disk.OS, pair), largeTarget()) {
		t.Errorf("the second run did %+v", s)
	}
}

func TestCancelledAppendResumes(t *testing.T) {
	pair := gamepak.PairOf(filepath.Join(t.TempDir(), "Core.fores"))
	must(t, writeBase(t, disk.OS, pair.Base, v1))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := patch.Apply(ctx, pair, largeTarget().FS(), interrupting(cancel)); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want Canceled", err)
	}
	wantResumed(t, pair)
}

func TestKilledProcessResumes(t *testing.T) {
	const variable = "GAMEPAK_TEST_PATCH_BASE"
	if base := os.Getenv(variable); base != "" {
		_, err := patch.Apply(t.Context(), gamepak.PairOf(base), largeTarget().FS(), interrupting(func() {
			_, _ = os.Stdout.WriteString("!")
			_, _ = os.Stdin.Read(make([]byte, 1)) // until it is killed
		}))
		t.Fatalf("the append ended: %v", err)
	}
	if runtime.GOARCH == "wasm" {
		t.Skip("no processes")
	}
	pair := gamepak.PairOf(filepath.Join(t.TempDir(), "Core.fores"))
	must(t, writeBase(t, disk.OS, pair.Base, v1))

	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+pair.Base)
	_, err := child.StdinPipe()
	must(t, err)
	halfway, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	_, err = halfway.Read(make([]byte, 1))
	must(t, err)
	if _, err := disk.OS.Lock(filepath.Dir(pair.Base)); !errors.Is(err, disk.ErrLocked) {
		t.Errorf("locking the folder during another process's append: %v", err)
	}
	must(t, child.Process.Kill())
	_ = child.Wait() // it reports the kill
	wantResumed(t, pair)
}

// cutShort takes the last byte off the patch, and with it the last commit.
func cutShort(t *testing.T, d disk.FS) {
	whole := read(t, d, pair.Patch)
	must(t, disk.WriteFile(d, pair.Patch, whole[:len(whole)-1], 0o666))
}

func TestResumingKeepsALargeFileThatBarelyShrinks(t *testing.T) {
	// A sample promises a gain, but the whole does not pay, and ends up stored.
	target := v1.With("video", append(make([]byte, 50_000), testkit.Noise(9, 4<<20)...))
	d := history(t, v1, target)
	cutShort(t, d)
	before := d.Written()
	if s := apply(t, d, target); d.Written()-before != 80 || s.Written != 80 {
		t.Errorf("only the footer was missing, and %d bytes were written: %+v", d.Written()-before, s)
	}
	wantState(t, d, target)
}

func TestNothingToAppendStillCutsOffAnInterruptedRun(t *testing.T) {
	for _, commits := range [][]testkit.Files{{v1}, {v1, v2}} {
		current := commits[len(commits)-1]
		start := history(t, v1, commits...)
		want, _ := disk.ReadFile(start, pair.Patch)
		apply(t, start, v3)
		cutShort(t, start)
		job := func(d *crashdisk.Disk) error {
			_, err := patch.Apply(t.Context(), pair, current.FS(), patch.Options{Disk: d})
			return err
		}
		crashdisk.EveryFault(t, start, job, func(t *testing.T, d *crashdisk.Disk, done bool) {
			wantState(t, d, current)
			if got, _ := disk.ReadFile(d, pair.Patch); done && !bytes.Equal(got, want) {
				t.Errorf("the patch has %d bytes, want %d", len(got), len(want))
			}
		})
	}
}

// unsyncable is a disk on which a patch takes writes and then fails to flush them.
type unsyncable struct{ disk.FS }

type unsyncableFile struct{ disk.File }

func (u unsyncable) Edit(name string) (disk.File, error) {
	f, err := u.FS.Edit(name)
	return unsyncableFile{f}, err
}

func (unsyncableFile) Sync() error { return crashdisk.ErrInjected }

func TestBytesThatFailedToSyncAreNotResumed(t *testing.T) {
	d := history(t, v1, v2)
	if _, err := patch.Apply(t.Context(), pair, v3.FS(), patch.Options{Disk: unsyncable{d}}); !errors.Is(err,
		crashdisk.ErrInjected) {
		t.Fatalf("got %v, want the failure to sync", err)
	}
	wantState(t, d, v2)
	if s := apply(t, d, v3); s.Resumed != 0 {
		t.Errorf("trusted what the disk may not hold: %+v", s)
	}
}
