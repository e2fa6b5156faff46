package patch_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/crashdisk"
	"github.com/gamepak/gamepak/patch"
)

// edited returns files after a few edits, renames and deletions. Contents
// recur, so that old payloads become useful again.
func edited(random *rand.Rand, files testkit.Files) testkit.Files {
	files = maps.Clone(files)
	anyName := func() string { return fmt.Sprintf("d%d/f%d", random.IntN(2), random.IntN(4)) }
	for range random.IntN(4) {
		switch name, seed := anyName(), byte(random.IntN(12)); random.IntN(4) {
		case 0:
			delete(files, name)
		case 1:
			if content, ok := files[name]; ok {
				delete(files, name)
				files[anyName()] = content
			}
		case 2:
			files[name] = testkit.Text(seed, int(seed%4)*300)
		case 3:
			files[name] = testkit.Noise(seed, int(seed%4)*300)
		}
	}
	return files
}

// yielding lets a writer run between any two opens of a reader.
type yielding struct{ disk.FS }

func (y yielding) Open(name string) (disk.ReadOnlyFile, error) {
	for range 20 {
		runtime.Gosched()
	}
	return y.FS.Open(name)
}

// watch keeps opening the pair until the result is called. Every view must be one of versions.
func watch(t *testing.T, d disk.FS, versions ...testkit.Files) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			for ctx.Err() == nil {
				a, err := gamepak.Opener{Disk: yielding{d}}.OpenPair(pair)
				if err != nil {
					t.Error(err)
					return
				}
				if !slices.ContainsFunc(versions, func(files testkit.Files) bool { return shows(a, files) }) {
					t.Errorf("a reader saw neither the old nor the new files: %+v", a.Info())
				}
				_ = a.Close()
			}
		})
	}
	return func() { cancel(); readers.Wait() }
}

func TestRandomHistories(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			d, current := history(t, v1), v1
			views := map[*gamepak.Archive]testkit.Files{}
			for range 40 {
				views[open(t, d, pair)] = current
				d, current = randomStep(t, random, d, current)
			}
			for a, files := range views {
				if !shows(a, files) {
					t.Error("a reader lost its view")
				}
			}
		})
	}
}

// randomStep appends, compacts or packs, perhaps with a fault, and returns what results.
func randomStep(
	t *testing.T, random *rand.Rand, d *crashdisk.Disk, current testkit.Files,
) (*crashdisk.Disk, testkit.Files) {
	target, job := edited(random, current), random.IntN(5)
	if job == 0 {
		target = current
	}
	fault := []crashdisk.Fault{crashdisk.Glitch, crashdisk.FullDisk, crashdisk.PowerLoss}[random.IntN(3)]
	d.FailAt(random.IntN(20), fault)

	stop := watch(t, d, current, target)
	var err error
	switch o := (patch.Options{Disk: yielding{d}}); job {
	case 0:
		_, err = patch.Compact(t.Context(), pair, o)
	case 1:
		err = writeBase(t, o.Disk, pair.Base, target)
	default:
		_, err = patch.Apply(t.Context(), pair, target.FS(), o)
	}
	stop()
	if struck := d.Heal(); !struck {
		must(t, err)
	}
	wantState(t, d, states(current, target, err == nil)...)
	switch {
	case fault == crashdisk.PowerLoss:
		d = d.Crash(random.Uint64N(6))
		wantState(t, d, states(current, target, err == nil)...)
	case err != nil:
		settle(t, d)
	}
	if shows(open(t, d, pair), target) {
		return d, target
	}
	return d, current
}

// settle syncs what a failed job left, as the system soon would.
func settle(t *testing.T, d *crashdisk.Disk) {
	if f, err := d.Open(pair.Patch); err == nil {
		must(t, f.(disk.File).Sync())
		must(t, f.Close())
	}
	must(t, d.SyncDir("game"))
}

// interleaved runs a writer's whole job just before a reader opens the patch.
type interleaved struct {
	disk.FS
	job func()
}

func (i interleaved) Open(name string) (disk.ReadOnlyFile, error) {
	if name == pair.Patch {
		i.job()
	}
	return i.FS.Open(name)
}

func TestReaderNeverPairsAnOldBaseWithNoPatch(t *testing.T) {
	d := history(t, v1, v2)
	wantState(t, interleaved{d, sync.OnceFunc(func() {
		_, err := patch.Compact(t.Context(), pair, patch.Options{Disk: d})
		must(t, err)
	})}, v2)
}

func TestPayloadsOfAnotherBaseAreNotReused(t *testing.T) {
	d := history(t, v1, v2)
	oldBase, extra := read(t, d, pair.Base), v2.With("extra", testkit.Noise(7, 200))
	otherBase := read(t, history(t, testkit.Files{"extra": extra["extra"]}), pair.Base)
	swap := func() { must(t, disk.WriteFile(d, pair.Base, otherBase, 0o666)) }
	// By then the pair is open, and the base is not yet opened alone.
	_, err := patch.Apply(t.Context(), pair, onOpen{extra.FS(), sync.OnceFunc(swap)}, patch.Options{Disk: d})
	must(t, err)
	must(t, disk.WriteFile(d, pair.Base, oldBase, 0o666))
	wantState(t, d, extra)
}

type onOpen struct {
	files fs.FS
	do    func()
}

func (o onOpen) Open(name string) (fs.File, error) {
	o.do()
	return o.files.Open(name)
}
