package inplace_test

import (
	"fmt"
	"testing"

	"github.com/gamepak/gamepak/internal/dist/inplace"
	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/testkit"
)

// BenchmarkEdit replaces one file of 100 kB. It reports the bytes appended, and
// all that the update allocates, which its heap cannot exceed.
func BenchmarkEdit(b *testing.B) {
	for _, c := range []struct{ files, size int }{{4000, 45_000}, {1_000_000, 16}} {
		for _, name := range []string{"game.rpak", "game.rayzr", "game.fores"} {
			b.Run(fmt.Sprint(c.files, " files/", name), func(b *testing.B) {
				files, noise := testkit.Files{}, testkit.Noise(1, c.files*c.size)
				for i := range c.files {
					files[fmt.Sprintf("assets/%03d/%07d.bin", i/1000, i)] = noise[i*c.size:][:c.size]
				}
				p := onDisk(b, name, files)
				size, edits := p.open(b).Info().PackSize, byte(0)
				b.ReportAllocs()
				for b.Loop() {
					b.StopTimer()
					old := p.open(b)
					b.StartTimer()
					edits++
					plan, err := inplace.NewPlan(old, p.pair, func(yield func(inplace.Entry) bool) {
						for r := range pack.Records(old) {
							e := inplace.Entry{Key: r.Path, From: r}
							if r.Path == "assets/000/0000007.bin" {
								e = fresh(r.Path, testkit.Noise(edits, 100_000))
							}
							if !yield(e) {
								return
							}
						}
					}, p.options())
					must(b, err)
					s, err := plan.Stage(b.Context())
					must(b, err)
					p.flip(b, s)
				}
				b.ReportMetric(float64(p.open(b).Info().PackSize-size)/float64(b.N), "B-appended/op")
			})
		}
	}
}
