package inflate

import (
	"bytes"
	"compress/zlib"
	"os"
	"testing"
)

func TestRoundTrip(t *testing.T) {
	data, _ := os.ReadFile("table.go")
	for level := -2; level <= 9; level++ {
		for _, n := range []int{0, 1, 50, len(data)} {
			var b bytes.Buffer
			w, _ := zlib.NewWriterLevel(&b, level)
			_, _ = w.Write(data[:n])
			_ = w.Close()
			got := make([]byte, n)
			if err := Zlib(got, b.Bytes()); err != nil || !bytes.Equal(got, data[:n]) {
				t.Errorf("level %d, %d bytes: %v", level, n, err)
			}
		}
	}
}
