package gamepak_test

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/patch"
)

// The two files have one content, so that sharing a payload would show.
var soundAndText = testkit.Files{"a.txt": testkit.Text(1, 20_000), "b.wav": testkit.Text(1, 20_000)}

func wantSoundStored(t *testing.T, path string, want bool) {
	t.Helper()
	a, err := gamepak.Open(path)
	testkit.Must(t, err)
	defer a.Close()
	text, _ := a.Entry("a.txt")
	if sound, _ := a.Entry("b.wav"); sound.Compressed == want || !text.Compressed {
		t.Errorf("%s: got %+v and %+v", filepath.Base(path), text, sound)
	}
}

func TestAStoredFileStaysStoredInACopy(t *testing.T) {
	formats := []gamepak.Format{gamepak.RPAK, gamepak.Rayzr, gamepak.Fores}
	for _, from := range formats {
		w, path := gamepak.NewWriter(from, gamepak.WriteOptions{Store: []string{"*.wav"}}), t.TempDir()+"/source"
		testkit.Must(t, w.AddFS(soundAndText.FS()))
		_, err := w.WriteFile(t.Context(), path)
		testkit.Must(t, err)
		source, err := gamepak.Open(path)
		testkit.Must(t, err)
		for _, to := range formats {
			for _, o := range []gamepak.WriteOptions{{}, {Recompress: true, Level: 9}, {CompressStored: true}} {
				w, copied := gamepak.NewWriter(to, o), path+"-"+string(from)+"."+string(to)
				testkit.Must(t, w.AddFS(source))
				_, err := w.WriteFile(t.Context(), copied)
				testkit.Must(t, err)
				wantSoundStored(t, copied, !o.CompressStored)
			}
		}
		testkit.Must(t, source.Close())
	}
}

func TestAPatchStoresAFileThatItsBaseCompressed(t *testing.T) {
	w, pair := gamepak.NewWriter(gamepak.Fores, gamepak.WriteOptions{}), gamepak.PairOf(t.TempDir()+"/game.fores")
	testkit.Must(t, w.AddFS(soundAndText.FS()))
	_, writeErr := w.WriteFile(t.Context(), pair.Base)
	_, err := patch.Apply(t.Context(), pair, soundAndText.FS(), patch.Options{Store: []string{"*.wav"}})
	testkit.Must(t, errors.Join(writeErr, err))
	wantSoundStored(t, pair.Base, true)
	_, err = patch.Compact(t.Context(), pair, patch.Options{})
	testkit.Must(t, err)
	wantSoundStored(t, pair.Base, true)
}
