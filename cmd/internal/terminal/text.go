package terminal

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// IsHazard reports whether a terminal would obey r, or show the text around it in another order.
func IsHazard(r rune) bool {
	return unicode.IsControl(r) ||
		r >= utf8.RuneSelf && (r == utf8.RuneError || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp))
}

// Message returns text with its hazards escaped, and its lines after the first indented.
func Message(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '\n':
			b.WriteString("\n  ")
		case IsHazard(r) && r != '\t':
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
	}
	return strings.TrimSpace(b.String())
}
