package renzora

import (
	"iter"
	"slices"
	"strings"
)

// span is a range of bytes in a text.
type span struct{ start, end int }

// cuts are the parts of a text that stripping removes, in order and apart.
type cuts []span

// kept yields the pieces of the text that ship. A line that cuts leave blank goes with them.
func (c cuts) kept(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		done := 0
		for i := 0; i < len(c); i++ {
			s := c[i]
			for ; i+1 < len(c) && strings.Trim(text[s.end:c[i+1].start], " \t") == ""; i++ {
				s.end = c[i+1].end
			}
			before, after := strings.TrimRight(text[:s.start], " \t"), strings.TrimLeft(text[s.end:], " \t\r")
			if (before == "" || strings.HasSuffix(before, "\n")) && strings.HasPrefix(after, "\n") {
				s = span{len(before), len(text) - len(after) + 1}
			}
			if !yield(text[done:s.start]) {
				return
			}
			done = s.end
		}
		yield(text[done:])
	}
}

// remove returns the text as it ships.
func (c cuts) remove(text string) string { return strings.Join(slices.Collect(c.kept(text)), "") }

// sizeAfter returns the length of what remove would.
func (c cuts) sizeAfter(text string) (size int64) {
	for piece := range c.kept(text) {
		size += int64(len(piece))
	}
	return size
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
