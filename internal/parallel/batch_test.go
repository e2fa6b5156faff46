package parallel

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestLargeItemsGoFirstAndAlone(t *testing.T) {
	const mib = 1 << 20
	got := LargestFirst([]int64{1, 2, 2 * mib, 3, mib / 2, mib / 2, 9 * mib}, func(size int64) int64 { return size })
	if diff := cmp.Diff([][]int64{{9 * mib}, {2 * mib}, {1, 2}, {3, mib / 2}, {mib / 2}}, got); diff != "" {
		t.Error(diff)
	}
}
