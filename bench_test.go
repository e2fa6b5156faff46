package gamepak_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
)

// These are for profiling. "go run ./bench" compares gamepak with its peers.
var benchAssets = flag.String("assets", "", "the folder that benchmarks pack, in place of generated files")

func benchFormats(b *testing.B, run func(b *testing.B, dir, pack string)) {
	dir := *benchAssets
	if dir == "" {
		files := testkit.Files{}
		for i := range 2000 {
			files[fmt.Sprintf("%02d/%04d.json", i/100, i)] = testkit.Text(byte(i), 100+i*10)
		}
		dir = files.Folder(b)
	}
	for _, format := range allFormats {
		b.Run(string(format), func(b *testing.B) {
			pack := filepath.Join(b.TempDir(), "game."+string(format))
			summary, err := gamepak.Pack(b.Context(), dir, pack)
			testkit.Must(b, err)
			b.SetBytes(summary.Size)
			run(b, dir, pack)
		})
	}
}

func BenchmarkPack(b *testing.B) {
	benchFormats(b, func(b *testing.B, dir, pack string) {
		for b.Loop() {
			_, err := gamepak.Pack(b.Context(), dir, pack)
			testkit.Must(b, err)
		}
	})
}

func BenchmarkReadEveryFile(b *testing.B) {
	benchFormats(b, func(b *testing.B, _, pack string) {
		for b.Loop() {
			a, err := gamepak.Open(pack)
			testkit.Must(b, err)
			for name := range a.Paths() {
				_, err := a.ReadFile(name)
				testkit.Must(b, err)
			}
			testkit.Must(b, a.Close())
		}
	})
}
