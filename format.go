package gamepak

import "github.com/gamepak/gamepak/internal/pack"

// A Format is an engine's pack format, named as its extension is.
type Format = pack.Format

// Names for the formats.
const (
	RPAK  Format = "rpak"  // Renzora, version 2
	Rayzr Format = "rayzr" // Rayzr, version 1
	Fores Format = "fores" // FOnline, version 2.0
	ZIP   Format = "zip"   // read, and never written
)

// FormatFor returns the format that a file name's extension stands for.
func FormatFor(filename string) (Format, error) { return pack.FormatFor(filename) }
