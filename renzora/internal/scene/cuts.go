package scene

import (
	"iter"
	"slices"
	"strings"
)

// Span is a range of bytes in a text.
type Span struct{ Start, End int }

// Cuts are the parts of a text that stripping removes, in order and without overlap.
type Cuts []Span

// kept yields the pieces of the text that ship. A line that cuts leave blank goes with them.
func (c Cuts) kept(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		done := 0
		for i := 0; i < len(c); i++ {
			s := c[i]
			for ; i+1 < len(c) && strings.Trim(text[s.End:c[i+1].Start], " \t") == ""; i++ {
				s.End = c[i+1].End
			}
			before, after := strings.TrimRight(text[:s.Start], " \t"), strings.TrimLeft(text[s.End:], " \t\r")
			if (before == "" || strings.HasSuffix(before, "\n")) && strings.HasPrefix(after, "\n") {
				s = Span{len(before), len(text) - len(after) + 1}
			}
			if !yield(text[done:s.Start]) {
				return
			}
			done = s.End
		}
		yield(text[done:])
	}
}

// Remove returns the text as it ships.
func (c Cuts) Remove(text string) string { return strings.Join(slices.Collect(c.kept(text)), "") }

// SizeAfter returns the length of Remove's result.
func (c Cuts) SizeAfter(text string) (size int64) {
	for piece := range c.kept(text) {
		size += int64(len(piece))
	}
	return size
}

// Blank is like Remove, but keeps the line breaks, so that line numbers stay true.
func (c Cuts) Blank(text string) string {
	if len(c) == 0 {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	done := 0
	for _, s := range c {
		b.WriteString(text[done:s.Start])
		b.WriteString(strings.Repeat("\n", strings.Count(text[s.Start:s.End], "\n")))
		done = s.End
	}
	b.WriteString(text[done:])
	return b.String()
}
