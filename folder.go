package gamepak

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/osfile"
	"github.com/gamepak/gamepak/internal/tree/scan"
)

// FolderOptions say which of a folder's files belong in a pack.
type FolderOptions struct {
	// Include, if not empty, keeps only the files that it matches, and Exclude
	// drops those that it matches. Both hold patterns in gitignore syntax, plus
	// {a,b}: "*.png" matches at any depth, and a folder stands for all it holds.
	Include, Exclude []string
	// Hidden keeps paths with a name that starts with a dot, such as .git and .env.
	Hidden bool
	// FollowSymlinks follows links that leave the folder, which are otherwise
	// an [ErrLinkLeaves]. Links that stay inside are always followed.
	FollowSymlinks bool
	// Output is the pack about to be written. It is never part of itself, and
	// neither are the packs that earlier builds left in its folder.
	Output string
	// KeepPacks names a format whose packs are kept even in Output's folder, for
	// a caller that can tell which of them the game loads.
	KeepPacks Format
	// Side is the FOnline program that the files are for: "client", "server" or
	// "mapper". Files baked for another, such as Game.bin-server, are left out;
	// "all" keeps them. Without a side, adding a folder that has a *-server or
	// *-mapper file to a fores pack is an [ErrNoSide].
	Side string
}

// A Folder is the files that a folder contributes to a pack, as a file system.
// Their names and sizes are those at the time of the scan.
type Folder struct {
	// LeftOut lists the other paths, sorted. A folder stands for all it holds.
	LeftOut []LeftOut
	// The patterns of the options that match nothing, which is usually a typing mistake.
	UnmatchedIncludes, UnmatchedExcludes []string

	dir      string
	side     string
	modTimes []int64 // of files, or nil if they are not known
	files    listing
	onDisk   map[string]string // the name on disk, where that has a backslash
}

// LeftOut is a file or folder that a scan passed over.
type LeftOut struct {
	Path string `json:"path"`
	// Reason is "hidden", "litter" (of an operating system or editor), "ignored"
	// (by .gamepakignore), "excluded" (by a pattern), "other side", "output",
	// "earlier build" or "special" (a device, pipe or socket).
	Reason string `json:"reason"`
}

// ScanFolder finds the regular files below dir, less hidden ones, litter such as
// Thumbs.db, and those that a .gamepakignore file matches. Such a file has
// gitignore syntax, and may lie in any folder below dir, or above it up to the
// root of its Git repository. A link that dangles or loops is an error.
func ScanFolder(ctx context.Context, dir string, o FolderOptions) (*Folder, error) {
	found, err := scan.Folder(ctx, dir, scan.Options{
		Include: o.Include, Exclude: o.Exclude, Hidden: o.Hidden, FollowSymlinks: o.FollowSymlinks,
		Output: o.Output, Side: o.Side, IsPack: o.isEarlierBuild,
	})
	if err != nil {
		return nil, err
	}
	f := &Folder{
		dir: filepath.Clean(dir), side: o.Side, files: found.Files,
		UnmatchedIncludes: found.UnmatchedIncludes, UnmatchedExcludes: found.UnmatchedExcludes,
	}
	if runtime.GOOS != "windows" { // where a folder's listing can lag behind its files
		f.modTimes = found.ModTimes
	}
	for _, left := range found.LeftOut {
		f.LeftOut = append(f.LeftOut, LeftOut(left))
	}
	if f.onDisk, err = f.files.withSlashes(); err != nil || len(f.onDisk) == 0 {
		return f, err
	}
	renamed := make(listing, 0, len(f.files))
	for _, e := range f.files {
		renamed = append(renamed, format.Entry{Path: toSlashes(e.Path), Size: e.Size})
	}
	f.files, f.modTimes = latestByPath(renamed, entryPath), nil
	return f, nil
}

// Pack writes the files of dir as a pack at out, whose extension gives the
// format. It is [ScanFolder] and a [Writer] with their defaults.
func Pack(ctx context.Context, dir, out string) (Summary, error) {
	format, err := FormatFor(out)
	if err != nil {
		return Summary{}, err
	}
	folder, err := ScanFolder(ctx, dir, FolderOptions{Output: out})
	if err != nil {
		return Summary{}, err
	}
	w := NewWriter(format, WriteOptions{})
	if err := w.AddFS(folder); err != nil {
		return Summary{}, err
	}
	return w.WriteFile(ctx, out)
}

// Files yields the path and size of every file, sorted by path.
func (f *Folder) Files() iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		for i := range f.files {
			if !yield(f.files[i].Path, f.files[i].Size) {
				return
			}
		}
	}
}

// Omits returns why the scan passed over name, or a folder that would hold
// it, as in [LeftOut]. It returns "" if the scan did neither.
func (f *Folder) Omits(name string) (reason string) {
	byPath := func(l LeftOut, name string) int { return strings.Compare(l.Path, name) }
	for ; name != path.Dir(name); name = path.Dir(name) {
		if i, found := slices.BinarySearchFunc(f.LeftOut, name, byPath); found {
			return f.LeftOut[i].Reason
		}
	}
	return ""
}

// Open implements [fs.FS].
func (f *Folder) Open(name string) (fs.File, error) {
	e := f.files.find(name)
	if e == nil {
		return f.files.openFolder(name, statScanned)
	}
	file, err := os.OpenFile(f.diskPath(name), os.O_RDONLY|osfile.NoPoll, 0)
	if err != nil {
		return nil, err
	}
	return scannedFile{file, e}, nil
}

// Stat implements [fs.StatFS].
func (f *Folder) Stat(name string) (fs.FileInfo, error) { return f.files.stat(name, statScanned) }

// ReadDir implements [fs.ReadDirFS].
func (f *Folder) ReadDir(name string) ([]fs.DirEntry, error) {
	return f.files.readDir(name, statScanned)
}

func (f *Folder) diskPath(name string) string {
	if original, ok := f.onDisk[name]; ok {
		name = original
	}
	return scan.Join(f.dir, name)
}

func statScanned(e *format.Entry) *fileInfo { return &fileInfo{path: e.Path, size: e.Size} }

type scannedFile struct {
	*os.File
	entry *format.Entry
}

// OSFile lets a [Writer] see whether the file changes while it is read.
func (f scannedFile) OSFile() *os.File { return f.File }

func (f scannedFile) Stat() (fs.FileInfo, error) { return statScanned(f.entry), nil }
