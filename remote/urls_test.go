package remote_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/flakyhttp"
)

var assets = testkit.Files{"big": testkit.Noise(1, 200_000), "small": testkit.Text(2, 1000)}

// servePacks serves one pack of assets at several URLs.
func servePacks(t *testing.T) *flakyhttp.Server {
	w, path := gamepak.NewWriter(gamepak.Fores, gamepak.WriteOptions{}), filepath.Join(t.TempDir(), "a.fores")
	testkit.Must(t, w.AddFS(assets.FS()))
	_, err := w.WriteFile(t.Context(), path)
	testkit.Must(t, err)
	pack, err := os.ReadFile(path)
	testkit.Must(t, err)
	var apk bytes.Buffer
	z := zip.NewWriter(&apk)
	member, err := z.CreateHeader(&zip.FileHeader{Name: "assets/my game.fores"})
	testkit.Must(t, err)
	_, err = member.Write(pack)
	testkit.Must(t, errors.Join(err, z.Close()))
	site := testkit.Files{"a.fores": pack, "new!/a.fores": pack, "v1/game.apk": apk.Bytes()}
	return flakyhttp.Start(t, http.FileServerFS(site.FS()))
}

func openAssets(t *testing.T, url string) gamepak.Info {
	t.Helper()
	a, err := impatient().OpenPack(t.Context(), url, gamepak.Limits{})
	testkit.Must(t, err)
	defer a.Close()
	if !maps.Equal(testkit.Hashes(t, a), testkit.Hashes(t, assets.FS())) {
		t.Errorf("%s holds other files", url)
	}
	return a.Info()
}

func TestAZIPMemberByURL(t *testing.T) {
	server := servePacks(t)
	openAssets(t, server.URL+"/new!/a.fores")
	for _, path := range []string{
		"/v1/game.apk!/assets/my%20game.fores?t=1", "/v1/game.apk?t=1!/assets/my game.fores",
	} {
		server.Spoil(nil)
		openAssets(t, server.URL+path)
		requests, _ := server.Seen()
		for _, r := range requests {
			if r.RequestURI != "/v1/game.apk?t=1" {
				t.Errorf("%s: it asked for %s", path, r.RequestURI)
			}
		}
	}
	for path, want := range map[string]string{
		"/v1/game.apk!/typo.fores": "typo.fores", "/typo.apk!/a.fores": "typo.apk:",
	} {
		_, err := impatient().OpenPack(t.Context(), server.URL+path, gamepak.Limits{})
		if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestRangesThatDoNotStateTheSize(t *testing.T) {
	server := servePacks(t)
	for _, fault := range []flakyhttp.Fault{flakyhttp.HideTotal, flakyhttp.HideSizes} {
		server.Spoil(flakyhttp.Always(fault))
		openAssets(t, server.URL+"/a.fores")
	}
}

func TestASignedURLSaysThatItCannotSeeThePatch(t *testing.T) {
	server := servePacks(t)
	server.Spoil(func(_ int, r *http.Request) flakyhttp.Fault {
		if r.URL.Path != "/a.fores" {
			return flakyhttp.Status(http.StatusForbidden, "")
		}
		return nil
	})
	if p := openAssets(t, server.URL+"/a.fores?signature=1").Patch; p == nil || p.Ignored != gamepak.PatchForbidden {
		t.Errorf("signed: %+v", p)
	}
	if p := openAssets(t, server.URL+"/a.fores").Patch; p != nil {
		t.Errorf("in a public bucket: %+v", p)
	}
}

func TestAMalformedURLKeepsItsSecret(t *testing.T) {
	for _, url := range []string{
		"http://me:hunter/2@127.0.0.1/a", "me:hunter2@127.0.0.1/a", "http://127.0.0.1/%?t=hunter2",
	} {
		_, getErr := impatient().Get(t.Context(), url, 1)
		_, openErr := impatient().OpenPack(t.Context(), url, gamepak.Limits{})
		if getErr == nil || openErr == nil || strings.Contains(getErr.Error()+openErr.Error(), "hunter") {
			t.Errorf("%v; %v", getErr, openErr)
		}
	}
}
