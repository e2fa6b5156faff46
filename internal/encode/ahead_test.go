package encode

import (
	"testing"

	"github.com/gamepak/gamepak/internal/format/rpak"
)

func TestAFileCompressedAheadGetsItsShareOfTheCores(t *testing.T) {
	const mib = 1 << 20
	for name, test := range map[string]struct {
		size, all int64
		want      int
	}{
		"alone":               {100 * mib, 100 * mib, 16},
		"two fit at once":     {128 * mib, 4000 * mib, 8},
		"one of a great many": {5 * mib, 4000 * mib, 2},
	} {
		r := run{Options: Options{Format: rpak.Format, Level: 12}, cores: 16, size: test.all}
		if got := r.coresFor(test.size); got != test.want {
			t.Errorf("%s: %d cores, want %d", name, got, test.want)
		}
	}
}
