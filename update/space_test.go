package update

import (
	"errors"
	"testing"

	"github.com/gamepak/gamepak/internal/fileio"
)

func TestAnUpdateThatCannotFitIsRefused(t *testing.T) {
	dir := t.TempDir()
	if _, known := fileio.FreeSpace(dir); !known {
		t.Skip("this system does not tell its free space")
	}
	for need, want := range map[int64]error{1: nil, 1 << 62: ErrNoSpace} {
		if err := newUpdater(dir, Options{}).checkSpace(need); !errors.Is(err, want) {
			t.Errorf("needing %d bytes: got %v, want %v", need, err, want)
		}
	}
}
