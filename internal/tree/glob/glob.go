// Package glob matches paths against patterns in gitignore syntax, which
// ignore files, --include and --exclude all use.
package glob

import (
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

type pattern struct {
	glob       string
	anchored   bool // matches the whole path, and not just the last name
	folderOnly bool
	negated    bool
}

// A List is patterns, of which the last that matches decides.
type List []pattern

// New compiles patterns given as options. Beyond gitignore's syntax they have
// {a,b} for alternatives, and a backslash separates folders.
func New(patterns []string) (List, error) {
	var list List
	for _, text := range patterns {
		p, ok := parse(strings.ReplaceAll(text, `\`, "/"))
		if !ok {
			return nil, fmt.Errorf("the pattern %q is empty, or has a [ or { that is not closed", text)
		}
		list = append(list, p)
	}
	return list, nil
}

// ParseIgnoreFile compiles the lines of an ignore file.
func ParseIgnoreFile(data []byte) (List, error) {
	text, _, err := transform.String(textunicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return nil, err
	}
	var list List
	lineBreaks := strings.NewReplacer("\r\n", "\n", "\r", "\n")
	for i, line := range strings.Split(lineBreaks.Replace(text), "\n") {
		trimmed := strings.TrimRightFunc(line, unicode.IsSpace)
		if trimmed == "" || trimmed[0] == '#' {
			continue
		}
		if strings.HasSuffix(trimmed, `\`) && strings.HasPrefix(line[len(trimmed):], " ") {
			trimmed += " "
		}
		glob, problem := fromGit(trimmed)
		p, ok := parse(glob)
		if problem == "" && !ok {
			problem = "has a [ that is not closed"
		}
		if problem != "" {
			return nil, fmt.Errorf("line %d: %q %s", i+1, trimmed, problem)
		}
		list = append(list, p)
	}
	return list, nil
}

// fromGit respells what git and doublestar write differently. It refuses what
// git would quietly match against nothing, since the files would then ship.
func fromGit(line string) (glob, problem string) {
	if strings.ContainsRune(line, 0) {
		return "", "is not text; save the file as UTF-8"
	}
	var b strings.Builder
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && (i+1 == len(line) || !strings.ContainsRune(`\#![]*? `, rune(line[i+1]))):
			return "", "has a backslash that escapes nothing; separate folders with /"
		case c == '\\':
			b.WriteString(line[i : i+2])
			i++
		case c == '{' || c == '}':
			b.WriteString(`\` + string(c))
		default:
			b.WriteByte(c)
		}
	}
	return strings.NewReplacer(
		"[:alnum:]", "a-zA-Z0-9", "[:alpha:]", "a-zA-Z", "[:digit:]", "0-9", "[:lower:]", "a-z",
		"[:upper:]", "A-Z", "[:xdigit:]", "0-9a-fA-F", "[:blank:]", " \t", "[:space:]", " \t",
	).Replace(b.String()), ""
}

func parse(text string) (p pattern, ok bool) {
	text, p.negated = strings.CutPrefix(norm.NFC.String(text), "!")
	text, p.folderOnly = strings.CutSuffix(text, "/")
	p.anchored = strings.Contains(text, "/")
	p.glob = strings.TrimPrefix(strings.TrimPrefix(text, "./"), "/")
	if strings.HasSuffix(p.glob, "/**") {
		p.glob += "/*" // what is inside the folder, and not the folder itself
	}
	return p, p.glob != "" && doublestar.ValidatePattern(p.glob)
}

// Match reports whether the list selects name, and whether any pattern spoke of it.
func (l List) Match(name string, isFolder bool) (selected, decided bool) {
	if len(l) == 0 {
		return false, false
	}
	return l.match(norm.NFC.String(name), isFolder)
}

func (l List) match(name string, isFolder bool) (selected, decided bool) {
	base := path.Base(name)
	for _, p := range slices.Backward(l) {
		subject := base
		if p.anchored {
			subject = name
		}
		if (isFolder || !p.folderOnly) && doublestar.MatchUnvalidated(p.glob, subject) {
			return !p.negated, true
		}
	}
	return false, false
}

// Covers reports whether the list selects a file, or a folder that it lies in.
func (l List) Covers(file string) bool {
	if len(l) == 0 {
		return false
	}
	file = norm.NFC.String(file)
	for end := len(file); end > 0; end = strings.LastIndexByte(file[:end], '/') {
		if selected, decided := l.match(file[:end], end < len(file)); decided {
			return selected
		}
	}
	return false
}

// Idle returns the index of the first pattern that selects none of files, or -1.
// Negated patterns do not count.
func (l List) Idle(files iter.Seq[string]) int {
	return slices.IndexFunc(l, func(p pattern) bool {
		if p.negated {
			return false
		}
		for file := range files {
			if (List{p}).Covers(file) {
				return false
			}
		}
		return true
	})
}

// Included returns the files that --include patterns cover, and a warning for
// each pattern that covers none.
func Included(patterns, files []string) (included, warnings []string, err error) {
	list, err := New(patterns)
	if len(list) == 0 {
		return nil, nil, err
	}
	for _, file := range files {
		if list.Covers(file) {
			included = append(included, file)
		}
	}
	for i, pattern := range patterns {
		if list[i:i+1].Idle(slices.Values(included)) == 0 {
			warnings = append(warnings, fmt.Sprintf("--include %q matches no file", pattern))
		}
	}
	return included, warnings, nil
}
