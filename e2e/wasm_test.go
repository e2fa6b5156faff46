package e2e

import (
	"context"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// browserSite builds examples/browser as its comment says, all but the pack, and
// serves it. It returns the folder and its URL.
func browserSite(t *testing.T) (dir, url string) {
	t.Helper()
	findChromium(t)
	dir = t.TempDir()
	build(t, "./examples/browser", filepath.Join(dir, "game.wasm"), "GOOS=js", "GOARCH=wasm")
	goroot := strings.TrimSpace(output(t, exec.Command("go", "env", "GOROOT")))
	for _, file := range []string{
		"../examples/browser/index.html", "../examples/browser/page.js", goroot + "/lib/wasm/wasm_exec.js",
	} {
		data, err := os.ReadFile(file)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, filepath.Base(file)), data, 0o666))
	}
	files := http.FileServer(http.Dir(dir))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("If-Modified-Since") // tests change files within a second
		w.Header().Set("Cache-Control", "no-store")
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return dir, server.URL
}

// pageStatus waits for the example page to finish, and returns what it says.
func pageStatus(tab context.Context, t *testing.T) string {
	t.Helper()
	return run(tab, t, chromedp.Poll[string](`document.querySelector("#status[aria-busy=false]")?.textContent`))
}

// wantCanvas checks that the page's canvas shows a PNG file, pixel for pixel.
func wantCanvas(tab context.Context, t *testing.T, file string) {
	t.Helper()
	f, err := os.Open(file)
	must(t, err)
	defer f.Close()
	decoded, err := png.Decode(f)
	must(t, err)
	want := image.NewNRGBA(decoded.Bounds())
	draw.Draw(want, want.Rect, decoded, image.Point{}, draw.Src)

	got := run(tab, t, chromedp.Evaluate[[]int](
		`(c => Array.from(c.getContext("2d").getImageData(0, 0, c.width, c.height).data))`+
			`(document.querySelector("canvas"))`))
	if !slices.EqualFunc(got, want.Pix, func(a int, b byte) bool { return a == int(b) }) {
		t.Errorf("the canvas does not show %s", file)
	}
}

func TestPageDrawsFromAPack(t *testing.T) {
	dir, url := browserSite(t)
	gamepak, pack := buildCommand(t), filepath.Join(dir, "game.rpak")
	tab := openPage(t, url)
	if got := pageStatus(tab, t); !strings.Contains(got, "game.rpak: the host answered 404") {
		t.Errorf("with no pack, the page says %q", got)
	}
	for _, format := range []string{"rpak", "rayzr", "fores"} {
		output(t, exec.Command(gamepak, "pack", sample, "-o", pack, "--format", format))
		run(tab, t, chromedp.Reload())
		if got := pageStatus(tab, t); !strings.HasSuffix(got, " files in "+format) {
			t.Errorf("%s: the page says %q", format, got)
		}
		wantCanvas(tab, t, sample+"/textures/brick.png")
	}
	must(t, os.Truncate(pack, 200))
	run(tab, t, chromedp.Reload())
	if got := pageStatus(tab, t); !strings.Contains(got, "damaged") {
		t.Errorf("with a cut pack, the page says %q", got)
	}
}

func TestPageDrawsBeforeTheRestHasLoaded(t *testing.T) {
	dir, _ := browserSite(t)
	assets, noise := filepath.Join(t.TempDir(), "assets"), rand.NewChaCha8([32]byte{})
	must(t, os.CopyFS(assets, os.DirFS(sample)))
	const tracks, trackSize = 3, 3 << 20
	for i := range tracks {
		track := make([]byte, trackSize)
		_, _ = noise.Read(track)
		must(t, os.WriteFile(filepath.Join(assets, fmt.Sprintf("music%d.ogg", i)), track, 0o666))
	}
	output(t, exec.Command(buildCommand(t), "pack", assets, "-o", filepath.Join(dir, "game.rpak")))

	// The host holds back every track until the test has looked at the page.
	asked, proceed := make(chan struct{}, 100), make(chan struct{})
	answer := sync.OnceFunc(func() { close(proceed) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var first, last int
		if _, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last); err == nil && last-first > 1<<20 {
			asked <- struct{}{}
			<-proceed
		}
		http.FileServer(http.Dir(dir)).ServeHTTP(w, r)
	}))
	defer server.Close()
	defer answer()
	tab := openPage(t, server.URL)
	for i := range tracks {
		select {
		case <-asked:
		case <-time.After(time.Minute):
			t.Fatalf("the page has asked for %d of %d tracks at once", i, tracks)
		}
	}
	wantCanvas(tab, t, sample+"/textures/brick.png")
	answer()
	if got := pageStatus(tab, t); got != "Loaded 8 files in rpak" {
		t.Errorf("the page says %q", got)
	}
}
