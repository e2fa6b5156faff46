package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
)

// chart draws each measured speed target as a bar from 1×, on a logarithmic scale.
func chart(r results) []byte {
	const (
		width, top, rowHeight = 870, 50, 22
		one, perDoubling      = 440.0, 70.0 // where 1× is, and the scale
		lowest, highest       = 0.5, 32.0
	)
	x := func(ratio float64) float64 { return one + perDoubling*math.Log2(min(max(ratio, lowest), highest)) }

	var bars bytes.Buffer
	y := top
	for _, t := range targets {
		ratio, count := t.measure(r)
		if !t.isSpeed || count == 0 {
			continue
		}
		colour := "#2f7ed8"
		if !t.holds(ratio) {
			colour = "#d9822b"
		}
		fmt.Fprintf(&bars, `<text x="%.0f" y="%d" text-anchor="end">%s</text>`,
			x(lowest)-10, y+13, html.EscapeString(t.name))
		fmt.Fprintf(&bars, `<rect x="%.1f" y="%d" width="%.1f" height="16" fill="%s"/>`,
			min(one, x(ratio)), y, math.Abs(x(ratio)-one), colour)
		fmt.Fprintf(&bars, `<path d="M%.1f %dv20" stroke="#111" stroke-width="2"/>`, x(t.limit), y-2)
		fmt.Fprintf(&bars, `<text x="%.1f" y="%d">%s</text>`+"\n", max(x(ratio), x(t.limit))+6, y+13, t.format(ratio))
		y += rowHeight
	}

	var b bytes.Buffer
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" `+
		`font-family="sans-serif" font-size="13" fill="#222">`+"\n", width, y+10)
	fmt.Fprintln(&b, `<rect width="100%" height="100%" fill="#fff"/>`)
	fmt.Fprintln(&b, `<text x="10" y="20" font-weight="bold">How many times as fast gamepak is. `+
		`A black mark is the target; an orange bar misses it.</text>`)
	for ratio := lowest; ratio <= highest; ratio *= 2 {
		fmt.Fprintf(&b, `<path d="M%.0f %dV%d" stroke="#ddd"/>`+
			`<text x="%.0[1]f" y="%[4]d" text-anchor="middle">%g×</text>`+"\n", x(ratio), top-4, y, top-10, ratio)
	}
	fmt.Fprintf(&b, "%s</svg>\n", &bars)
	return b.Bytes()
}
