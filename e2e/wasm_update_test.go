package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestPageUpdatesInMemory(t *testing.T) {
	site, url := browserSite(t)
	command, work := buildCommand(t), t.TempDir()
	gamepak := func(args ...string) { output(t, exec.Command(command, args...)) }
	assets, key, pack := filepath.Join(work, "assets"), filepath.Join(work, "release"), filepath.Join(work, "game.rpak")
	publish := func() {
		gamepak("pack", assets, "-o", pack)
		gamepak("publish", pack, "--to", filepath.Join(site, "releases"), "--key", key+".key")
	}
	music := make([]byte, 200_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(music)
	must(t, errors.Join(os.CopyFS(assets, os.DirFS(sample)),
		os.WriteFile(filepath.Join(assets, "music.ogg"), music, 0o666)))
	gamepak("keygen", "-o", key)
	gamepak("pack", assets, "-o", filepath.Join(site, "game.rpak"))
	publish()

	tab := openPage(t, url)
	pageStatus(tab, t)
	press := func() string {
		run(tab, t, chromedp.Click("button"))
		return pageStatus(tab, t)
	}
	gamepak("keygen", "-o", filepath.Join(site, "release"))
	if got := press(); !strings.Contains(got, "not signed by a trusted key") {
		t.Errorf("with the wrong key, the page says %q", got)
	}
	wantCanvas(tab, t, sample+"/textures/brick.png")

	must(t, os.Rename(key+".pub", filepath.Join(site, "release.pub")))
	if got := press(); !strings.HasPrefix(got, "Release 1") {
		t.Errorf("the page says %q", got)
	}

	var white bytes.Buffer
	brick := filepath.Join(assets, "textures", "brick.png")
	must(t,
		png.Encode(&white, &image.Gray{Pix: bytes.Repeat([]byte{255}, 16), Stride: 4, Rect: image.Rect(0, 0, 4, 4)}))
	must(t, os.WriteFile(brick, white.Bytes(), 0o666))
	publish()
	var files, cost int
	got := press()
	if _, err := fmt.Sscanf(got, "Release 2: %d files, for %d bytes", &files, &cost); err != nil || cost > 3000 {
		t.Errorf("the page says %q", got)
	}
	wantCanvas(tab, t, brick)
}
