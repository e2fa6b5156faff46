package patch_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/crashdisk"
	"github.com/gamepak/gamepak/patch"
)

func TestAppendKeepsWhatMayHaveBeenACommit(t *testing.T) {
	good := read(t, history(t, v1, v2, v3), pair.Patch)
	damaged := func(from, to int, fill byte) []byte {
		return slices.Concat(good[:from], bytes.Repeat([]byte{fill}, to-from), good[to:])
	}
	end := len(good)
	for name, unread := range map[string][]byte{
		"header":         damaged(10, 11, good[10]^1),
		"footer's magic": damaged(end-80, end-72, 'x'),
		"footer's end":   damaged(end-70, end, 'x'),
		"catalog":        damaged(end-100, end-90, 'x'),
		"zeroed end":     damaged(end-200, end, 0),
		"last byte":      good[:end-1],
		"another base":   read(t, history(t, v2, v3), pair.Patch),
	} {
		t.Run(name, func(t *testing.T) {
			start := history(t, v1)
			must(t, disk.WriteFile(start, pair.Patch, unread, 0o666))
			for _, target := range []testkit.Files{v1, v2} { // one of them is what the pair shows already
				d := start.Clone()
				if kept := apply(t, d, target).SetAside; kept == "" || !bytes.Equal(read(t, d, kept), unread) {
					t.Fatal("the patch was not kept")
				}
			}
			target := v2.With("other", testkit.Noise(7, 100))
			kept := apply(t, start.Clone(), target).SetAside
			job := func(d *crashdisk.Disk) error {
				_, err := patch.Apply(t.Context(), pair, target.FS(), patch.Options{AllowRemoval: true, Disk: d})
				return err
			}
			crashdisk.EveryFault(t, start, job, func(t *testing.T, d *crashdisk.Disk, _ bool) {
				must(t, job(d))
				wantState(t, d, target)
				if !bytes.Equal(read(t, d, kept), unread) {
					t.Error("the patch was not kept")
				}
			})
		})
	}
}

func TestInterruptedAppendLeavesNoCopy(t *testing.T) {
	whole := read(t, history(t, v1, v2, v3), pair.Patch)
	for _, c := range []struct {
		missing int // bytes of the interrupted append
		next    testkit.Files
	}{{1, v3}, {40, v3}, {80, v2}, {300, v3}, {300, v2}, {300, v2.With("other", testkit.Noise(7, 100))}} {
		d := history(t, v1)
		must(t, disk.WriteFile(d, pair.Patch, whole[:len(whole)-c.missing], 0o666))
		apply(t, d, c.next)
		wantState(t, d, c.next)
		wantFiles(t, d, 2)
	}
}
