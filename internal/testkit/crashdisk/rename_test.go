package crashdisk_test

import (
	"testing"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/testkit/crashdisk"
)

func TestARenameBetweenFoldersIsKeptOrLostWhole(t *testing.T) {
	d := crashdisk.New()
	check(t, disk.MkdirAll(d, "a/moved"))
	check(t, disk.MkdirAll(d, "b"))
	check(t, disk.WriteFile(d, "a/moved/f", nil, 0o666))
	check(t, d.Rename("a/moved", "b/moved"))
	outcomes := map[[2]bool]bool{}
	for seed := range uint64(30) {
		after := d.Crash(seed)
		_, inA := after.Stat("a/moved/f")
		_, inB := after.Stat("b/moved/f")
		outcomes[[2]bool{inA == nil, inB == nil}] = true
	}
	if len(outcomes) != 2 || !outcomes[[2]bool{true, false}] || !outcomes[[2]bool{false, true}] {
		t.Errorf("got %v", outcomes)
	}
	check(t, d.SyncDir("b"))
	if _, err := d.Crash(0).Stat("a/moved"); err == nil {
		t.Error("a synced rename was undone")
	}
}
