package patch_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/patch"
)

const benchFileSize = 200_000

// largePair writes a pack of 400 MB in 2,000 files.
func largePair(b *testing.B) (gamepak.Pair, testkit.Files) {
	const count = 2000
	noise, files := testkit.Noise(1, benchFileSize+count), testkit.Files{}
	for i := range count {
		files[fmt.Sprintf("textures/%02d/%04d.ktx", i%50, i)] = noise[i:][:benchFileSize]
	}
	pair := gamepak.PairOf(filepath.Join(b.TempDir(), "Core.fores"))
	must(b, writeBase(b, disk.OS, pair.Base, files))
	return pair, files
}

func BenchmarkApplyOneFile(b *testing.B) {
	pair, files := largePair(b)
	b.SetBytes(int64(len(files)) * benchFileSize)
	var s patch.Summary
	for seed := byte(2); b.Loop(); seed++ {
		files["textures/07/0007.ktx"] = testkit.Noise(seed, benchFileSize)
		var err error
		s, err = patch.Apply(b.Context(), pair, files.FS(), patch.Options{})
		must(b, err)
	}
	b.ReportMetric(float64(s.Written), "written-B/op")
}

func BenchmarkCompact(b *testing.B) {
	pair, files := largePair(b)
	b.SetBytes(int64(len(files)) * benchFileSize)
	for seed := byte(2); b.Loop(); seed++ {
		b.StopTimer()
		_, err := patch.Apply(b.Context(), pair, files.With("new", []byte{seed}).FS(), patch.Options{})
		must(b, err)
		b.StartTimer()
		_, err = patch.Compact(b.Context(), pair, patch.Options{})
		must(b, err)
	}
}
