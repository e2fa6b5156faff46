// Package check holds the result of checking a game project, whatever its
// engine: what is wrong with it, which files it uses and why.
//
// Begin with [Report], which the renzora and rayzr packages return.
package check

import (
	"fmt"
	"strconv"
)

// Severity says whether a finding stops an export.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // the build would be broken
	Warning Severity = "warning" // the build may be broken; stops only a strict export
)

// Place is a position in a project.
type Place struct {
	File     string `json:"file,omitempty"`      // relative to the project, with forward slashes
	Line     int    `json:"line,omitempty"`      // from 1; 0 when the whole file is meant
	JSONPath string `json:"json_path,omitempty"` // in JSON files, such as images[0].uri
}

// String returns the place as "file:line (path)", without the parts that are empty.
func (p Place) String() string {
	s := p.File
	if p.Line > 0 {
		s += ":" + strconv.Itoa(p.Line)
	}
	if p.JSONPath != "" {
		s += " (" + p.JSONPath + ")"
	}
	return s
}

// Errorf returns an error finding at p.
func (p Place) Errorf(format string, args ...any) Finding {
	return Finding{p, Error, fmt.Sprintf(format, args...)}
}

// Warnf returns a warning at p.
func (p Place) Warnf(format string, args ...any) Finding {
	return Finding{p, Warning, fmt.Sprintf(format, args...)}
}

// Finding is one problem in a project.
type Finding struct {
	Place
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
}

// String returns the finding in the form that compilers use and editors follow.
func (f Finding) String() string {
	s := string(f.Severity) + ": " + f.Message
	if f.File == "" {
		return s
	}
	return f.Place.String() + ": " + s
}
