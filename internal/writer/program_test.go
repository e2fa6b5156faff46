package writer

import (
	"strings"
	"testing"
)

type discard struct{}

func (discard) WriteAt(b []byte, _ int64) (int, error) { return len(b), nil }

func TestAWindowsProgramStaysBelow4GiB(t *testing.T) {
	out := windowsProgram{discard{}, "game.exe"}
	if _, err := out.WriteAt([]byte("a"), 4<<30-2); err != nil {
		t.Errorf("one byte less than 4 GiB: %v", err)
	}
	if _, err := out.WriteAt([]byte("ab"), 4<<30-2); err == nil || !strings.Contains(err.Error(), "4 GiB") {
		t.Errorf("4 GiB: got %v, want a refusal", err)
	}
}
