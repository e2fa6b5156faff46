package patch_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/crashdisk"
	"github.com/gamepak/gamepak/patch"
)

func TestUnreadPatchBytesAreNeitherCopiedOverNorDestroyed(t *testing.T) {
	good := read(t, history(t, v1, v2, v3), pair.Patch)
	flipped := func(at int) []byte {
		b := slices.Clone(good)
		b[at] ^= 1
		return b
	}
	for name, c := range map[string]struct {
		patch []byte
		shown testkit.Files
	}{
		"header":       {flipped(10), v1},
		"footer":       {flipped(len(good) - 10), v2},
		"catalog":      {flipped(len(good) - 90), v2},
		"last byte":    {good[:len(good)-1], v2},
		"another base": {read(t, history(t, v2, v3), pair.Patch), v1},
	} {
		t.Run(name, func(t *testing.T) {
			start := history(t, v1)
			must(t, disk.WriteFile(start, pair.Patch, c.patch, 0o666))
			err := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{}).AddFS(open(t, start, pair))
			if !errors.Is(err, gamepak.ErrPatchUnread) {
				t.Errorf("converting gave %v", err)
			}
			result, err := patch.Compact(t.Context(), pair, patch.Options{Disk: start.Clone()})
			must(t, err)
			job := func(d *crashdisk.Disk) error {
				_, err := patch.Compact(t.Context(), pair, patch.Options{Disk: d})
				return err
			}
			crashdisk.EveryFault(t, start, job, func(t *testing.T, d *crashdisk.Disk, _ bool) {
				wantState(t, d, c.shown)
				must(t, job(d))
				wantState(t, d, c.shown)
				must(t, open(t, d, pair).CheckPatch())
				if !bytes.Equal(read(t, d, result.SetAside), c.patch) {
					t.Error("the patch was not kept")
				}
			})
		})
	}
}
