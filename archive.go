package gamepak

import (
	"errors"
	"io/fs"
	"iter"
	"sync"

	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/format/fores"
)

// An Archive is an open pack. It is safe across goroutines.
type Archive struct {
	rules  *format.Format
	header format.Header
	limits format.Limits
	parts  []part // indexed by Entry.Source
	host   *Host  // nil unless the pack is appended to a program
	keys
	trailing sync.Map // the payloads found to have bytes after the end of their stream

	pairs   []mountedPair // in fores: one, or all those of a pack set
	patch   *Patch        // nil unless this is one pair, and it has a patch file
	indexed bool          // a pack set was mounted through its index
}

var _ interface {
	fs.ReadFileFS
	fs.ReadDirFS
	fs.StatFS
} = (*Archive)(nil)

// An Entry describes a file of a pack.
type Entry struct {
	Path       string `json:"path"`
	Key        string `json:"key,omitempty"` // how the pack spells Path, if not canonically
	Size       int64  `json:"size"`
	StoredSize int64  `json:"stored_size"`
	Offset     int64  `json:"offset"` // of the payload, from the start of the pack
	Compressed bool   `json:"compressed"`
	// Checksum is the CRC-32 of the content or, in fores, its FNV-1a. Renzora's
	// own packer leaves it zero.
	Checksum uint64 `json:"checksum,string"`

	Pack    string `json:"pack,omitempty"`     // the pack of a [PackSet] that serves the file
	InPatch bool   `json:"in_patch,omitempty"` // the payload lies in a pair's patch, and Offset counts from there
}

// Info describes a whole pack.
type Info struct {
	Format     Format `json:"format"`
	Files      int    `json:"files"`
	Size       int64  `json:"size"`        // of all files, decoded
	StoredSize int64  `json:"stored_size"` // of all payloads; a shared one counts once
	PackSize   int64  `json:"pack_size"`

	// PackHash identifies the bytes of a fores base, and ContentHash its files
	// however they are stored. The other formats have neither.
	PackHash    uint64 `json:"pack_hash,string,omitempty"`
	ContentHash uint64 `json:"content_hash,string,omitempty"`

	Host *Host `json:"host,omitempty"` // nil unless the pack is appended to a program

	Patch *Patch `json:"patch,omitempty"` // nil unless a pair has a patch file
	// DeadSize is how much of a patched pair no file needs, which is about what compacting it frees.
	DeadSize int64    `json:"dead_size,omitempty"`
	Packs    []string `json:"packs,omitempty"`   // of a [PackSet], lowest first
	Indexed  bool     `json:"indexed,omitempty"` // the set was mounted through its index
}

// Format returns the pack's format.
func (a *Archive) Format() Format { return Format(a.rules.Name) }

// Info sums up the pack from its index.
func (a *Archive) Info() Info {
	info := Info{
		Format: a.Format(), Files: len(a.files), Size: a.files.size(),
		PackHash: a.header.PackHash, ContentHash: a.header.ContentHash,
	}
	if a.host != nil {
		info.Host = new(*a.host)
	}
	for _, e := range a.distinctExtents() {
		info.StoredSize += e.Stored
	}
	for _, p := range a.parts {
		info.PackSize += p.Size()
	}
	a.describePatch(&info)
	if a.isSet() {
		info.ContentHash, info.Indexed = fores.ContentHash(a.files), a.indexed
		for _, pair := range a.pairs {
			info.Packs = append(info.Packs, pair.name)
		}
	}
	return info
}

// Len returns the number of files.
func (a *Archive) Len() int { return len(a.files) }

// Contains reports whether name is a file of the pack.
func (a *Archive) Contains(name string) bool { return a.files.find(name) != nil }

// Entry describes the file called name, without reading it.
func (a *Archive) Entry(name string) (Entry, bool) {
	e := a.files.find(name)
	if e == nil {
		return Entry{}, false
	}
	return a.describe(e, e.Path, a.spelling[e.Path]), true
}

// Paths yields the path of every file, sorted by bytes.
func (a *Archive) Paths() iter.Seq[string] { return a.files.paths() }

// Entries yields every file, sorted by path.
func (a *Archive) Entries() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for i := range a.files {
			if e := &a.files[i]; !yield(a.describe(e, e.Path, a.spelling[e.Path])) {
				return
			}
		}
	}
}

func (a *Archive) describe(e *format.Entry, path, key string) Entry {
	entry := Entry{
		Path: path, Key: key, Size: e.Size, StoredSize: e.Stored,
		Offset: e.Offset, Compressed: e.Compressed, Checksum: e.Sum,
	}
	if len(a.pairs) > 0 {
		pack, inPair := fores.SplitSource(e.Source)
		entry.Pack, entry.InPatch = a.pairs[pack].name, inPair == fores.InPatch
	}
	return entry
}

// Open implements [fs.FS]. What it returns for a file is a [*File].
func (a *Archive) Open(name string) (fs.File, error) {
	if e := a.files.find(name); e != nil {
		return a.newFile(e), nil
	}
	return a.files.openFolder(name, a.stat)
}

// Stat implements [fs.StatFS]. Files have the modification time of their pack.
func (a *Archive) Stat(name string) (fs.FileInfo, error) { return a.files.stat(name, a.stat) }

// ReadDir implements [fs.ReadDirFS].
func (a *Archive) ReadDir(name string) ([]fs.DirEntry, error) { return a.files.readDir(name, a.stat) }

func (a *Archive) stat(e *format.Entry) *fileInfo {
	return &fileInfo{path: e.Path, size: e.Size, modTime: a.parts[e.Source].modTime}
}

// Close releases the pack. Reads in progress finish, and later ones fail with
// [fs.ErrClosed].
func (a *Archive) Close() (err error) {
	for _, p := range a.parts {
		err = errors.Join(err, p.Close())
	}
	return err
}
