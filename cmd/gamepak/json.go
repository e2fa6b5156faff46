package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"unicode/utf8"

	"github.com/gamepak/gamepak/cmd/internal/terminal"
)

// printJSON sets the result. It waits for flush, since the command may yet fail.
func (c *console) printJSON(result any) (err error) {
	c.result, err = json.MarshalIndent(result, "", "  ")
	return err
}

// printOutcome prints the result, with the failure as its member "error". If the result is an array, the
// failure is left out.
func (c *console) printOutcome() {
	text := c.result
	if c.failure != nil && !c.listed && !bytes.HasPrefix(text, []byte("[")) {
		outcome, _ := json.MarshalIndent(map[string]any{"error": c.failure}, "", "  ") // it holds only text
		if members, ok := bytes.CutPrefix(text, []byte("{\n")); ok {
			outcome = fmt.Appendf(bytes.TrimSuffix(outcome, []byte("\n}")), ",\n%s", members)
		}
		text = outcome
	}
	if text != nil {
		_, _ = escapingJSONWriter{c.text()}.Write(append(text, '\n')) // flush reports the error
	}
	c.result, c.failure = nil, nil
}

// printJSONList prints an array as printJSON would, but holds one item at a time.
func printJSONList[T any](c *console, items iter.Seq[T]) error {
	c.listed = true
	c.printf("[")
	separator, end := "\n  ", "]\n"
	for item := range items {
		text, err := json.MarshalIndent(item, "  ", "  ")
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(escapingJSONWriter{c.text()}, "%s%s", separator, text); err != nil {
			return err
		}
		separator, end = ",\n  ", "\n]\n"
	}
	c.printf("%s", end)
	return nil
}

// escapingJSONWriter escapes the characters that can mislead a terminal and that package json leaves as they
// are. Each write must be whole runes.
type escapingJSONWriter struct{ out io.Writer }

func (w escapingJSONWriter) Write(text []byte) (int, error) {
	for rest := text; ; {
		i := bytes.IndexFunc(rest, func(r rune) bool { return r > '~' && terminal.IsHazard(r) })
		if i < 0 {
			_, err := w.out.Write(rest)
			return len(text), err
		}
		r, width := utf8.DecodeRune(rest[i:])
		fmt.Fprintf(w.out, `%s\u%04x`, rest[:i], r)
		rest = rest[i+width:]
	}
}
