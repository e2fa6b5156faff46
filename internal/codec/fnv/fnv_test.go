package fnv

import (
	"bytes"
	"fmt"
	stdfnv "hash/fnv"
	"math/rand/v2"
	"testing"
)

func standard(b []byte) uint64 {
	h := stdfnv.New64a()
	h.Write(b)
	return h.Sum64()
}

func noise(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return b
}

// checkKernels hashes b in two parts with every kernel that this CPU has.
func checkKernels(t *testing.T, b []byte, cut int) {
	t.Helper()
	want := standard(b)
	for k := range best + 1 {
		if got := k.update(k.update(Seed, b[:cut]), b[cut:]); got != want {
			t.Fatalf("%v, %d bytes cut at %d: got %#x, want %#x", k, len(b), cut, got, want)
		}
	}
}

func TestEveryLength(t *testing.T) {
	t.Log("best kernel:", Kernel())
	b := noise(70_000)
	for n := range 1100 {
		checkKernels(t, b[n:2*n], 0)
	}
	for n := 1100; n < len(b); n += 1021 {
		checkKernels(t, b[:n], n%97)
	}
}

// The dot product's 32-bit sums are fullest when every term has the same sign.
func TestLargestSums(t *testing.T) {
	for _, block := range []int{256, 512} {
		for limb := range 4 {
			for _, sign := range []int{1, -1} {
				checkKernels(t, extremeBlock(block, limb, sign), 0)
			}
		}
	}
}

// extremeBlock picks each byte to push the sum for one limb as far as it can.
func extremeBlock(size, limb, sign int) []byte {
	b, h := make([]byte, size), Seed
	for i := range b {
		power := updateSerial(1, make([]byte, size-i))
		if weight := int16(power >> (16 * limb)); int(weight)*sign > 0 {
			b[i] = ^byte(h)
		} else {
			b[i] = byte(h)
		}
		h = updateSerial(h, b[i:i+1])
	}
	return b
}

func TestDoesNotAllocate(t *testing.T) {
	b := noise(1000)
	sums, bufs := make([]uint64, 5), [][]byte{b, b[1:], b[2:], b[3:], nil}
	if n := testing.AllocsPerRun(10, func() { Sum(b); SumAll(sums, bufs) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzUpdate(f *testing.F) {
	f.Add([]byte("gamepak"), uint8(200), uint16(3))
	f.Add([]byte{0xff}, uint8(255), uint16(0))
	f.Add(noise(700), uint8(30), uint16(9000))
	f.Fuzz(func(t *testing.T, b []byte, repeats uint8, cut uint16) {
		b = bytes.Repeat(b, int(repeats)+1)
		checkKernels(t, b, int(cut)%(len(b)+1))
	})
}

func FuzzSumAll(f *testing.F) {
	f.Add([]byte(""))
	f.Add([]byte("two,lanes"))
	f.Add([]byte("three,of,them"))
	f.Add([]byte("a,,few more,buffers,than,there,are,,lanes to put them in"))
	f.Fuzz(func(t *testing.T, list []byte) {
		bufs := bytes.Split(list, []byte(","))
		for k := range best + 1 {
			sums := make([]uint64, len(bufs))
			k.sumAll(sums, bufs)
			for i, b := range bufs {
				if want := standard(b); sums[i] != want {
					t.Fatalf("%v, buffer %d: got %#x, want %#x", k, i, sums[i], want)
				}
			}
		}
	})
}

func BenchmarkUpdate(b *testing.B) {
	for _, n := range []int{80, 256, 1000, 4000, 8192, 1 << 20} {
		data := noise(n)
		for k := range best + 1 {
			b.Run(fmt.Sprintf("%v/%d", k, n), func(b *testing.B) {
				b.SetBytes(int64(n))
				for h := Seed; b.Loop(); {
					h = k.update(h, data)
				}
			})
		}
	}
}

func BenchmarkSumAllPortable(b *testing.B) {
	data, total := noise(8192), 0
	sums, bufs := make([]uint64, 64), make([][]byte, 64)
	for i := range bufs {
		bufs[i] = data[:1000+i*997%7000]
		total += len(bufs[i])
	}
	b.SetBytes(int64(total))
	for b.Loop() {
		portable.sumAll(sums, bufs)
	}
}
