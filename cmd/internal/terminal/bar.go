// Package terminal is what the commands share for talking to people: a progress
// bar, and escaping for text that a terminal would obey.
package terminal

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

// A Bar is one line of progress on a terminal. A nil Bar shows nothing.
type Bar struct {
	terminal *os.File

	mu    sync.Mutex
	drawn time.Time
	width int // of the line now showing
}

// NewBar returns nil if f is not a terminal.
func NewBar(f *os.File) *Bar {
	if !term.IsTerminal(int(f.Fd())) {
		return nil
	}
	return &Bar{terminal: f, drawn: time.Now()} // quick work shows no bar at all
}

// Show draws the bar, at most ten times a second. With a total of zero it shows done as a number.
func (b *Bar) Show(label string, done, total int64) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(b.drawn) < 100*time.Millisecond {
		return
	}
	columns, _, _ := term.GetSize(int(b.terminal.Fd()))
	line := barLine(label, done, total, cmp.Or(max(columns, 0), 80))
	fmt.Fprintf(b.terminal, "\r%-*s", b.width, line)
	b.drawn, b.width = time.Now(), max(b.width, len(line))
}

// barLine stays short of the last column, since a line that wraps cannot be redrawn.
func barLine(label string, done, total int64, columns int) string {
	line := fmt.Sprintf("%s %d", label, done)
	if total > 0 {
		share := min(1, float64(done)/float64(total))
		cells := max(0, min(30, columns-1-len(label)-len(" [] 100%")))
		line = fmt.Sprintf("%s [%-*s] %3.0f%%", label, cells, strings.Repeat("=", int(float64(cells)*share)), 100*share)
	}
	return line[:min(len(line), columns-1)]
}

// Clear erases the bar, so that a line can be printed.
func (b *Bar) Clear() {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.width > 0 {
		fmt.Fprintf(b.terminal, "\r%*s\r", b.width, "")
		b.width = 0
	}
}
