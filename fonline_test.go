package gamepak_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/patch"
)

func TestAPackNameMayHaveFolders(t *testing.T) {
	d := disk.NewMemory()
	install(t, d, "game/Core.fores", saying("core", "a", "b"))
	install(t, d, "game/DLC/One.fores", saying("dlc", "b"))
	testkit.Must(t, d.Mkdir("user"))
	set := gamepak.PackSet{Names: []string{"Core", "DLC/One"}, Dirs: []string{"game", "user"}}
	set.Opener.Disk = d
	patchInSet(t, set, "DLC/One", saying("patched", "b"))
	_, err := d.Stat("user/DLC/One.patch.fores")
	testkit.Must(t, err)
	writeIndex(t, set)

	a, err := set.Open()
	testkit.Must(t, err)
	wantFiles(t, a, testkit.Files{"a": []byte("core"), "b": []byte("patched")})
	if e, _ := a.Entry("b"); e.Pack != "DLC/One" || !a.Info().Indexed {
		t.Errorf("b comes from %q, and the set is %+v", e.Pack, a.Info())
	}

	// The engine locks the writable folder, whichever pack it changes.
	pair, err := set.Pair("DLC/One")
	testkit.Must(t, err)
	plan, err := patch.NewPlan(t.Context(), pair, nil, patch.Options{Disk: d})
	testkit.Must(t, err)
	_, err = d.Lock("user")
	wantError(t, err, disk.ErrLocked, "")
	testkit.Must(t, plan.Close())
	_, err = patch.Compact(t.Context(), pair, patch.Options{Disk: d})
	testkit.Must(t, err)
}

func TestEmbeddedMayBeAZipFile(t *testing.T) {
	files := testkit.Files{"ui/font.txt": testkit.Text(1, 5000), "a": []byte("embedded"), "empty": {}}
	var zipped bytes.Buffer
	w := zip.NewWriter(&zipped)
	testkit.Must(t, errors.Join(w.AddFS(files.FS()), w.Close()))
	withLength := append(binary.LittleEndian.AppendUint32(nil, uint32(zipped.Len())), zipped.Bytes()...)

	d := disk.NewMemory()
	install(t, d, "game/Core.fores", saying("core", "a"))
	set := gamepak.PackSet{Names: []string{gamepak.EmbeddedName, "Core"}, Dirs: []string{"game"}}
	set.Opener.Disk = d
	files["a"] = []byte("core")
	for _, set.Embedded = range [][]byte{zipped.Bytes(), withLength} {
		a, err := set.Open()
		testkit.Must(t, err)
		testkit.Must(t, a.Verify(t.Context(), gamepak.VerifyOptions{}))
		wantFiles(t, a, files)
	}
	set.Embedded = zipped.Bytes()[:zipped.Len()/2]
	_, err := set.Open()
	wantError(t, err, gamepak.ErrDamaged, "Embedded")
}

// stepThrough returns a verifier's verdict, and checks that no step goes past its budget.
func stepThrough(t *testing.T, a *gamepak.Archive, o gamepak.VerifyOptions) error {
	const budget = 3000
	var last gamepak.Progress
	o.Progress = func(p gamepak.Progress) { last = p }
	v := a.NewVerifier(o)
	for {
		before := last.Done
		finished, err := v.Step(budget)
		if last.Done-before > budget {
			t.Errorf("a step did %d bytes", last.Done-before)
		}
		if finished {
			if err == nil && last.Done != last.Total {
				t.Errorf("it finished at %+v", last)
			}
			return err
		}
	}
}

func TestVerifyingInStepsAndOneFileOfAPair(t *testing.T) {
	const sound, inBase, inPatch = "", "game/Core.fores", "game/Core.patch.fores"
	for _, damaged := range []string{sound, inBase, inPatch} {
		d := disk.NewMemory()
		files := testkit.Files{"old": testkit.Noise(1, 20_000), "empty": {}}
		install(t, d, inBase, files)
		files["new"] = testkit.Noise(2, 20_000)
		_, err := patch.Apply(t.Context(), gamepak.PairOf(inBase), files.FS(), patch.Options{Disk: d})
		testkit.Must(t, err)
		if damaged != sound {
			b, err := disk.ReadFile(d, damaged)
			testkit.Must(t, err)
			b[10_000] ^= 1
			testkit.Must(t, disk.WriteFile(d, damaged, b, 0o666))
		}
		a, err := gamepak.Opener{Disk: d}.Open(inBase)
		testkit.Must(t, err)
		for _, o := range []gamepak.VerifyOptions{{}, {SkipBase: true}, {SkipPatch: true}} {
			fails := damaged == inBase && !o.SkipBase || damaged == inPatch && !o.SkipPatch
			for _, err := range []error{a.Verify(t.Context(), o), stepThrough(t, a, o)} {
				blamesPatch := errors.Is(err, gamepak.ErrDamagedPatch)
				if errors.Is(err, gamepak.ErrDamaged) != fails || blamesPatch != (fails && damaged == inPatch) {
					t.Errorf("damage in %q, options %+v: %v", damaged, o, err)
				}
			}
		}
	}
	eachFormat(t, func(t *testing.T, format gamepak.Format) {
		pack := packOf(t, format, testkit.Files{"a": testkit.Text(1, 50_000)})
		testkit.Must(t, stepThrough(t, mustOpenBytes(t, pack), gamepak.VerifyOptions{}))
		pack[1000] ^= 1
		wantError(t, stepThrough(t, mustOpenBytes(t, pack), gamepak.VerifyOptions{}), gamepak.ErrDamaged, "")
	})
}
