package gamepak_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
)

func packSources(t testing.TB, out string, o gamepak.SourceOptions, sources ...string) error {
	w := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{})
	defer w.Close()
	o.Folder.Output = out
	_, err := w.AddSources(t.Context(), sources, o)
	if err == nil {
		_, err = w.WriteFile(t.Context(), out)
	}
	return err
}

func TestAChangedFileReachesEverySpellingOfItsKey(t *testing.T) {
	game := filepath.Join(t.TempDir(), "game.rpak")
	w := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{RawKeys: true})
	for _, key := range []string{"a.png", "maps/../a.png", "maps/../b.png"} {
		testkit.Must(t, w.AddBytes(key, []byte("old")))
	}
	_, err := w.WriteFile(t.Context(), game)
	testkit.Must(t, err)
	changes := testkit.Files{"a.png": []byte("new")}.Folder(t)
	testkit.Must(t, packSources(t, game, gamepak.SourceOptions{}, game, changes))

	a, err := gamepak.Open(game)
	testkit.Must(t, err)
	defer a.Close()
	for key, want := range map[string]string{"a.png": "new", "maps/../a.png": "new", "maps/../b.png": "old"} {
		f, err := a.OpenFile(key)
		testkit.Must(t, err)
		var got bytes.Buffer
		if _, err := got.ReadFrom(f); err != nil || got.String() != want {
			t.Errorf("%s holds %q, %v", key, &got, err)
		}
	}
}

func TestChangesAloneDoNotReplaceTheGame(t *testing.T) {
	files, game := testkit.Files{}, filepath.Join(t.TempDir(), "game.rpak")
	for i := range 11 {
		files[fmt.Sprint(i)] = nil
	}
	changes := testkit.Files{"1": []byte("new")}.Folder(t)
	testkit.Must(t, packSources(t, game, gamepak.SourceOptions{}, files.Folder(t)))
	if err := packSources(t, game, gamepak.SourceOptions{}, changes); !errors.Is(err, gamepak.ErrRemovesMost) {
		t.Errorf("got %v", err)
	}
	testkit.Must(t, packSources(t, game, gamepak.SourceOptions{AllowRemoval: true}, changes))
}

func TestAFileThatOnlyEndsInAZIPFileIsNoPack(t *testing.T) {
	b := bytes.NewBufferString("a program, or a pack with a damaged header")
	z := zip.NewWriter(b)
	testkit.Must(t, errors.Join(z.AddFS(testkit.Files{"a": []byte("x")}.FS()), z.Close()))
	dir := testkit.Files{"game.rpak": b.Bytes(), "self-extracting.zip": b.Bytes()}.Folder(t)
	if _, err := gamepak.Open(filepath.Join(dir, "game.rpak")); !errors.Is(err, gamepak.ErrNotPack) {
		t.Errorf("got %v", err)
	}
	a, err := gamepak.Open(filepath.Join(dir, "self-extracting.zip"))
	testkit.Must(t, err)
	defer a.Close()
	if got, err := fs.ReadFile(a, "a"); string(got) != "x" || a.Format() != gamepak.ZIP {
		t.Errorf("read %q from a %s, %v", got, a.Format(), err)
	}
}

// BenchmarkChangeOneFile changes a file of a pack of about 180 MB, in place and by extracting and packing it.
func BenchmarkChangeOneFile(b *testing.B) {
	game, changes := filepath.Join(b.TempDir(), "game.rpak"), testkit.Files{"0/0.txt": []byte("new")}.Folder(b)
	w := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{})
	text, noise := testkit.Text(1, 16<<20), testkit.Noise(1, 16<<20)
	for i := range 8000 {
		testkit.Must(b, w.AddBytes(fmt.Sprintf("%d/%d.txt", i/50, i), text[i*1000:][:8000+i]))
		testkit.Must(b, w.AddBytes(fmt.Sprintf("%d/%d.png", i/50, i), noise[i*1000:][:16000+i]))
	}
	_, err := w.WriteFile(b.Context(), game)
	testkit.Must(b, err)

	b.Run("overlay", func(b *testing.B) {
		for b.Loop() {
			testkit.Must(b, packSources(b, game, gamepak.SourceOptions{}, game, changes))
		}
	})
	b.Run("extract and pack", func(b *testing.B) {
		for b.Loop() {
			dir := b.TempDir()
			a, err := gamepak.Open(game)
			testkit.Must(b, err)
			_, err = a.Extract(b.Context(), dir, gamepak.ExtractOptions{})
			testkit.Must(b, errors.Join(err, a.Close(), os.WriteFile(filepath.Join(dir, "0", "0.txt"), nil, 0o666)))
			_, err = gamepak.Pack(b.Context(), dir, game)
			testkit.Must(b, err)
		}
	})
}
