package inflate

import (
	"bytes"
	"compress/flate"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
)

func compress(data []byte, level int) []byte {
	var b bytes.Buffer
	w, _ := zlib.NewWriterLevel(&b, level)
	_, _ = w.Write(data)
	_ = w.Close()
	return b.Bytes()
}

// sample returns bytes with skewed frequencies and with repeats at every distance.
func sample(n int) []byte {
	r := rand.New(rand.NewPCG(1, 2))
	b := []byte{0}
	for len(b) < n {
		if r.IntN(3) > 0 {
			b = append(b, byte(r.ExpFloat64()*20))
			continue
		}
		distance := 1 + r.IntN(min(len(b), 2<<r.IntN(15)))
		for range 3 + r.IntN(2<<r.IntN(1+r.IntN(9))) {
			b = append(b, b[len(b)-distance])
		}
	}
	return b[:n]
}

// decodeBoth runs the assembly and its portable twin, which must agree and must
// keep within dst.
func decodeBoth(t *testing.T, size int, src []byte) ([]byte, error) {
	t.Helper()
	fence := bytes.Repeat([]byte{0xa5}, 2*outputMargin)
	run := func(portable bool) ([]byte, error) {
		buf := slices.Concat(fence, make([]byte, size), fence)
		dst := buf[len(fence):][:size]
		err := decode(dst, src, portable)
		if !bytes.HasPrefix(buf, fence) || !bytes.HasSuffix(buf, fence) {
			t.Fatalf("portable=%v wrote outside dst", portable)
		}
		return dst, err
	}
	dst, err := run(false)
	if twin, twinErr := run(true); !errors.Is(twinErr, err) || err == nil && !bytes.Equal(dst, twin) {
		t.Fatalf("the twins differ: %v and %v", err, twinErr)
	}
	return dst, err
}

func TestRoundTrip(t *testing.T) {
	data := sample(300_000)
	for _, level := range []int{zlib.HuffmanOnly, zlib.NoCompression, 1, 6, 9} {
		for n := 0; n < len(data); n += 1 + n/2 {
			if got, err := decodeBoth(t, n, compress(data[:n], level)); err != nil || !bytes.Equal(got, data[:n]) {
				t.Fatalf("level %d, %d bytes: wrong result (%v)", level, n, err)
			}
		}
	}
}

// wrap makes a zlib stream of deflate data that decodes to content.
func wrap(deflate, content []byte) []byte {
	return binary.BigEndian.AppendUint32(slices.Concat([]byte{0x78, 0x9c}, deflate), adler32.Checksum(content))
}

func TestRefusals(t *testing.T) {
	const size = 1000
	good := compress(sample(size), 6)
	withHeader := func(a, b byte) []byte { return slices.Concat([]byte{a, b}, good[2:]) }
	for _, c := range []struct {
		name string
		size int
		src  []byte
		want error
	}{
		{"empty", 0, nil, errTruncated},
		{"header check", size, withHeader(0x78, 0x9d), errHeader},
		{"another method", size, withHeader(0x77, 0x09), errHeader},
		{"huge window", size, withHeader(0x88, 0x1c), errHeader},
		{"preset dictionary", size, withHeader(0x78, 0xbb), errHeader},
		{"trailing byte", size, slices.Concat(good, []byte{0}), ErrTrailing},
		{"two streams", size, slices.Concat(good, good), ErrTrailing},
		{"checksum", size, wrap(good[2:len(good)-4], nil), errChecksum},
		{"size too small", size - 1, good, errTooLong},
		{"size too large", size + 1, good, errTooShort},
		{"stored too long", 1, compress([]byte("ab"), 0), errTooLong},
		{"block type", 0, wrap([]byte{0x07}, nil), errBlock},
		{"stored complement", 0, wrap([]byte{0x01, 0, 0, 0, 0}, nil), errBlock},
		{"match before start", 3, wrap([]byte{0x03, 0x02, 0x00}, nil), errDistance},
		{"reserved length", 3, wrap([]byte{0x1b, 0x03, 0x00}, nil), errCode},
		{"reserved distance", 3, wrap([]byte{0x03, 0x3e, 0x00}, nil), errCode},
	} {
		if _, err := decodeBoth(t, c.size, c.src); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, err, c.want)
		}
	}
	for n := range good {
		if _, err := decodeBoth(t, size, good[:n]); !errors.Is(err, errTruncated) {
			t.Errorf("cut to %d bytes: got %v", n, err)
		}
	}
}

func TestDoesNotAllocate(t *testing.T) {
	dst := sample(5000)
	src := compress(dst, 6)
	if n := testing.AllocsPerRun(10, func() { _ = Zlib(dst, src) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// checkAgainstFlate gives the same deflate data to compress/flate and, with the
// right checksum attached, to this package. It reports whether they accepted it.
func checkAgainstFlate(t *testing.T, deflate []byte, slack int) bool {
	t.Helper()
	rest := bytes.NewReader(deflate)
	want, err := io.ReadAll(flate.NewReader(rest))
	if err == nil {
		deflate = deflate[:len(deflate)-rest.Len()]
	}
	src := wrap(deflate, want)
	got, gotErr := decodeBoth(t, len(want), src)
	if (gotErr == nil) != (err == nil) || err == nil && !bytes.Equal(got, want) {
		t.Fatalf("differs from compress/flate: got %v, want %v", gotErr, err)
	}
	if size := max(len(want)+slack, 0); size != len(want) {
		if _, err := decodeBoth(t, size, src); err == nil {
			t.Fatalf("accepted %d bytes as %d", len(want), size)
		}
	}
	return err == nil
}

func TestRandomCodes(t *testing.T) {
	for seed := range uint64(300) {
		deflate := randomStream(seed)
		if !checkAgainstFlate(t, deflate, int(seed)-150) {
			t.Fatalf("seed %d: a valid stream was refused", seed)
		}
		deflate[int(seed*7919)%len(deflate)] ^= 1 << (seed % 8)
		checkAgainstFlate(t, deflate, 300)
	}
}

func FuzzZlib(f *testing.F) {
	for _, level := range []int{zlib.HuffmanOnly, zlib.NoCompression, 9} {
		for _, n := range []int{0, 60, 900} {
			f.Add(compress(sample(n), level)[headerSize:], int16(100))
		}
	}
	for seed := range uint64(8) {
		f.Add(randomStream(seed), int16(-40))
	}
	f.Fuzz(func(t *testing.T, deflate []byte, slack int16) { checkAgainstFlate(t, deflate, int(slack)) })
}

func BenchmarkZlib(b *testing.B) {
	for _, n := range []int{300, 3000, 1 << 20} {
		dst := sample(n)
		src := compress(dst, 6)
		for name, decode := range map[string]func() error{
			"best":     func() error { return decode(dst, src, false) },
			"portable": func() error { return decode(dst, src, true) },
		} {
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				b.SetBytes(int64(n))
				for b.Loop() {
					if err := decode(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
