package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// brotli wraps data in a Brotli stream of uncompressed blocks (RFC 7932, section 11.1).
func brotli(data []byte) []byte {
	out := []byte{0x0c} // the window size, and an empty block that pads to a byte
	for len(data) > 0 {
		n := min(len(data), 1<<16)
		header := (n-1)<<3 | 1<<19
		out = append(append(out, byte(header), byte(header>>8), byte(header>>16)), data[:n]...)
		data = data[n:]
	}
	return append(out, 0x03)
}

// cdn serves a folder to any origin, as a CDN with common settings does: it
// encodes whole files, lets browsers keep everything, and refuses CORS preflights.
func cdn(dir string, encode bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Access-Control-Expose-Headers", "Content-Range")
		w.Header().Set("Cache-Control", "max-age=3600")
		data, err := os.ReadFile(filepath.Join(dir, filepath.FromSlash(r.URL.Path)))
		switch {
		case err != nil:
			w.WriteHeader(http.StatusNotFound)
		case encode && strings.Contains(r.Header.Get("Accept-Encoding"), "br"):
			data = brotli(data)
			w.Header().Set("Content-Encoding", "br")
			w.Header().Set("Content-Length", strconv.Itoa(len(data)))
			_, _ = w.Write(data)
		default:
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
		}
	}
}

func TestPageUpdatesFromACDN(t *testing.T) {
	pageDir, url := browserSite(t)
	command, work := buildCommand(t), t.TempDir()
	gamepak := func(args ...string) { output(t, exec.Command(command, args...)) }
	assets, key, pack := filepath.Join(work, "assets"), filepath.Join(work, "release"), filepath.Join(work, "game.rpak")
	must(t, os.CopyFS(assets, os.DirFS(sample)))
	gamepak("keygen", "-o", key)
	publicKey, err := os.ReadFile(key + ".pub")
	must(t, err)

	for _, tt := range []struct {
		name                string
		encode, crossOrigin bool
	}{
		{name: "max-age"},
		{name: "Brotli", encode: true},
		{name: "Brotli from another origin", encode: true, crossOrigin: true},
	} {
		t.Run(tt.name, func(t *testing.T) {
			site := t.TempDir()
			mux := http.NewServeMux()
			mux.Handle("/releases/", cdn(site, tt.encode))
			mux.Handle("/", http.FileServer(http.Dir(pageDir)))
			server := httptest.NewServer(mux)
			defer server.Close()
			page := server.URL
			if tt.crossOrigin {
				page = url
			}
			tab := openPage(t, page)
			run(tab, t, chromedp.Poll[bool](`"updateAndShow" in window`))
			update := func() string {
				run(tab, t, chromedp.Evaluate[bool](fmt.Sprintf(`window.said = null;
					updateAndShow(%q, %q, document.querySelector("canvas")).catch(String).then(s => said = s); true`,
					server.URL+"/releases", publicKey)))
				return run(tab, t, chromedp.Poll[string]("said"))
			}
			if got := update(); !strings.Contains(got, "404") {
				t.Errorf("before the first release, the page says %q", got)
			}
			for _, want := range []string{"Release 1", "Release 2"} {
				must(t, os.WriteFile(filepath.Join(assets, "notes.txt"), []byte(want), 0o666))
				gamepak("pack", assets, "-o", pack)
				gamepak("publish", pack, "--to", filepath.Join(site, "releases"), "--key", key+".key")
				if got := update(); !strings.HasPrefix(got, want) {
					t.Errorf("the page says %q, want %s", got, want)
				}
			}
		})
	}
}
