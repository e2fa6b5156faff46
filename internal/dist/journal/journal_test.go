package journal

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/inplace"
	"github.com/gamepak/gamepak/internal/dist/local"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/testkit"
)

// FuzzApply applies whatever parses as a journal, even unchecked. It must stay inside its folder.
func FuzzApply(f *testing.F) {
	plain, pack := &local.Version{}, &local.Version{Kind: manifest.Fores}
	for _, changes := range [][]Change{
		{{Path: "a/file", Old: plain}, {Path: "a", New: plain}},
		{{Path: "a/file", Old: plain, New: &local.Version{Kind: manifest.Executable}, Way: SetMode}},
		{{Path: "a/file", Old: pack, New: pack, Way: InPlace, Flip: new(inplace.Staged)}},
		{{Path: "a/file", Old: pack, New: pack, Way: Linked, Keep: ".kept2"}},
		{{Path: "../outside", Old: plain}},
		{{Path: "a/file", Old: plain, Keep: "/../../../outside"}},
	} {
		b, err := json.Marshal(Journal{Changes: changes})
		testkit.Must(f, err)
		f.Add(b)
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		j := parse(b)
		if j == nil {
			return
		}
		root := local.Folder{Disk: disk.NewMemory(), Dir: "."}
		game := root.Sub("game")
		testkit.Must(t, errors.Join(
			disk.MkdirAll(root.Disk, game.Path(local.Tree)), root.Disk.Mkdir(game.Path("a")),
			root.WriteBytes("outside", []byte("mine")), game.WriteBytes("a/file", []byte("old")),
			game.WriteBytes(local.Tree+"/a", []byte("new")), game.WriteBytes(NextState), j.Write(game, nil)))
		_ = j.Check(t.Context(), game) // neither may panic, whatever it returns
		_, _ = j.Apply(t.Context(), game)
		outside, _ := disk.ReadFile(root.Disk, "outside")
		if beside, _ := root.Disk.ReadDir("."); string(outside) != "mine" || len(beside) != 2 {
			t.Errorf("beside the folder are %v, and %q", beside, outside)
		}
	})
}
