package gamepak_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
)

var allFormats = []gamepak.Format{gamepak.RPAK, gamepak.Rayzr, gamepak.Fores}

func eachFormat(t *testing.T, test func(*testing.T, gamepak.Format)) {
	for _, format := range allFormats {
		t.Run(string(format), func(t *testing.T) { test(t, format) })
	}
}

// backends are the ways to open the pack at a path.
var backends = map[string]func(path string) (*gamepak.Archive, error){
	"mapped":     gamepak.Open,
	"positional": gamepak.Opener{NoMmap: true}.Open,
	"bytes": func(path string) (*gamepak.Archive, error) {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		return gamepak.OpenBytes(data)
	},
	"reader": func(path string) (*gamepak.Archive, error) {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		return gamepak.OpenReaderAt(bytes.NewReader(data), int64(len(data)))
	},
}

func smallGame() testkit.Files {
	return testkit.Files{
		"a.txt":              []byte("sorts between a-b/ and a/"),
		"a-b/noise.png":      testkit.Noise(1, 700),
		"a/scene.json":       testkit.Text(2, 3000),
		"a/deep/er/copy.txt": testkit.Text(2, 3000),
		"empty":              {},
		"звук/café.wav":      testkit.Text(3, 200),
	}
}

func packFS(t testing.TB, format gamepak.Format, fsys fs.FS, o gamepak.WriteOptions) []byte {
	t.Helper()
	w := gamepak.NewWriter(format, o)
	testkit.Must(t, w.AddFS(fsys))
	pack, err := w.Bytes(t.Context())
	testkit.Must(t, err)
	return pack
}

func packOf(t testing.TB, format gamepak.Format, files testkit.Files) []byte {
	t.Helper()
	return packFS(t, format, files.FS(), gamepak.WriteOptions{})
}

func mustOpenBytes(t testing.TB, pack []byte) *gamepak.Archive {
	t.Helper()
	a, err := gamepak.OpenBytes(pack)
	testkit.Must(t, err)
	return a
}

func savePack(t testing.TB, pack []byte) string {
	t.Helper()
	return filepath.Join(testkit.Files{"pack": pack}.Folder(t), "pack")
}

func wantFiles(t testing.TB, fsys fs.FS, want testkit.Files) {
	t.Helper()
	if diff := cmp.Diff(testkit.Hashes(t, want.FS()), testkit.Hashes(t, fsys)); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
}

// wantError checks that err is of a kind, if one is given, and says something.
func wantError(t testing.TB, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %v saying %q", err, kind, text)
	}
}
