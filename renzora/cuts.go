package renzora

import (
	"bytes"
	"strings"
)

// span is a range of bytes in a text.
type span struct{ start, end int }

// cuts are the parts of a text that stripping removes, in order and apart.
type cuts []span

// remove returns the text as it ships. A line that a cut leaves blank goes with it.
func (c cuts) remove(text string) string {
	if len(c) == 0 {
		return text
	}
	out := make([]byte, 0, len(text))
	done := 0
	for _, s := range c {
		out = append(out, text[done:s.start]...)
		done = s.end
		after := strings.TrimLeft(text[done:], " \t\r")
		if !strings.HasPrefix(after, "\n") {
			continue
		}
		if before := bytes.TrimRight(out, " \t"); len(before) == 0 || before[len(before)-1] == '\n' {
			out, done = before, len(text)-len(after)+1
		}
	}
	return string(append(out, text[done:]...))
}

// blank is remove for scanning: line breaks stay, so that findings give the
// lines of the file as its author sees it.
func (c cuts) blank(text string) string {
	if len(c) == 0 {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	done := 0
	for _, s := range c {
		b.WriteString(text[done:s.start])
		b.WriteString(strings.Repeat("\n", strings.Count(text[s.start:s.end], "\n")))
		done = s.end
	}
	b.WriteString(text[done:])
	return b.String()
}
