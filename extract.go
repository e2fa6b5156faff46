package gamepak

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/parallel"
	"github.com/gamepak/gamepak/internal/progress"
	"github.com/gamepak/gamepak/internal/tree/glob"
	"github.com/gamepak/gamepak/internal/tree/unpack"
)

// ExtractOptions are the settings of [Archive.Extract].
type ExtractOptions struct {
	// Patterns, in the syntax of [FolderOptions.Include], pick the files to
	// extract. None means all. One that matches nothing is an error.
	Patterns []string
	// Force replaces existing files. Without it, one in the way is an [fs.ErrExist].
	Force    bool
	Progress func(Progress)
}

// Extracted counts what [Archive.Extract] wrote.
type Extracted struct {
	Files int   `json:"files"`
	Size  int64 `json:"size"`
}

// Extract writes the pack's files below dir, on all cores, and nothing outside
// it. It does not start if the disk has no room for them. No file appears under
// its name until every file has been read and checked. A run that fails removes
// what it wrote, and the next run removes what a killed one left.
func (a *Archive) Extract(ctx context.Context, dir string, o ExtractOptions) (Extracted, error) {
	files, err := a.files.matching(o.Patterns)
	if err != nil {
		return Extracted{}, a.parts[0].blame(err)
	}
	total := files.size()
	if err := a.checkWhole(total); err != nil {
		return Extracted{}, err
	}
	tree, err := unpack.Begin(ctx, dir, files.paths(), total, o.Force)
	if err != nil {
		return Extracted{}, err
	}
	done := progress.Counter(o.Progress, "extract", total)
	batches := parallel.LargestFirst(files, func(e format.Entry) int64 { return e.Size })
	err = parallel.Each(ctx, batches, func(ctx context.Context, batch []format.Entry) error {
		cursor := tree.Cursor()
		defer cursor.Close()
		for i := range batch {
			if err := ctx.Err(); err != nil { // a batch of deep paths is long work
				return err
			}
			f, err := cursor.Create(batch[i].Path)
			if err != nil {
				return err
			}
			if err := errors.Join(a.copyTo(ctx, f, &batch[i], done), f.Close()); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = tree.Commit()
	}
	if err := errors.Join(err, tree.Close()); err != nil {
		return Extracted{}, err
	}
	return Extracted{Files: len(files), Size: total}, nil
}

// matching returns the files that patterns cover.
func (l listing) matching(patterns []string) (listing, error) {
	if len(patterns) == 0 {
		return l, nil
	}
	list, err := glob.New(patterns)
	if err != nil {
		return nil, err
	}
	if i := list.Idle(l.paths()); i >= 0 {
		return nil, fmt.Errorf("nothing matches %q: %w", patterns[i], fs.ErrNotExist)
	}
	var picked listing
	for _, e := range l {
		if list.Covers(e.Path) {
			picked = append(picked, e)
		}
	}
	return picked, nil
}
