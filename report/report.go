// Package report shows where a pack's bytes go.
//
// Begin with [New] or [NewSet], then [Report.WriteHTML] for one self-contained page with a
// treemap, the file types, the largest files, duplicates and, against an older
// pack, what was added, removed, changed and renamed. The scripts in the page
// folder draw the page from the Report's JSON form.
package report

import (
	"cmp"
	"context"
	"slices"

	"github.com/gamepak/gamepak"

	"github.com/gamepak/gamepak/internal/pack"
)

// Options are the settings of [New].
type Options struct {
	Name        string           // what the page calls the pack
	Against     *gamepak.Archive // an older pack to compare with, or nil
	AgainstName string
	Progress    func(gamepak.Progress)
}

// A Report is the sizes of a pack's files.
type Report struct {
	Pack    Pack   `json:"pack"`
	Packs   []Pack `json:"packs,omitempty"` // of a set, whose totals are in Pack
	Against *Pack  `json:"against,omitempty"`
	Files   []File `json:"files"` // sorted by path, and followed by those that only the older pack has
}

// A Pack is a pack's name and totals.
type Pack struct {
	Name string `json:"name"`
	gamepak.Info
}

// Sizes are a file's bytes, decoded and in the pack. A payload that several
// files share counts for one of them, so stored sizes add up to the pack's.
type Sizes struct {
	Size   int64 `json:"size"`
	Stored int64 `json:"stored"`
}

// A File is one file of either pack.
type File struct {
	Path string `json:"path"`
	Sizes
	// Duplicate is a number, from 1, that all files with the same bytes have. It is 0 for the rest.
	Duplicate int `json:"duplicate,omitempty"`

	// The rest is set only against an older pack.
	Change  gamepak.ChangeKind `json:"change,omitempty"`
	OldPath string             `json:"old_path,omitempty"` // of a renamed file
	Old     *Sizes             `json:"old,omitempty"`      // nil where the sizes are as before
}

// New measures a pack. It reads only files that may be duplicates and, against
// an older pack, those that [gamepak.Diff] must.
func New(ctx context.Context, pack *gamepak.Archive, o Options) (*Report, error) {
	r := &Report{Pack: Pack{o.Name, pack.Info()}}
	var err error
	if r.Files, err = measure(ctx, pack, o.Against, o.Progress); err != nil {
		return nil, err
	}
	if o.Against == nil {
		return r, nil
	}
	r.Against = &Pack{o.AgainstName, o.Against.Info()}
	old, err := measure(ctx, o.Against, pack, o.Progress)
	if err != nil {
		return nil, err
	}
	changes, err := gamepak.Diff(ctx, o.Against, pack, gamepak.DiffOptions{Progress: o.Progress})
	if err != nil {
		return nil, err
	}
	r.compare(old, changes)
	return r, nil
}

// payloadID identifies a payload by its position.
type payloadID struct {
	pack    string
	inPatch bool
	offset  int64
}

// measure lists the files of a. A shared payload counts, if it can, for a file
// that other has too: adding or removing a copy then changes no stored size.
func measure(ctx context.Context, a, other *gamepak.Archive, progress func(gamepak.Progress)) ([]File, error) {
	sets, err := pack.Duplicates(ctx, a, progress)
	if err != nil {
		return nil, err
	}
	files := make([]File, 0, a.Len())
	for e := range a.Entries() {
		files = append(files, File{Path: e.Path, Sizes: Sizes{e.Size, e.StoredSize}})
	}
	inOther := func(f *File) bool { return other != nil && other.Contains(f.Path) }
	for n, set := range sets {
		owners := map[payloadID]*File{} // the file that each payload counts for
		for _, path := range set {
			f := find(files, path)
			f.Duplicate = n + 1
			e, _ := a.Entry(path)
			at := payloadID{e.Pack, e.InPatch, e.Offset}
			switch owner := owners[at]; {
			case owner == nil:
				owners[at] = f
			case inOther(f) && !inOther(owner):
				owners[at], owner.Stored = f, 0
			default:
				f.Stored = 0
			}
		}
	}
	return files, nil
}

// compare records the change and the earlier sizes of each file, and appends the removed ones.
func (r *Report) compare(old []File, changes []gamepak.Change) {
	var removed []File
	for _, c := range changes {
		if c.Kind == gamepak.Removed {
			removed = append(removed, File{Path: c.Path, Change: c.Kind})
		} else {
			f := find(r.Files, c.Path)
			f.Change, f.OldPath = c.Kind, c.OldPath
		}
	}
	r.Files = append(r.Files, removed...)
	for i := range r.Files {
		f := &r.Files[i]
		var before Sizes
		if f.Change != gamepak.Added {
			before = find(old, cmp.Or(f.OldPath, f.Path)).Sizes
		}
		if before != f.Sizes {
			f.Old = new(before)
		}
	}
}

// find returns a file that the sorted files are known to hold.
func find(files []File, path string) *File {
	i, _ := slices.BinarySearchFunc(files, path, func(f File, path string) int { return cmp.Compare(f.Path, path) })
	return &files[i]
}
