package remote_test

import (
	"errors"
	"io/fs"
	"maps"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/flakyhttp"
	"github.com/gamepak/gamepak/patch"
)

func TestOpenPack(t *testing.T) {
	dir := t.TempDir()
	content := testkit.Files{"big": testkit.Noise(1, 2<<20), "small": testkit.Text(2, 1000)}
	for _, format := range []gamepak.Format{gamepak.RPAK, gamepak.Rayzr, gamepak.Fores} {
		w := gamepak.NewWriter(format, gamepak.WriteOptions{})
		testkit.Must(t, w.AddFS(content.FS()))
		_, err := w.WriteFile(t.Context(), filepath.Join(dir, "my game."+string(format)))
		testkit.Must(t, err)
	}
	server := flakyhttp.Start(t, http.FileServer(http.Dir(dir)))
	check := func(format string) {
		t.Helper()
		c := impatient()
		a, err := c.OpenPack(t.Context(), server.URL+"/my%20game."+format+"?token=1", gamepak.Limits{})
		testkit.Must(t, err)
		defer a.Close()
		if _, err := a.ReadFile("small"); err != nil || c.Traffic().Bytes > 100_000 || c.Traffic().Requests > 5 {
			t.Errorf("%s: %v after %+v", format, err, c.Traffic())
		}
		if !maps.Equal(testkit.Hashes(t, a), testkit.Hashes(t, content.FS())) {
			t.Errorf("%s: other files", format)
		}
	}
	check("rpak")
	check("rayzr")
	check("fores")

	server.Spoil(func(_ int, r *http.Request) flakyhttp.Fault {
		if strings.Contains(r.URL.Path, ".patch.") {
			return flakyhttp.Status(http.StatusForbidden, "")
		}
		return nil
	})
	check("fores")

	server.Spoil(nil)
	content["small"] = []byte("patched")
	_, err := patch.Apply(t.Context(), gamepak.PairOf(filepath.Join(dir, "my game.fores")), content.FS(),
		patch.Options{})
	testkit.Must(t, err)
	check("fores")

	if _, err := impatient().OpenPack(t.Context(), server.URL+"/absent.fores", gamepak.Limits{}); !errors.Is(err,
		fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
