package gamepak

import (
	"context"
	"io/fs"

	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/tree/names"
)

// An Archive is an open pack. It is safe across goroutines.
//
//	Open, ReadFile, ReadDir, Stat   the methods of io/fs
//	ReadInto(buf, name)             ReadFile into memory of the caller's
//	View(name, use)                 lend a file, with no copy if it is stored
//	OpenFile(name)                  Open that returns a *File
//	Entry(name), Entries()          how one file or all are stored
//	Contains(name), Paths(), Len()  which files there are
//	ByPrecedence()                  Entries in the order in which FOnline lists a pack set
//	Format(), Info()                the pack as a whole
//	Verify(ctx, VerifyOptions)      check every byte, on all cores
//	NewVerifier(VerifyOptions)      the same in bounded steps
//	CheckPatch()                    whether all of a fores patch applies
//	Extract(ctx, dir, ExtractOptions)
//	Close()
type Archive = pack.Archive

type (
	// A File is an open file of a pack. It has Read, ReadAt and Seek, uses bounded
	// memory however large it is, and is safe across goroutines.
	File = pack.File
	// An Entry describes a file of a pack: its path, sizes, position and checksum.
	Entry = pack.Entry
	// Info describes a whole pack: its format, sizes and identity.
	Info = pack.Info
	// Skipped is a member of a ZIP file that is not served, and why.
	Skipped = pack.Skipped
	// A Host describes the program to which a pack is appended.
	Host = pack.Host

	// VerifyOptions pick the files of a pair to verify, and take warnings and progress.
	VerifyOptions = pack.VerifyOptions
	// A Verifier checks a pack a little at a time: call Step(bytes) until it reports that it has finished.
	Verifier = pack.Verifier
	// ExtractOptions pick the files to extract, and say whether to replace existing ones.
	ExtractOptions = pack.ExtractOptions
	// Extracted counts the files and bytes that were extracted.
	Extracted = pack.Extracted

	// A Change is one difference that [Diff] found.
	Change = pack.Change
	// A ChangeKind is a way in which a file differs.
	ChangeKind = pack.ChangeKind
	// DiffOptions are the settings of [Diff].
	DiffOptions = pack.DiffOptions
)

// The kinds of change.
const (
	Added   = pack.Added
	Removed = pack.Removed
	Changed = pack.Changed
	Renamed = pack.Renamed // the same content under another name
)

// Diff compares the files of two packs, folders or other file systems, and
// returns the changes sorted by path. Files count as equal only if their bytes
// are: a matching checksum is not enough.
func Diff(ctx context.Context, before, after fs.FS, o DiffOptions) ([]Change, error) {
	return pack.Diff(ctx, before, after, o)
}

// CleanPath turns an engine's spelling of a path, with backslashes, "./", "//"
// or "..", into the name that [io/fs] asks for. It reports false if the path
// leads out of the root.
func CleanPath(name string) (string, bool) { return names.Clean(name) }
