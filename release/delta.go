package release

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/gamepak/gamepak/internal/dist/delta"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/parallel"
)

// A deltaTarget is a component that deltas are built for.
type deltaTarget struct {
	platform, group string
	files           []*file
	catalog         manifest.Object
	layout          *manifest.Layout
}

// A deltaJob is one delta to a target.
type deltaJob struct {
	delta   manifest.Delta // only From is set until it is built
	release *manifest.Manifest
	files   []*file // of From
	lost    error
}

func (j *deltaJob) startsLike(d manifest.Delta) bool { return d.From.Catalog == j.delta.From.Catalog }

// deltasTo returns a delta from each recent version of the target. Those that
// origin has already are kept. The last is from the channel's oldest release.
func (d *draft) deltasTo(ctx context.Context, target *deltaTarget, origin *version) ([]manifest.Delta, error) {
	deltas, err := d.availableDeltas(ctx, origin)
	if err != nil {
		return nil, err
	}
	jobs, err := d.deltaJobs(target)
	if err != nil {
		return nil, err
	}
	var unbuilt []*deltaJob
	for _, job := range jobs {
		i := slices.IndexFunc(deltas, job.startsLike)
		if i < 0 {
			unbuilt = append(unbuilt, job)
			continue
		}
		job.delta.Plan, job.delta.DataSize = deltas[i].Plan, deltas[i].DataSize
		deltas = slices.Delete(deltas, i, i+1)
	}
	if err := d.buildDeltas(ctx, target, unbuilt); err != nil {
		return nil, err
	}
	for _, job := range jobs {
		if job.lost == nil {
			deltas = append(deltas, job.delta)
		} else {
			d.warn("no delta from %s %d, whose players will download more: %v",
				job.release.Channel, job.release.Sequence, job.lost)
		}
	}
	return deltas, nil
}

// availableDeltas returns those of a version's deltas that the store still has whole. v may be nil.
func (d *draft) availableDeltas(ctx context.Context, v *version) (deltas []manifest.Delta, err error) {
	if v == nil {
		return nil, nil
	}
	record, err := v.readRecord(ctx)
	if err != nil {
		return nil, err
	}
	for _, delta := range record.Deltas {
		objects, err := deltaObjects(ctx, d.objects.read, delta)
		if err == nil && d.objects.areAvailable(objects) {
			deltas = append(deltas, delta)
		} else if err != nil && !manifest.IsLost(err) {
			return nil, err
		}
	}
	return deltas, nil
}

// deltaJobs lists the distinct versions that the bases have of the target, each at its oldest release.
func (d *draft) deltaJobs(target *deltaTarget) (jobs []*deltaJob, err error) {
	for _, m := range d.bases {
		from, found := componentOf(m, target.platform, target.group)
		job := &deltaJob{release: m, files: treeFor(d.trees[m], target.platform).groups()[target.group]}
		if !found || len(job.files) == 0 {
			continue
		}
		job.delta.From = manifest.Component{Catalog: from.Catalog, Record: from.Record}
		if m.Format < manifest.Version { // a player finds the delta by the catalog that its packs would have
			job.delta.From = manifest.Component{}
			if job.delta.From.Catalog, err = d.objects.add(catalogOf(job.files).Encode()); err != nil {
				return nil, err
			}
		}
		jobs = slices.DeleteFunc(jobs, func(j *deltaJob) bool { return job.startsLike(j.delta) })
		if job.delta.From.Catalog != target.catalog {
			jobs = append(jobs, job)
		}
	}
	return jobs, nil
}

func (d *draft) buildDeltas(ctx context.Context, target *deltaTarget, jobs []*deltaJob) error {
	if len(jobs) == 0 {
		return nil
	}
	next, err := newDeltaSide(ctx, target.files, nil)
	if err != nil {
		return err
	}
	d.compressor = new(delta.Compressor)
	defer func() { d.compressor = nil }() // it is large
	done := pack.Counter(d.options.Progress, pack.StageDeltas, int64(len(jobs)))
	pool := parallel.OrderedPool[*deltaJob]{}
	if next.entries() > manyEntries {
		pool.Workers = 1
	}
	build := func(ctx context.Context, job *deltaJob) error {
		old, err := newDeltaSide(ctx, job.files, next)
		if err == nil {
			err = d.buildDelta(ctx, job, old, next, target.layout)
		}
		if isUnreadable(err) {
			job.lost, err = err, nil
		}
		return err
	}
	return pool.Run(ctx, slices.Values(jobs), build, func(*deltaJob) error { done(1); return nil })
}

