package stage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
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
	decoding  chan struct{}          // has a token for each chunk that is held decompressed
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
