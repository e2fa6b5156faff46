package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/gamepak/gamepak"
)

// A bar is one line of progress on a terminal. A nil bar shows nothing.
type bar struct {
	terminal *os.File

	mu    sync.Mutex
	drawn time.Time
	width int // of the line now showing
}

func newBar(f *os.File) *bar {
	if !term.IsTerminal(int(f.Fd())) {
		return nil
	}
	return &bar{terminal: f, drawn: time.Now()} // quick work shows no bar at all
}

func (b *bar) show(p gamepak.Progress) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(b.drawn) < 100*time.Millisecond {
		return
	}
	columns, _, _ := term.GetSize(int(b.terminal.Fd()))
	line := barLine(p, cmp.Or(max(columns, 0), 80))
	fmt.Fprintf(b.terminal, "\r%-*s", b.width, line)
	b.drawn, b.width = time.Now(), max(b.width, len(line))
}

// barLine stays short of the last column, since a line that wraps cannot be redrawn.
func barLine(p gamepak.Progress, columns int) string {
	line := fmt.Sprintf("%s %d", p.Stage, p.Done)
	if p.Total > 0 {
		cells := max(0, min(30, columns-1-len(p.Stage)-len(" [] 100%")))
		filled := int(float64(cells) * min(1, float64(p.Done)/float64(p.Total)))
		line = fmt.Sprintf("%s [%-*s] %4s", p.Stage, cells, strings.Repeat("=", filled), percent(p.Done, p.Total))
	}
	return line[:min(len(line), columns-1)]
}

func (b *bar) clear() {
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
