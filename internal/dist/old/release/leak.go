package release

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"

	"github.com/gamepak/gamepak/internal/dist/old/manifest"
)

// ErrKeyShipped means that a release would hand players the key that signs it.
// Nothing overrides it.
var ErrKeyShipped = errors.New("holds the secret key that signs the release")

// Where the secret 32 bytes lie in a decoded minisign key, and the characters
// of its base64 line that depend on them alone.
const (
	seedStart, seedEnd = 62, 94
	textStart, textEnd = 84, 124
)

// keyPatterns are byte strings, of which any copy of one secret key holds at least one.
type keyPatterns [][]byte

// patternsOf covers the key's raw bytes, and its text, plain and as in o.KeyFile, in UTF-8 and UTF-16.
func patternsOf(o Options) (patterns keyPatterns) {
	plain, _ := o.Key.MarshalText() // it cannot fail
	for i, file := range [][]byte{plain, o.KeyFile} {
		line, _ := manifest.KeyLine(file)
		raw, err := base64.StdEncoding.DecodeString(string(line))
		if err != nil || len(raw) < seedEnd || i > 0 && bytes.Contains(line, patterns[1]) {
			continue
		}
		text := unescapable(line[textStart:textEnd])
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().Bytes(text) // it is ASCII
		// Without its last zero, it matches in both byte orders.
		patterns = append(patterns, raw[seedStart:seedEnd], text, wide[:len(wide)-1])
	}
	return patterns
}

// unescapable returns the longest part of base64 text that has no + or /, which
// JSON and URLs may escape. If that is short enough to occur by chance, it returns all of text.
func unescapable(text []byte) []byte {
	const distinctive = 10
	parts := bytes.FieldsFunc(text, func(r rune) bool { return r == '+' || r == '/' })
	longest := slices.MaxFunc(append(parts, nil), func(a, b []byte) int { return cmp.Compare(len(a), len(b)) })
	if len(longest) < distinctive {
		return text
	}
	return longest
}

func (k keyPatterns) occurIn(b []byte) bool {
	return slices.ContainsFunc(k, func(pattern []byte) bool { return bytes.Contains(b, pattern) })
}

// watch returns a writer for the content of the named file, which fails with
// [ErrKeyShipped] when the key is written to it.
func (k keyPatterns) watch(name string) io.Writer { return &keyWatcher{patterns: k, name: name} }

type keyWatcher struct {
	patterns keyPatterns
	name     string
	tail     []byte // the last bytes written, for a pattern that spans two writes
}

func (w *keyWatcher) Write(p []byte) (int, error) {
	const longest = 2 * (textEnd - textStart)
	w.tail = append(w.tail, p[:min(len(p), longest)]...)
	if w.patterns.occurIn(w.tail) || w.patterns.occurIn(p) {
		return 0, fmt.Errorf("%s %w", w.name, ErrKeyShipped)
	}
	if len(p) > longest {
		w.tail = append(w.tail[:0], p[len(p)-longest:]...)
	}
	w.tail = w.tail[max(0, len(w.tail)-longest):]
	return len(p), nil
}