// manyEntries is the number from which deltas are built one at a time, since each holds a listing.
const manyEntries = 250_000

// A deltaSide is one of the two versions that a delta compares.
type deltaSide struct {
	files   []*file
	indexes []*manifest.Index // nil for what is no pack
}

// newDeltaSide shares the indexes of unchanged packs with other, which may be nil.
func newDeltaSide(ctx context.Context, files []*file, other *deltaSide) (*deltaSide, error) {
	s := &deltaSide{files, make([]*manifest.Index, len(files))}
	shared := map[manifest.Object]*manifest.Index{}
	for i := 0; other != nil && i < len(other.files); i++ {
		if other.indexes[i] != nil {
			if at, err := other.files[i].location(ctx); err == nil {
				shared[at.Index] = other.indexes[i]
			}
		}
	}
	for i, f := range files {
		if !f.Kind.IsPack() {
			continue
		}
		at, err := f.location(ctx)
		if s.indexes[i] = shared[at.Index]; err == nil && s.indexes[i] == nil {
			s.indexes[i], err = f.readIndex(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *deltaSide) entries() (n int) {
	for _, index := range s.indexes {
		if index != nil {
			n += len(index.Listing)
		}
	}
	return n
}

func (s *deltaSide) version() delta.Version {
	return delta.Version{
		Files:   catalogOf(s.files),
		Listing: func(file int) (manifest.Listing, error) { return s.indexes[file].Listing, nil },
	}
}

func (s *deltaSide) open(ctx context.Context, r *fileReader, c delta.Content) (io.ReadCloser, error) {
	return r.content(ctx, s.files[c.File], s.indexes[c.File], c.Key)
}

// buildDelta sends packs and large files whole if its segments turn out no smaller than those.
func (d *draft) buildDelta(ctx context.Context, job *deltaJob, old, next *deltaSide, layout *manifest.Layout) error {
	ownChunks := func(i int) (manifest.Location, bool) {
		own, ok := layout.Locations[i].OwnChunks()
		return own, ok && !next.files[i].sharesChunks()
	}
	for _, allWhole := range []bool{false, true} {
		plan, err := delta.Diff(old.version(), next.version(), ownChunks, allWhole)
		if err != nil {
			return err
		}
		if allWhole && sizeOf(plan.Data()) >= job.delta.Size() {
			break
		}
		if err := d.writeSegments(ctx, plan, old, next); err != nil {
			return err
		}
		object, err := d.objects.add(plan.Encode())
		if err != nil {
			return err
		}
		if size := sizeOf(plan.Data()); !allWhole || object.Size+size < job.delta.Size() {
			job.delta.Plan, job.delta.DataSize = object, size
		}
		if job.delta.Size() < changedSize(plan.Added)/2 {
			break
		}
	}
	return nil
}

func changedSize(files manifest.Catalog) (size int64) {
	for _, f := range files {
		size += f.Size
	}
	return size
}

func (d *draft) writeSegments(ctx context.Context, plan *delta.Draft, old, next *deltaSide) error {
	reader := &fileReader{store: d.store}
	defer reader.close()
	// The encoder reads its sources in any order, which is slow in compressed entries.
	sources, err := d.objects.createTemp()
	if err != nil {
		return err
	}
	defer os.Remove(sources.Name()) //nolint:errcheck // only frees space early
	defer sources.Close()
	w := bufio.NewWriterSize(sources, 256<<10)
	for _, c := range plan.Inputs {
		r, err := old.open(ctx, reader, c)
		if err != nil {
			return err
		}
		err = c.Ref.Check(io.TeeReader(fileio.Watch(ctx, r, nil), w))
		if _ = r.Close(); err != nil { // only read
			return fmt.Errorf("%s: %w", old.files[c.File].Path, err)
		}
	}
	if err := w.Flush(); err != nil {
		return err
	}
	err = plan.WriteData(ctx, d.compressor, d.objects.add, sources, func(c delta.Content) (io.ReadCloser, error) {
		return next.open(ctx, reader, c)
	})
	if isUnreadable(err) { // not wrapped, since this is no mere loss of a delta
		return fmt.Errorf("the store's copy of the release is damaged: %v", err) //nolint:errorlint // see above
	}
	return err
}
