package terminal

import (
	"strings"
	"testing"
)

func TestBarFitsItsLine(t *testing.T) {
	for columns := 1; columns < 100; columns++ {
		line := barLine("verify", 1, 2, columns)
		if len(line) >= columns || columns > 15 && !strings.HasSuffix(line, "50%") {
			t.Errorf("in %d columns: %q", columns, line)
		}
	}
}
