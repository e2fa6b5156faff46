package report_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/report"
)

func TestSeveralPacks(t *testing.T) {
	pack := func(format gamepak.Format, pairs ...string) *gamepak.Archive {
		w := gamepak.NewWriter(format, gamepak.WriteOptions{})
		for i := 0; i < len(pairs); i += 2 {
			testkit.Must(t, w.AddBytes(pairs[i], []byte(pairs[i+1])))
		}
		data, err := w.Bytes(t.Context())
		testkit.Must(t, err)
		a, err := gamepak.OpenBytes(data)
		testkit.Must(t, err)
		return a
	}
	for _, format := range []gamepak.Format{gamepak.RPAK, gamepak.Fores} {
		r, err := report.NewSet(t.Context(), []report.Member{
			{
				Name: "core", Pack: pack(gamepak.RPAK, "a", "both", "b", "1", "c", "1"),
				Against: pack(gamepak.RPAK, "a", "both", "0", "old"),
			},
			{Name: "dlc", Pack: pack(format, "d", "both", "e", "2", "f", "2", "g", "size")},
		}, report.Options{})
		testkit.Must(t, err)
		var got []string
		for _, f := range r.Files {
			got = append(got, fmt.Sprint(f.Path, " ", f.Duplicate, " ", f.Change))
		}
		want := []string{"core/a 3 ", "core/b 1 added", "core/c 1 added",
			"dlc/d 3 added", "dlc/e 2 added", "dlc/f 2 added", "dlc/g 0 added", "core/0 0 removed"}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", format, diff)
		}
		if r.Pack.Files != 7 || r.Pack.PackSize != r.Packs[0].PackSize+r.Packs[1].PackSize || r.Against.Files != 2 {
			t.Errorf("%s: the totals are %+v against %+v", format, r.Pack, r.Against)
		}
	}
}
