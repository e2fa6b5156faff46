package gamepak_test

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
)

var benchLarge = flag.String("large", "", "the large file that benchmarks pack, in place of generated text")

// largeFile is a pack of one large compressed file.
type largeFile struct {
	content      []byte
	folder, pack string
	archive      *gamepak.Archive
}

const largeName = "large.bin"

// benchLargeFile runs a benchmark in each format, on 256 MiB of text or on the file that -large names.
func benchLargeFile(b *testing.B, run func(b *testing.B, f largeFile)) {
	var f largeFile
	var err error
	if path := *benchLarge; path != "" {
		f.content, err = os.ReadFile(path)
		testkit.Must(b, err)
	} else {
		f.content = testkit.Text(1, 256<<20)
	}
	f.folder = testkit.Files{largeName: f.content}.Folder(b)
	for _, format := range allFormats {
		b.Run(string(format), func(b *testing.B) {
			f.pack = filepath.Join(b.TempDir(), "game."+string(format))
			_, err := gamepak.Pack(b.Context(), f.folder, f.pack)
			testkit.Must(b, err)
			f.archive, err = gamepak.Open(f.pack)
			testkit.Must(b, err)
			defer f.archive.Close()
			b.SetBytes(int64(len(f.content)))
			run(b, f)
		})
	}
}

func BenchmarkLargeFilePack(b *testing.B) {
	benchLargeFile(b, func(b *testing.B, f largeFile) {
		for b.Loop() {
			_, err := gamepak.Pack(b.Context(), f.folder, f.pack+filepath.Ext(f.pack))
			testkit.Must(b, err)
		}
	})
}

func BenchmarkLargeFilePackAfterInsertion(b *testing.B) {
	benchLargeFile(b, func(b *testing.B, f largeFile) {
		edited := testkit.Files{largeName: slices.Concat(f.content[:1000], []byte("four"), f.content[1000:])}.Folder(b)
		for b.Loop() {
			w := gamepak.NewWriter(f.archive.Format(), gamepak.WriteOptions{Reuse: f.archive})
			testkit.Must(b, w.AddFS(os.DirFS(edited)))
			_, err := w.WriteFile(b.Context(), f.pack+filepath.Ext(f.pack))
			testkit.Must(b, err)
		}
	})
}

func BenchmarkLargeFileReadWhole(b *testing.B) {
	benchLargeFile(b, func(b *testing.B, f largeFile) {
		for b.Loop() {
			_, err := f.archive.ReadFile(largeName)
			testkit.Must(b, err)
		}
	})
}

// Each round opens the pack, and reads 4 KiB at each of 32 places.
func BenchmarkLargeFileReadScattered(b *testing.B) {
	benchLargeFile(b, func(b *testing.B, f largeFile) {
		random, p := rand.New(rand.NewPCG(1, 1)), make([]byte, 4<<10)
		b.SetBytes(0)
		for b.Loop() {
			a, err := gamepak.Open(f.pack)
			testkit.Must(b, err)
			file, err := a.OpenFile(largeName)
			testkit.Must(b, err)
			for range 32 {
				_, err := file.ReadAt(p, random.Int64N(int64(len(f.content)-len(p))))
				testkit.Must(b, err)
			}
			testkit.Must(b, file.Close())
			testkit.Must(b, a.Close())
		}
	})
}

func BenchmarkLargeFileExtract(b *testing.B) {
	benchLargeFile(b, func(b *testing.B, f largeFile) {
		dir := filepath.Join(b.TempDir(), "out")
		for b.Loop() {
			_, err := f.archive.Extract(b.Context(), dir, gamepak.ExtractOptions{})
			testkit.Must(b, err)
			b.StopTimer()
			testkit.Must(b, os.RemoveAll(dir))
			b.StartTimer()
		}
	})
}

func BenchmarkLargeFileReadOneByte(b *testing.B) {
	benchLargeFile(b, func(b *testing.B, f largeFile) {
		file, err := f.archive.Open(largeName)
		testkit.Must(b, err)
		p := make([]byte, 1)
		b.SetBytes(1)
		for b.Loop() {
			if n, _ := file.Read(p); n == 0 {
				testkit.Must(b, file.Close())
				file, err = f.archive.Open(largeName)
				testkit.Must(b, err)
			}
		}
		testkit.Must(b, file.Close())
	})
}
