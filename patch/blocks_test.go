package patch_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/patch"
)

func TestAChangedLargeFileKeepsItsOtherBlocks(t *testing.T) {
	text := testkit.Text(1, 5<<20)
	d := history(t, testkit.Files{"world": text})
	edited := testkit.Files{"world": slices.Concat([]byte("four"), text)}
	// At this level, a block that is compressed again has other bytes than in the base.
	options := patch.Options{Disk: d}
	options.Level = 1
	_, err := patch.Apply(t.Context(), pair, edited.FS(), options)
	must(t, err)
	wantState(t, d, edited)
	if base := read(t, d, pair.Base); !bytes.Contains(read(t, d, pair.Patch), base[len(base)/4:len(base)-5000]) {
		t.Error("the blocks after the insertion were compressed again")
	}
}
