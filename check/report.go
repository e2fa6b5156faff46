package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrFailed is matched by the error of an export that findings have stopped.
var ErrFailed = errors.New("the project failed its check")

// Report is what a check learned about a project.
type Report struct {
	Findings   []Finding   `json:"findings"`             // by file and line
	Files      []File      `json:"files"`                // what the project uses, by path
	Unused     []File      `json:"unused"`               // the other files, by path
	References []Reference `json:"references,omitempty"` // by file and line
}

// File is one of a project's files.
type File struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
	// Via is the last link of a shortest chain from a root to the file.
	Via Link `json:"via,omitzero"`
	// PatternOnly is set when every chain to the file goes through a pattern,
	// so that the game may never load it.
	PatternOnly bool `json:"pattern_only,omitempty"`
}

// LinkKind says how one file brings in another.
type LinkKind string

// The kinds of link.
const (
	Root    LinkKind = "root"    // the engine or the user asks for the file; Text says which
	Named   LinkKind = "named"   // a string names the file
	Pattern LinkKind = "pattern" // a path built at run time may name the file
	Sidecar LinkKind = "sidecar" // the engine looks for the file beside its owner
)

// Link is the reason that a file is used. Its Place is the referrer's.
type Link struct {
	Place
	Kind LinkKind `json:"kind"`
	Text string   `json:"text,omitempty"` // the string; in a pattern, * stands for each computed part
}

// Reference is a string that names a file, or looks as if it should.
type Reference struct {
	Link
	Targets []string `json:"targets"` // the files that it resolved to
}

// Add records findings, keeping them in order and without repeats.
func (r *Report) Add(findings ...Finding) {
	r.Findings = append(r.Findings, findings...)
	slices.SortFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
			strings.Compare(a.JSONPath, b.JSONPath), strings.Compare(a.Message, b.Message))
	})
	r.Findings = slices.Compact(r.Findings)
}

// Count returns the number of findings of one severity.
func (r *Report) Count(s Severity) int {
	n := 0
	for _, f := range r.Findings {
		if f.Severity == s {
			n++
		}
	}
	return n
}

// Err returns an error that matches [ErrFailed] and quotes the first fault if
// the report holds an error or, when strict is set, a warning.
func (r *Report) Err(strict bool) error {
	tolerated := func(f Finding) bool { return !strict && f.Severity != Error }
	faults := slices.DeleteFunc(slices.Clone(r.Findings), tolerated)
	switch len(faults) {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("%w: %s", ErrFailed, faults[0])
	}
	return fmt.Errorf("%w: %s (and %d more)", ErrFailed, faults[0], len(faults)-1)
}

// Why returns the chain of files that leads from a root to path, path last,
// or nil if the project does not use path.
func (r *Report) Why(path string) []File {
	var chain []File
	for range r.Files { // bounds the chain even if a caller has edited the links into a loop
		i, ok := slices.BinarySearchFunc(r.Files, path, func(f File, p string) int {
			return strings.Compare(f.Path, p)
		})
		if !ok {
			break
		}
		chain = append(chain, r.Files[i])
		path = r.Files[i].Via.File
	}
	slices.Reverse(chain)
	return chain
}
