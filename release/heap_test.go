package release_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/release"
)

// BenchmarkPublishHeap reports the most heap in use while a release, and then an edit of it, is published.
func BenchmarkPublishHeap(b *testing.B) {
	for _, game := range []struct {
		name        string
		files, size int
		packed      bool
	}{
		{"large pack", 4000, 60_000, true},
		{"loose files", 16_000, 10_000, false},
		{"million files", 1_000_000, 20, true},
	} {
		b.Run(game.name, func(b *testing.B) {
			dir, p := b.TempDir(), inFolder(b)
			for edition, name := range []string{"first", "edit"} {
				w := gamepak.NewWriter(gamepak.RPAK, gamepak.WriteOptions{Level: 1})
				text, noise := testkit.Text(1, 4<<20), testkit.Noise(1, 64<<20)
				for i := range game.files {
					path := fmt.Sprintf("dir%d/file%d.bin", i%100, i)
					content := fmt.Appendf(nil, "%d %s %s", i,
						text[i*997%(3<<20):][:game.size/3], noise[i*1999%(63<<20):][:game.size*2/3])
					isEdited := edition > 0 && i%(game.files/10) == 0
					if isEdited {
						content = append(content, testkit.Text(2, 10_000)...)
					}
					if game.packed {
						must(b, w.AddBytes(path, content))
					} else if edition == 0 || isEdited {
						must(b, os.MkdirAll(filepath.Join(dir, filepath.Dir(path)), 0o777))
						must(b, os.WriteFile(filepath.Join(dir, path), content, 0o666))
					}
				}
				_, err := w.WriteFile(b.Context(), filepath.Join(dir, "game.rpak"))
				must(b, err)
				start := time.Now()
				b.ReportMetric(peakHeap(func() {
					_, err = p.Publish(b.Context(), release.Change{Folder: dir}, p.Options)
				}), name+"-heap-MiB")
				b.ReportMetric(time.Since(start).Seconds(), name+"-s")
				must(b, err)
			}
		})
	}
}

// peakHeap returns the most MiB that the heap held during work.
func peakHeap(work func()) float64 {
	runtime.GC()
	runtime.GC() // the second empties the pools
	done := make(chan bool, 1)
	go func() { work(); done <- true }()
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	var peak uint64
	for ; len(done) == 0; time.Sleep(time.Millisecond) {
		metrics.Read(heap)
		peak = max(peak, heap[0].Value.Uint64())
	}
	return float64(peak) / (1 << 20)
}
