//go:build !purego

package adler

import "golang.org/x/sys/cpu"

const step = 64

// weights says how often each byte of a step counts toward the high sum.
var weights = func() (w [step]int8) {
	for i := range w {
		w[i] = int8(step - i)
	}
	return w
}()

// sumsAVX2 returns the two sums of b, starting from zero. It takes from one step
// to maxRun bytes, in whole steps.
//
//go:noescape
func sumsAVX2(b []byte, w *[step]int8) (low, high uint32)

func add(low, high uint32, b []byte) (_, _ uint32) {
	if n := len(b) &^ (step - 1); n > 0 && cpu.X86.HasAVX2 {
		l, h := sumsAVX2(b[:n], &weights)
		low, high, b = low+l, high+h+low*uint32(n), b[n:]
	}
	return addPortable(low, high, b)
}
