package gamepak

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/format/rayzr"
	"github.com/gamepak/gamepak/internal/format/rpak"
)

// A Format is an engine's pack format, named as its extension is.
type Format string

// The formats.
const (
	RPAK  Format = "rpak"  // Renzora, version 2
	Rayzr Format = "rayzr" // Rayzr, version 1
	Fores Format = "fores" // FOnline, version 2.0
)

var formats = []*format.Format{rpak.Format, rayzr.Format, fores.Format}

// FormatFor returns the format that a file name's extension stands for.
func FormatFor(filename string) (Format, error) {
	extension := strings.ToLower(filepath.Ext(filename))
	for _, f := range formats {
		if slices.Contains(f.Extensions, extension) {
			return Format(f.Name), nil
		}
	}
	return "", fmt.Errorf("the extension of %s names no format (%s)", filename, formatNames())
}

// Codec names the format's compression method.
func (f Format) Codec() string {
	rules, err := f.rules()
	if err != nil {
		return ""
	}
	return rules.Codec.Name()
}

func (f Format) rules() (*format.Format, error) {
	for _, rules := range formats {
		if rules.Name == string(f) {
			return rules, nil
		}
	}
	return nil, fmt.Errorf("%q is no format (%s)", string(f), formatNames())
}

// formatStarting returns the format whose magic number starts b, or nil.
func formatStarting(b []byte) *format.Format {
	for _, f := range formats {
		if slices.ContainsFunc(f.Magics, func(magic string) bool { return strings.HasPrefix(format.Text(b), magic) }) {
			return f
		}
	}
	return nil
}

func formatNames() string {
	var list []string
	for _, f := range formats {
		list = append(list, f.Name)
	}
	return strings.Join(list, ", ")
}
