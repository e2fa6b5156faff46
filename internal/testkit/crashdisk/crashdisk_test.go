package crashdisk_test

import (
	"errors"
	"testing"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/testkit/crashdisk"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCrashLosesAndTearsWhatWasNotSynced(t *testing.T) {
	d := crashdisk.New()
	f, err := d.Create("f", 0o666)
	check(t, err)
	_, err = f.WriteAt([]byte("kept"), 0)
	check(t, err)
	check(t, f.Sync())
	if _, err := d.Crash(0).Stat("f"); err == nil {
		t.Error("a name that was never synced survived")
	}
	check(t, d.SyncDir("."))
	_, err = f.WriteAt([]byte("abc"), 4)
	check(t, err)

	seen := map[string]bool{}
	for seed := range uint64(200) {
		data, err := disk.ReadFile(d.Crash(seed), "f")
		check(t, err)
		seen[string(data)] = true
	}
	for _, want := range []string{"kept", "keptabc", "kept\x00\x00\x00", "kepta\x00c"} {
		if !seen[want] {
			t.Errorf("no crash left %q", want)
		}
	}
}

func TestRefuseOpenFiles(t *testing.T) {
	d := crashdisk.New()
	d.RefuseOpenFiles()
	check(t, disk.WriteFile(d, "f", []byte("old"), 0o666))
	reader, err := d.Open("f")
	check(t, err)
	for _, err := range []error{disk.WriteFile(d, "f", []byte("new"), 0o666), d.Remove("f")} {
		if !errors.Is(err, disk.ErrInUse) {
			t.Errorf("got %v, want ErrInUse", err)
		}
	}
	check(t, reader.Close())
	check(t, d.Remove("f"))
}

func TestWriteFileSurvivesEveryFault(t *testing.T) {
	start := crashdisk.New()
	check(t, disk.MkdirAll(start, "a/b"))
	check(t, disk.WriteFile(start, "a/b/f", []byte("old"), 0o666))
	job := func(d *crashdisk.Disk) error { return disk.WriteFile(d, "a/b/f", []byte("brand new"), 0o666) }

	crashdisk.EveryFault(t, start.Crash(0), job, func(t *testing.T, after *crashdisk.Disk, done bool) {
		got, err := disk.ReadFile(after, "a/b/f")
		check(t, err)
		if string(got) != "brand new" && (done || string(got) != "old") {
			t.Fatalf("read %q; the job finished: %v", got, done)
		}
		check(t, job(after))
		if list, _ := after.ReadDir("a/b"); len(list) != 1 {
			t.Errorf("litter after a second run: %v", list)
		}
	})
}
