package build_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
)

// BenchmarkBuild cuts a game of 16,000 files and 180 MB into five packs. The targets are
// that clean is within 10% of pack, unchanged 3 times as fast as pack, and one-edit 2 times.
func BenchmarkBuild(b *testing.B) {
	p := newProject(b, header+`pack = [
		{name = "music.rpak", include = "music/"}, {name = "hd.rpak", include = "*@2x.*"},
		{name = "dlc.rpak", include = "dlc/"}, {name = "lang.rpak", include = "lang/"}, {name = "core.rpak"}]`)
	kinds := []string{"music/%d/%d.ogg", "art/%d/%d@2x.png", "dlc/%d/%d.map", "lang/%d/%d.po",
		"art/%d/%d.png", "data/%d/%d.cfg", "data/%d/%d.lua", "data/%d/%d.map"}
	var last string
	for i := range 16000 {
		content, kind := testkit.Text, i%len(kinds)
		if kind == 0 || kind == 1 || kind == 4 {
			content = testkit.Noise
		}
		last = "assets/" + fmt.Sprintf(kinds[kind], i/200, i)
		p.write(last, fmt.Append(content(byte(i), 500+i*7919%21500), i))
	}
	p.settle(last)

	b.Run("pack", func(b *testing.B) {
		for b.Loop() {
			folder, err := gamepak.ScanFolder(b.Context(), p.path("assets"), gamepak.FolderOptions{})
			testkit.Must(b, err)
			w := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{})
			testkit.Must(b, w.AddFS(folder))
			_, err = w.WriteFile(b.Context(), p.path("one.rpak"))
			testkit.Must(b, err)
		}
	})
	b.Run("clean", func(b *testing.B) {
		for b.Loop() {
			testkit.Must(b, os.RemoveAll(p.path("dist")))
			testkit.Must(b, os.RemoveAll(p.path(".gamepak")))
			project{b, p.dir}.build()
		}
	})
	b.Run("unchanged", func(b *testing.B) {
		p := project{b, p.dir}
		for p.build(); b.Loop(); {
			p.build()
		}
	})
	b.Run("one-edit", func(b *testing.B) { // in the largest pack, which has half of the files
		p := project{b, p.dir}
		for p.build(); b.Loop(); {
			p.write(last, append(p.read(last), '\n'))
			p.build()
		}
	})
}
