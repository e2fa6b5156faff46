package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/redact"
)

// A console is where commands print, and the flags that they all share.
// Results go to out. Everything else goes to messages.
type console struct {
	out      *bufio.Writer
	messages io.Writer
	bar      *bar
	began    time.Time
	secrets  *strings.Replacer // nil unless the command line holds one

	json, quiet bool
	opener      gamepak.Opener
}

func newConsole(stdout, stderr *os.File) *console {
	return &console{out: bufio.NewWriterSize(stdout, 64<<10), messages: stderr, bar: newBar(stderr), began: time.Now()}
}

// hideSecrets keeps the passwords, tokens and keys in a command line out of all that is printed.
func (c *console) hideSecrets(args []string) {
	if c.secrets = redact.Replacer(args); c.secrets != nil {
		c.messages = redactingWriter{c.messages, c.secrets}
	}
}

// text is where results are printed. Only the contents of files go to c.out directly.
func (c *console) text() io.Writer {
	if c.secrets == nil {
		return c.out
	}
	return redactingWriter{c.out, c.secrets}
}

// A redactingWriter removes secrets. A secret must not be split across writes.
type redactingWriter struct {
	out     io.Writer
	secrets *strings.Replacer
}

func (w redactingWriter) Write(text []byte) (int, error) {
	_, err := io.WriteString(w.out, w.secrets.Replace(string(text)))
	return len(text), err
}

// flush puts out all results so far, and reports whether any was lost.
func (c *console) flush() error {
	c.bar.clear()
	return c.out.Flush()
}

// printf prints part of a result. Names must have gone through printable.
func (c *console) printf(format string, args ...any) { fmt.Fprintf(c.text(), format, args...) }

// printJSON prints a whole result.
func (c *console) printJSON(result any) error {
	encoder := json.NewEncoder(inertJSON{c.text()})
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

// printJSONList prints an array as printJSON would, but holds one item at a time.
func printJSONList[T any](c *console, items iter.Seq[T]) error {
	c.printf("[")
	separator, end := "\n  ", "]\n"
	for item := range items {
		text, err := json.MarshalIndent(item, "  ", "  ")
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(inertJSON{c.text()}, "%s%s", separator, text); err != nil {
			return err
		}
		separator, end = ",\n  ", "\n]\n"
	}
	c.printf("%s", end)
	return nil
}

// inertJSON escapes the hazards that package json leaves as they are. Each write must be whole runes.
type inertJSON struct{ out io.Writer }

func (w inertJSON) Write(text []byte) (int, error) {
	for rest := text; ; {
		i := bytes.IndexFunc(rest, func(r rune) bool { return r > '~' && isHazard(r) })
		if i < 0 {
			_, err := w.out.Write(rest)
			return len(text), err
		}
		r, width := utf8.DecodeRune(rest[i:])
		fmt.Fprintf(w.out, `%s\u%04x`, rest[:i], r)
		rest = rest[i+width:]
	}
}

// say prints one message, with anything that a terminal would obey escaped.
func (c *console) say(format string, args ...any) {
	_ = c.flush() // the error stays, and run reports it
	var b strings.Builder
	for _, r := range fmt.Sprintf(format, args...) {
		switch {
		case r == '\n':
			b.WriteString("\n  ")
		case isHazard(r) && r != '\t':
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
	}
	fmt.Fprintln(c.messages, strings.TrimSpace(b.String()))
}

func (c *console) warn(warnings ...string) {
	const shown = 20
	for _, warning := range warnings[:min(len(warnings), shown)] {
		c.say("warning: %s", warning)
	}
	if len(warnings) > shown {
		c.say("warning: and %d more; --json lists them all", len(warnings)-shown)
	}
}

func (c *console) fail(err error) {
	c.say("gamepak: %v", err)
	if redact.HasKey(err.Error()) {
		c.say("hint: the command line holds a secret key itself, where a name belongs")
	} else if hint := hintFor(err); hint != "" {
		c.say("hint: %s", hint)
	}
}

// finish ends a command that has done something: with its result as JSON, or
// else with one line that sums it up, and the time taken.
func (c *console) finish(result any, format string, args ...any) error {
	if c.json {
		return c.printJSON(result)
	}
	if !c.quiet {
		c.say("%s (%s)", fmt.Sprintf(format, args...), c.elapsed())
	}
	return nil
}

func (c *console) elapsed() time.Duration {
	elapsed := time.Since(c.began)
	if elapsed < time.Second {
		return max(time.Millisecond, elapsed.Round(time.Millisecond))
	}
	return elapsed.Round(100 * time.Millisecond)
}

// progress is the callback for the library's long work.
func (c *console) progress(p gamepak.Progress) {
	if !c.quiet {
		c.bar.show(p)
	}
}

// printable returns name as it is, or quoted if a terminal would not show it as it is.
func printable(name string) string {
	if strings.ContainsFunc(name, isHazard) || strings.HasPrefix(name, `"`) {
		return strconv.Quote(name)
	}
	return name
}

func isHazard(r rune) bool {
	return unicode.IsControl(r) || r >= utf8.RuneSelf && (r == utf8.RuneError || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp))
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

// count returns "1 file" or "1,024 files".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// percent is part as a share of whole.
func percent(part, whole int64) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(whole))
}
