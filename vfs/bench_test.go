package vfs_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/vfs"
)

// packLayers returns packs of the given size, and the paths in them, shuffled.
func packLayers(b *testing.B, packs, each int) (layers []vfs.Layer, paths []string) {
	for i := range packs {
		files := testkit.Files{}
		for range each {
			n := len(paths)
			paths = append(paths, fmt.Sprintf("textures/set%02d/tile%06d.png", n%20, n))
			files[paths[n]] = []byte("x")
		}
		pack, err := gamepak.OpenBytes(rpakOf(b, files))
		testkit.Must(b, err)
		layers = append(layers, vfs.Layer{Name: fmt.Sprint(i), FS: pack})
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
	return layers, paths
}

// BenchmarkLookup finds the files of one pack, alone and beneath 999 others.
func BenchmarkLookup(b *testing.B) {
	layers, _ := packLayers(b, 1000, 100)
	_, paths := packLayers(b, 1, 100)
	for _, n := range []int{1, 1000} {
		f := mounted(b, vfs.Options{}, layers[:n]...)
		benchmarkPaths(b, fmt.Sprintf("Which/layers=%d", n), paths, f.Which)
		benchmarkPaths(b, fmt.Sprintf("ReadFile/layers=%d", n), paths, f.ReadFile)
	}
}

// BenchmarkLookupEverywhere finds each of 100,000 files, held by one pack or by 1,000.
func BenchmarkLookupEverywhere(b *testing.B) {
	for _, n := range []int{1, 1000} {
		layers, paths := packLayers(b, n, 100_000/n)
		f := mounted(b, vfs.Options{}, layers...)
		benchmarkPaths(b, fmt.Sprintf("Which/layers=%d", n), paths, f.Which)
		benchmarkPaths(b, fmt.Sprintf("ReadFile/layers=%d", n), paths, f.ReadFile)
	}
}

func benchmarkPaths[T any](b *testing.B, name string, paths []string, call func(string) (T, error)) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			if _, err := call(paths[i%len(paths)]); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// BenchmarkMount mounts packs one by one, with a lookup after each.
func BenchmarkMount(b *testing.B) {
	for _, size := range [][2]int{{1, 100_000}, {100, 100}, {1000, 100}} {
		layers, paths := packLayers(b, size[0], size[1])
		b.Run(fmt.Sprintf("layers=%d/files=%d", size[0], size[1]), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				var f vfs.FS
				for _, layer := range layers {
					testkit.Must(b, f.Mount(layer))
					_, err := f.Stat("textures")
					testkit.Must(b, err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(paths)), "ns/file")
		})
	}
}

// BenchmarkDiscover goes through every place on a desktop before it comes to a pack.
func BenchmarkDiscover(b *testing.B) {
	o := vfs.DiscoverOptions{Bytes: rpakOf(b, saying("x", "a"))}
	for b.Loop() {
		found, err := vfs.Discover(o)
		testkit.Must(b, err)
		testkit.Must(b, found.Close())
	}
}
