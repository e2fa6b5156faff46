package adler

import (
	"bytes"
	"fmt"
	"hash/adler32"
	"math/rand/v2"
	"testing"
)

// check sums b in two parts, one after the other and apart.
func check(t *testing.T, b []byte, cut int) {
	t.Helper()
	want, head := adler32.Checksum(b), Update(Seed, b[:cut])
	if got := Update(head, b[cut:]); got != want {
		t.Fatalf("Update, %d bytes cut at %d: got %#x, want %#x", len(b), cut, got, want)
	}
	if got := Combine(head, Update(Seed, b[cut:]), int64(len(b)-cut)); got != want {
		t.Fatalf("Combine, %d bytes cut at %d: got %#x, want %#x", len(b), cut, got, want)
	}
	run := b[:min(len(b), maxRun)]
	low, high := add(modulus-1, modulus-1, run)
	if l, h := addPortable(modulus-1, modulus-1, run); l != low || h != high {
		t.Fatalf("%d bytes: the kernel and its portable twin differ", len(run))
	}
}

func TestAgainstStandardLibrary(t *testing.T) {
	noise := make([]byte, 200_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, b := range [][]byte{noise, bytes.Repeat([]byte{0xff}, len(noise)), make([]byte, len(noise))} {
		for n := 0; n < len(b); n += 1 + n/100 {
			check(t, b[:n], n/3)
		}
	}
}

func TestCombineBeyond4GiB(t *testing.T) {
	const zeros = 5 << 30 // each adds the low sum to the high one
	a := Update(Seed, []byte("gamepak"))
	low, high := uint64(a&0xffff), uint64(a>>16)
	want := uint32((high+low*zeros)%modulus<<16 | low)
	if got := Combine(a, zeros%modulus<<16|1, zeros); got != want {
		t.Errorf("got %#x, want %#x", got, want)
	}
}

func FuzzUpdate(f *testing.F) {
	f.Add([]byte("gamepak"), uint16(2000), uint16(3))
	f.Add([]byte{0xff}, uint16(maxRun), uint16(0))
	f.Fuzz(func(t *testing.T, b []byte, repeats, cut uint16) {
		b = bytes.Repeat(b, 1+int(repeats)/(1+len(b)/8))
		check(t, b, int(cut)%(len(b)+1))
	})
}

func BenchmarkUpdate(b *testing.B) {
	for _, n := range []int{100, 4000, 1 << 20} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			data := make([]byte, n)
			b.SetBytes(int64(n))
			for b.Loop() {
				Update(Seed, data)
			}
		})
	}
}
