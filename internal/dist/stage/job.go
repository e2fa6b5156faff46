package stage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/fetch"
	"github.com/gamepak/gamepak/internal/dist/inplace"
	"github.com/gamepak/gamepak/internal/dist/journal"
	"github.com/gamepak/gamepak/internal/dist/local"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/dist/plan"
	"github.com/gamepak/gamepak/internal/dist/wire"
	"github.com/gamepak/gamepak/internal/pack"
)

// Options are the settings of a [Job].
type Options struct {
	Target *plan.Target
	// Changes are those of the switch, by path. Running the job completes the ones whose files it makes.
	Changes map[string]*journal.Change
	Level   int // of compression for new content
	// Report is told, from any goroutine, of n more bytes of a stage's [Job.Work].
	Report func(stage pack.Stage, path string, n int64)
}

// A Job stages one plan.
type Job struct {
	// Work is how many bytes there are to download, to unpack and to pack.
	Work map[pack.Stage]int64
	// DiskNeeded estimates the free space that the job takes at its peak.
	DiskNeeded int64

	area      *Area
	folder    local.Folder
	plan      *plan.Plan
	options   Options
	files     []*file                // one for each of the plan's
	transfers []*transfer            // one for each of its fetches
	direct    map[manifest.Ref]*file // see directFiles
	unsynced  []string
}

// A file is one that the job makes.
type file struct {
	*plan.File
	change  *journal.Change
	old     *local.File // or nil
	version version     // if it comes whole
	changed []int       // otherwise, in a pack, the positions of the entries that old lacks
	work    int64       // its share of the bytes to pack

	mu      sync.Mutex
	handle  disk.File
	writers int
}

func (f *file) stagedPath() string { return local.Tree + "/" + f.Path }

func (f *file) perm() fs.FileMode {
	if f.Kind == manifest.Executable {
		return 0o777
	}
	return 0o666
}

// A transfer is a fetch, and where its content goes.
type transfer struct {
	plan.Fetch
	targets []target // in order of offset in the chunk
	places  []place  // some of the targets that hold all of it, or nil
	isPart  bool     // it is kept in partsDir
	start   place    // see Area.startOf
	user    string   // the path of a file that needs it, for progress
}

// A target is a piece of a chunk and its place in a file that comes whole.
type target struct {
	file *file
	from int64 // in the chunk
	place
}

// NewJob works out where everything goes and what it costs. It writes nothing.
func (a *Area) NewJob(ctx context.Context, p *plan.Plan, o Options) (*Job, error) {
	j := &Job{Work: map[pack.Stage]int64{}, area: a, folder: a.folder, plan: p, options: o}
	for _, f := range p.Fetches {
		j.transfers = append(j.transfers, &transfer{Fetch: f, isPart: true})
	}
	for i, f := range p.Files {
		j.files = append(j.files, &file{File: &p.Files[i], change: o.Changes[f.Path], old: a.survey.Files[f.Path]})
		if f.Method == plan.Whole {
			j.addTargets(j.files[i])
		}
	}
	for _, t := range j.transfers {
		t.choosePlaces()
	}
	j.direct = j.directFiles()
	j.markParts()
	j.countDownloads()
	return j, j.countBuilding(ctx)
}

func (j *Job) addTargets(f *file) {
	var w wire.Writer
	w.Text(f.Path)
	w.Len(int(f.Kind))
	w.Raw(f.ID[:])
	for _, p := range f.Pieces {
		if f.Kind.IsPack() { // whose identity does not settle its bytes
			w.Raw(j.transfers[p.Fetch].Content.Sum[:])
		}
	}
	sum := sha256.Sum256(w)
	f.version = version(binary.BigEndian.Uint64(sum[:]) | 1)
	var offset int64
	for _, p := range f.Pieces {
		t := j.transfers[p.Fetch]
		t.targets = append(t.targets, target{f, p.Offset, place{f.Path, f.version, offset, p.Size}})
		t.user, offset = cmp.Or(t.user, f.Path), offset+p.Size
	}
}

// choosePlaces finds targets from which the chunk can be put together again, so that it need not be kept besides.
func (t *transfer) choosePlaces() {
	slices.SortStableFunc(t.targets, func(a, b target) int { return cmp.Compare(a.from, b.from) })
	var end int64
	for _, to := range t.targets {
		if to.from == end {
			t.places, end = append(t.places, to.place), end+to.Size
		}
	}
	if t.isPart = end < t.Content.Size; t.isPart {
		t.places = nil
	}
}

// markParts keeps the fetches that are read again after the download.
func (j *Job) markParts() {
	mark := func(i int, user string) {
		t := j.transfers[i]
		t.isPart, t.user = true, cmp.Or(t.user, user)
	}
	stepUsers := map[*plan.Step]string{}
	for _, f := range j.files {
		if f.Index >= 0 && f.Kind.IsPack() {
			mark(f.Index, f.Path)
		}
		for _, e := range f.Entries {
			source := j.plan.Contents[e.Content]
			for _, p := range source.Pieces {
				mark(p.Fetch, f.Path)
			}
			stepUsers[source.Step] = cmp.Or(stepUsers[source.Step], f.Path)
		}
	}
	for i, step := range j.plan.Steps {
		for _, fetch := range step.Fetches {
			mark(fetch, stepUsers[&j.plan.Steps[i]])
		}
		for _, content := range step.Sources {
			for _, p := range j.plan.Contents[content].Pieces {
				mark(p.Fetch, "")
			}
		}
	}
}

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
		return located != nil && located[0].Version == 0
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

// Run stages everything. It returns the files and folders that have yet to be synced.
// A failure that another plan may avoid is a [DeltaError] or [PayloadError], or else
// is [packerr.ErrDamaged] or [remote.ErrNoRanges].
func (j *Job) Run(ctx context.Context, store *fetch.Store) (unsynced []string, err error) {
	if err := j.prepare(); err != nil {
		return nil, err
	}
	if err := j.download(ctx, store); err != nil {
		return nil, err
	}
	if err := j.build(ctx); err != nil {
		return nil, err
	}
	if err := j.finish(ctx); err != nil {
		return nil, err
	}
	return j.unsynced, nil
}

// A DeltaError is a failure to download or decode a delta.
type DeltaError struct{ error }

func (e DeltaError) Unwrap() error { return e.error }

// A PayloadError means that a downloaded part of a chunk was wrong. It has been deleted.
type PayloadError struct{ error }

func (e PayloadError) Unwrap() error { return e.error }

func (j *Job) inplaceOptions(progress func(pack.Progress)) inplace.Options {
	return inplace.Options{Disk: j.folder.Disk, Limits: j.folder.Limits, Level: j.options.Level, Progress: progress}
}
