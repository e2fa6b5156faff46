package build

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/parallel"
	"github.com/gamepak/gamepak/internal/tree/scan"
)

// compare finds out how the files differ from those of the pack in place, which
// last describes. A file whose stamp is not as recorded is compared by its content.
func (o *output) compare(ctx context.Context, last record) error {
	info, err := os.Stat(o.place)
	if err != nil {
		return ignoreAbsence(err)
	} else if !fileio.IsFile(info.Mode()) {
		return fmt.Errorf("%s exists and is not a regular file", o.Path)
	}
	if last.Recipe != o.recipe() || !last.describes(ctx, o.place, fileio.StampOf(info)) {
		return nil
	}
	o.unchanged = make([]bool, len(o.files))
	var doubtful []int
	for i, file := range o.files {
		j, found := slices.BinarySearchFunc(last.Files, file.Name, func(f scan.DiskFile, name string) int {
			return strings.Compare(f.Name, name)
		})
		if found && last.Files[j] == file && file.ModTime != 0 {
			o.unchanged[i] = true
		} else if found && last.Files[j].Size == file.Size {
			doubtful = append(doubtful, i)
		}
	}
	isCurrent := func() bool {
		return len(last.Files) == len(o.files) && !slices.Contains(o.unchanged, false) && !o.hasCompanions()
	}
	if !isCurrent() {
		// The base alone is opened: a patch's payloads were made by other settings. A damaged pack is built anew.
		if o.old, _ = new(gamepak.Opener).OpenPair(gamepak.Pair{Base: o.place}); o.old == nil {
			return nil
		}
	}
	size := func(i int) int64 { return o.files[i].Size }
	err = parallel.EachBySize(ctx, doubtful, size, func(ctx context.Context, i *int) error {
		r, found := pack.Find(o.old, o.files[*i].Name)
		o.unchanged[*i] = found && r.Holds(ctx, opener(o.files[*i].Path))
		return ctx.Err()
	})
	if o.isCurrent = isCurrent(); o.isCurrent {
		o.PackSize, o.checksum, o.warnings = info.Size(), last.Checksum, last.Warnings
	}
	return err
}

// describes reports whether the file at path, which has this stamp, is the pack that r was recorded for.
func (r record) describes(ctx context.Context, path string, stamp fileio.Stamp) bool {
	if stamp == r.Stamp || stamp.Size != r.Stamp.Size {
		return stamp == r.Stamp
	}
	sum, err := checksum(ctx, opener(path))
	return err == nil && sum == r.Checksum
}

// reusable returns the part of the old pack from which the writer can only take what a clean build would write.
//
// A compressed payload is always safe: the recipe is the same, and the writer checks
// that it decodes to the file. But the writer takes a stored file of the same size
// and checksum as proof that compression does not pay, when it may have been stored
// for its name or for a duplicate's. So only files that stored their own payload, and
// have not changed, may find a stored one.
func (o *output) reusable() *gamepak.Archive {
	if o.old == nil {
		return nil
	}
	offsets, unsafeSizes := map[int64]bool{}, map[int64]bool{}
	ownsPayload := map[string]bool{}
	for r := range pack.Served(o.old) {
		if !r.Compressed && r.Size > 0 && !offsets[r.Offset] {
			offsets[r.Offset], ownsPayload[r.Path] = true, true
		}
	}
	for i, file := range o.files {
		if r, _ := pack.Find(o.old, file.Name); !o.unchanged[i] || !r.Compressed && !ownsPayload[file.Name] {
			unsafeSizes[file.Size] = true
		}
	}
	return pack.Subset(o.old, func(r pack.Record) bool { return r.Compressed || !unsafeSizes[r.Size] })
}
