package gamepak_test

import (
	"io/fs"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
)

func TestDiffIsTheSameForEveryKindOfSide(t *testing.T) {
	twin, text := []byte("twin"), testkit.Text(1, 500)
	before := testkit.Files{"same": text, "edited": text, "grown": {1}, "gone": {}, "old/a": twin, "old/b": twin,
		"name": testkit.Text(2, 70)}
	after := testkit.Files{"same": text, "edited": testkit.Text(2, 500), "grown": {1, 2}, "fresh": {}, "new/b": twin,
		"other": testkit.Text(2, 70)}
	want := []gamepak.Change{
		{Kind: gamepak.Changed, Path: "edited", OldSize: 500, NewSize: 500},
		{Kind: gamepak.Added, Path: "fresh"},
		{Kind: gamepak.Removed, Path: "gone"},
		{Kind: gamepak.Changed, Path: "grown", OldSize: 1, NewSize: 2},
		{Kind: gamepak.Renamed, Path: "new/b", OldPath: "old/b", OldSize: 4, NewSize: 4},
		{Kind: gamepak.Removed, Path: "old/a", OldSize: 4},
		{Kind: gamepak.Renamed, Path: "other", OldPath: "name", OldSize: 70, NewSize: 70},
	}
	sides := func(files testkit.Files) []fs.FS {
		all := []fs.FS{files.FS()}
		for _, format := range allFormats {
			all = append(all, mustOpenBytes(t, packOf(t, format, files)))
		}
		return all
	}
	for _, a := range sides(before) {
		for _, b := range sides(after) {
			got, err := gamepak.Diff(t.Context(), a, b, gamepak.DiffOptions{})
			testkit.Must(t, err)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		}
	}
}
