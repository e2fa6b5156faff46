package update_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/release"
	"github.com/gamepak/gamepak/update"
)

// benchmarkUpdate times the update of copies of a folder, which includes reading
// each copy once. It reports the cost, and the most heap in use.
func benchmarkUpdate(b *testing.B, p player) {
	from, heap := p.dir, []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	var peak uint64
	var result update.Result
	for b.Loop() {
		b.StopTimer()
		p.dir = filepath.Join(b.TempDir(), "game")
		must(b, os.CopyFS(p.dir, os.DirFS(from)))
		runtime.GC()
		runtime.GC() // the second empties the pools that publishing filled
		b.StartTimer()
		done := make(chan error, 1)
		go func() {
			var err error
			result, err = p.try()
			done <- err
		}()
		for len(done) == 0 {
			metrics.Read(heap)
			peak = max(peak, heap[0].Value.Uint64())
			time.Sleep(time.Millisecond)
		}
		must(b, <-done)
	}
	b.ReportMetric(float64(result.Traffic.Bytes), "downloaded-B")
	b.ReportMetric(float64(result.DiskNeeded)/1e6, "disk-MB")
	b.ReportMetric(float64(peak)/(1<<20), "heap-MiB")
}

func manyFiles(edits int) packs {
	content := files{}
	for i := range 20_000 {
		content[fmt.Sprintf("dir%d/file%d.json", i%100, i)] =
			fmt.Appendf(testkit.Text(byte(i), 2000), "%d %v", i, i < edits)
	}
	return packs{"game.fores": content}
}

func BenchmarkManyFiles(b *testing.B) {
	s := newSite(b)
	p := s.newPlayerOnDisk(b)
	s.publish(b, manyFiles(0))
	b.Run("install", func(b *testing.B) { benchmarkUpdate(b, *p) })
	must(b, second(p.try()))
	b.Run("nothing to do", func(b *testing.B) {
		for b.Loop() {
			must(b, second(p.try()))
		}
	})
	change := release.Change{Packs: []string{filepath.Join(b.TempDir(), "game.fores")}}
	writePack(b, disk.OS, change.Packs[0], manyFiles(200)["game.fores"].FS(), 0)
	b.Run("publish", func(b *testing.B) {
		for b.Loop() {
			_, err := s.store.Publish(b.Context(), change, release.Options{Key: s.options.Key, DryRun: true})
			must(b, err)
		}
	})
	_, err := s.store.Publish(b.Context(), change, s.options)
	must(b, err)
	b.Run("delta", func(b *testing.B) { benchmarkUpdate(b, *p) })
}

// hexNoise is content that compresses by half and never repeats.
type hexNoise struct{ *rand.ChaCha8 }

func (h hexNoise) Read(p []byte) (int, error) {
	n, err := h.ChaCha8.Read(p)
	for i := range p {
		p[i] = 'a' + p[i]&15
	}
	return n, err
}

func BenchmarkSmallEditInOneGibibyte(b *testing.B) {
	const size, edit = 1 << 30, 1000
	for _, format := range []gamepak.Format{gamepak.Fores, gamepak.RPAK} {
		b.Run(string(format), func(b *testing.B) {
			s, path := newSite(b), filepath.Join(b.TempDir(), "game."+string(format))
			p := s.newPlayerOnDisk(b)
			for _, inserted := range []int64{0, edit} {
				w := gamepak.NewWriter(format, gamepak.WriteOptions{Level: 1})
				must(b, w.AddFunc("world.bin", size+inserted, func() (io.ReadCloser, error) {
					world, other := hexNoise{rand.NewChaCha8([32]byte{1})}, rand.NewChaCha8([32]byte{2})
					return io.NopCloser(io.MultiReader(io.LimitReader(world, size/3),
						io.LimitReader(other, inserted), io.LimitReader(world, size-size/3))), nil
				}))
				_, err := w.WriteFile(b.Context(), path)
				must(b, err)
				_, err = s.store.Publish(b.Context(), release.Change{Packs: []string{path}}, s.options)
				if must(b, err); inserted == 0 {
					must(b, second(p.try()))
				}
			}
			benchmarkUpdate(b, *p)
		})
	}
}
