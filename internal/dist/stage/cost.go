package stage

import (
	"context"
	"fmt"
	"slices"

	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/dist/plan"
	"github.com/gamepak/gamepak/internal/pack"
)

func (j *Job) countDownloads() {
	for _, t := range j.transfers {
		located := j.area.located[t.Content]
		if located == nil {
			// A whole chunk that is there and not held has failed its hash.
			if t.start = j.area.startOf(t.Fetch); t.start.Size == t.Stored.Size && !t.Held && !t.Partial {
				t.start.Size = 0
			}
			j.Work[pack.StageDownload] += t.Stored.Size - t.start.Size
			if t.isPart {
				j.DiskNeeded += t.Stored.Size - t.start.Size
			}
		}
		// Bytes that are in their places already need no writing.
		inPlace := make(map[place]bool, len(located))
		for _, p := range located {
			inPlace[p] = true
		}
		t.targets = slices.DeleteFunc(t.targets, func(to target) bool { return inPlace[to.place] })
		for _, to := range t.targets {
			j.DiskNeeded += to.Size
		}
	}
}

// Mends reports whether a file that comes whole takes some chunks from the one on the disk.
func (j *Job) Mends(f *plan.File) bool {
	return slices.ContainsFunc(f.Pieces, func(p plan.Piece) bool {
		located := j.area.located[j.transfers[p.Fetch].Content]
		return located != nil && located[0].Version == 0 && !j.area.isSpan(located[0])
	})
}

func (j *Job) countBuilding(ctx context.Context) error {
	// What a file takes beyond its bytes, in its last block and in the updater's records.
	const fileOverhead = 4 << 10
	for _, step := range j.plan.Steps {
		for _, s := range step.Segments {
			j.Work[pack.StageUnpack] += s.Size
		}
		for _, content := range step.Sources {
			if content.Size <= maxSpooledSource {
				j.DiskNeeded += content.Size
			}
		}
	}
	for content, source := range j.plan.Contents {
		if len(source.Pieces) > 0 {
			j.Work[pack.StageUnpack] += content.Size
		} else if j.isUnspooled(content) {
			j.DiskNeeded -= content.Size
		}
	}
	j.DiskNeeded += j.Work[pack.StageUnpack] + fileOverhead*int64(len(j.files))
	for _, f := range j.files {
		switch {
		case f.Method == plan.Whole:
		case f.Kind.IsPack():
			if err := j.countPack(ctx, f); err != nil {
				return fmt.Errorf("%s: %w", f.Path, err)
			}
		case j.direct[f.Entries[0].Content] != f:
			j.DiskNeeded += f.Size
		}
	}
	return nil
}

func (j *Job) countPack(ctx context.Context, f *file) error {
	const listingEntry = 96
	whole := f.Size + f.Size/8 // allowing for a lower level than the publisher's
	f.work = whole
	if err := f.findChanged(ctx); err != nil {
		return err
	}
	if j.mayAppend(f) {
		b, err := j.newPackBuilder(f, nil)
		if err != nil {
			return err
		}
		defer b.close()
		if p, err := b.planAppend(nil); err != nil {
			return err
		} else if p.Rebuild == "" {
			f.work = min(p.Written, whole)
		}
	}
	j.Work[pack.StagePack] += f.work
	j.DiskNeeded += f.work + listingEntry*int64(len(f.Entries))
	return nil
}

// mayAppend reports whether a pack's old version is one to build on in place.
func (j *Job) mayAppend(f *file) bool {
	old := f.old
	return f.Method != plan.Whole && old != nil && !old.Damaged && old.Kind == f.Kind && old.ID != f.ID &&
		f.change.Keep == "" && (f.Kind == manifest.Fores) == (old.Pair.Patch != "")
}
