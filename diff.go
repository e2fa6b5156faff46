package gamepak

import (
	"context"
	"crypto/sha256"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/buffer"
	"github.com/gamepak/gamepak/internal/compare"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/parallel"
	"github.com/gamepak/gamepak/internal/progress"
)

// A ChangeKind is a way in which a file differs.
type ChangeKind string

// The kinds of change.
const (
	Added   ChangeKind = "added"
	Removed ChangeKind = "removed"
	Changed ChangeKind = "changed"
	Renamed ChangeKind = "renamed" // the same content under another name
)

// A Change is one difference between two sets of files.
type Change struct {
	Kind    ChangeKind `json:"kind"`
	Path    string     `json:"path"`
	OldPath string     `json:"old_path,omitempty"` // of a renamed file
	OldSize int64      `json:"old_size"`
	NewSize int64      `json:"new_size"`
}

// DiffOptions are the settings of [Diff].
type DiffOptions struct {
	Progress func(Progress)
}

// Diff compares the files of two packs, folders or other file systems, and
// returns the changes sorted by path. Files count as equal only if their bytes
// are: a matching checksum is not enough.
func Diff(ctx context.Context, before, after fs.FS, o DiffOptions) ([]Change, error) {
	var d differ
	var err error
	if d.before, err = newSide(before); err != nil {
		return nil, err
	}
	if d.after, err = newSide(after); err != nil {
		return nil, err
	}
	candidates, removed, added := d.align()
	total := int64(0)
	for _, c := range candidates {
		total += c.NewSize
	}
	done := progress.Counter(o.Progress, "compare", total)
	err = eachChange(ctx, candidates, func(ctx context.Context, c *Change) error {
		defer done(c.NewSize)
		equal, err := d.equal(ctx, c)
		if equal {
			c.Kind = ""
		}
		return err
	})
	if err == nil {
		err = d.findRenames(ctx, removed, added)
	}
	if err != nil {
		return nil, err
	}
	changes := slices.DeleteFunc(slices.Concat(candidates, removed, added), func(c Change) bool { return c.Kind == "" })
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return slices.Clip(changes), nil
}

type differ struct{ before, after side }

type side struct {
	fs.FS
	files   listing
	archive *Archive // if FS is one
}

func newSide(fsys fs.FS) (s side, err error) {
	s.FS = fsys
	s.archive, _ = fsys.(*Archive)
	s.files, err = listFiles(fsys)
	return s, err
}

// opener gives the content of a file, until ctx ends.
func (s side) opener(ctx context.Context, name string) func() (io.ReadCloser, error) {
	return compare.Until(ctx, func() (io.ReadCloser, error) { return s.Open(name) })
}

// align sorts the paths into those of both sides and those of one.
func (d *differ) align() (both, removed, added []Change) {
	before, after := d.before.files, d.after.files
	for len(before) > 0 || len(after) > 0 {
		switch {
		case len(after) == 0 || len(before) > 0 && before[0].Path < after[0].Path:
			removed = append(removed, Change{Kind: Removed, Path: before[0].Path, OldSize: before[0].Size})
			before = before[1:]
		case len(before) == 0 || after[0].Path < before[0].Path:
			added = append(added, Change{Kind: Added, Path: after[0].Path, NewSize: after[0].Size})
			after = after[1:]
		default:
			both = append(both, Change{Kind: Changed, Path: after[0].Path, OldSize: before[0].Size, NewSize: after[0].Size})
			before, after = before[1:], after[1:]
		}
	}
	return both, removed, added
}

func eachChange(ctx context.Context, changes []Change, work func(context.Context, *Change) error) error {
	batches := parallel.Batches(changes, func(c Change) int64 { return max(c.OldSize, c.NewSize) })
	return parallel.Each(ctx, batches, func(ctx context.Context, batch []Change) error {
		for i := range batch {
			if err := work(ctx, &batch[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (d *differ) equal(ctx context.Context, c *Change) (bool, error) {
	if c.OldSize != c.NewSize {
		return false, nil
	}
	if a, b := d.before.archive, d.after.archive; a != nil && b != nil {
		ea, eb := a.files.find(c.Path), b.files.find(c.Path)
		if a.rules.Checksum == b.rules.Checksum && !a.rules.Matches(ea, eb.Sum) && !b.rules.Matches(eb, ea.Sum) {
			return false, nil
		}
		// Equal payloads need no decoding.
		if ea.Compressed && eb.Compressed && a.rules.Codec == b.rules.Codec && ea.Stored == eb.Stored {
			if equal, err := compare.Contents(ea.Stored, a.payloadOpener(ctx, ea), b.payloadOpener(ctx, eb)); equal || err != nil {
				return equal, err
			}
		}
	}
	return compare.Contents(c.NewSize, d.before.opener(ctx, c.Path), d.after.opener(ctx, c.Path))
}

func (a *Archive) payloadOpener(ctx context.Context, e *format.Entry) func() (io.ReadCloser, error) {
	return compare.Until(ctx, func() (io.ReadCloser, error) { return io.NopCloser(a.payload(e)), nil })
}

// findRenames turns an added file into a renamed one where a removed file had
// its content, and clears the kind of that one. A file that kept its base name
// is matched first. Empty files are all alike, so they only move that way.
func (d *differ) findRenames(ctx context.Context, removed, added []Change) error {
	oldDigests, err := d.before.digests(ctx, removed, added)
	if err != nil {
		return err
	}
	newDigests, err := d.after.digests(ctx, added, removed)
	if err != nil {
		return err
	}
	for _, kept := range []func(string) string{path.Base, func(string) string { return "" }} {
		gone := map[string][]*Change{}
		for i := range removed {
			if c := &removed[i]; c.Kind == Removed && oldDigests[c.Path] != nil && (c.OldSize > 0 || kept(c.Path) != "") {
				key := string(oldDigests[c.Path][:]) + kept(c.Path)
				gone[key] = append(gone[key], c)
			}
		}
		for i := range added {
			c := &added[i]
			if c.Kind != Added || newDigests[c.Path] == nil {
				continue
			}
			if key := string(newDigests[c.Path][:]) + kept(c.Path); len(gone[key]) > 0 {
				old := gone[key][0]
				c.Kind, c.OldPath, c.OldSize, old.Kind, gone[key] = Renamed, old.Path, old.OldSize, "", gone[key][1:]
			}
		}
	}
	return nil
}

// digests hashes those of files that have the size of one of others.
func (s side) digests(ctx context.Context, files, others []Change) (map[string]*[sha256.Size]byte, error) {
	sizes := map[int64]bool{}
	for _, c := range others {
		sizes[c.OldSize+c.NewSize] = true
	}
	files = slices.DeleteFunc(slices.Clone(files), func(c Change) bool { return !sizes[c.OldSize+c.NewSize] })
	digests := map[string]*[sha256.Size]byte{}
	for _, c := range files {
		digests[c.Path] = new([sha256.Size]byte)
	}
	return digests, eachChange(ctx, files, func(ctx context.Context, c *Change) error {
		r, err := s.opener(ctx, c.Path)()
		if err != nil {
			return err
		}
		defer r.Close()
		h, piece := sha256.New(), buffer.Get(256<<10)
		defer piece.Release()
		_, err = io.CopyBuffer(h, r, piece.Bytes)
		h.Sum(digests[c.Path][:0])
		return err
	})
}
