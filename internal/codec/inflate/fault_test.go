//go:build linux || darwin

package inflate

import (
	"os"
	"runtime"
	"runtime/debug"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/gamepak/gamepak/internal/codec/adler"
	"github.com/gamepak/gamepak/internal/codec/fnv"
)

// guarded returns memory with a page on either side that faults when touched.
func guarded(t *testing.T, pages int) []byte {
	t.Helper()
	page := os.Getpagesize()
	all, err := unix.Mmap(-1, 0, (pages+2)*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(all) })
	usable := all[page : len(all)-page]
	if err := unix.Mprotect(usable, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return usable
}

func faults(f func()) (faulted bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		runtime.GC() // walks the stack while the faulting frame is still on it
		_, faulted = recover().(interface{ Addr() uintptr })
	}()
	f()
	return false
}

// These tests cover the two hash kernels too, which are given the same mapped memory.

func TestKernelsKeepWithinTheirSlices(t *testing.T) {
	in, out, data := guarded(t, 4), guarded(t, 4), sample(10_000)
	for n := 0; n < len(data); n += 1 + n/20 {
		stream := compress(data[:n], 6)
		for _, size := range []int{len(stream), len(stream) / 2} {
			for _, pair := range [][2][]byte{{in[:size], out[:n]}, {in[len(in)-size:], out[len(out)-n:]}} {
				src, dst := pair[0], pair[1]
				copy(src, stream)
				if err := Zlib(dst, src); (err == nil) != (size == len(stream)) {
					t.Fatalf("%d of %d bytes: %v", size, len(stream), err)
				}
				if size == len(stream) && fnv.Sum(dst) != fnv.Sum(data[:n]) {
					t.Fatalf("%d bytes: wrong result", n)
				}
			}
		}
	}
}

func TestFaultsCanBeRecovered(t *testing.T) {
	data := sample(1 << 20)
	src := guarded(t, 1)
	copy(src, compress(data, 6))
	src = src[:cap(src)] // now runs into the guard page
	for name, f := range map[string]func(){
		"inflate": func() { _ = Zlib(data, src) },
		"adler":   func() { t.Log(adler.Update(adler.Seed, src)) },
		"fnv":     func() { t.Log(fnv.Sum(src)) },
	} {
		if !faults(f) {
			t.Errorf("%s did not fault", name)
		}
	}
}
