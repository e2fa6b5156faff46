package update

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/pairfile"
	"github.com/gamepak/gamepak/internal/tree/names"
)

// A Plan is what an update is about to do.
type Plan struct {
	Release Release `json:"release"`
	// Changes is empty if the folder holds the release already.
	Changes []Change `json:"changes"`
	// Download counts the bytes still to be fetched.
	Download int64 `json:"download"`
	// DiskNeeded estimates the free space that the update takes at its peak.
	DiskNeeded int64 `json:"disk_needed"`
}

// A Change is what happens to one pack.
type Change struct {
	Pack     string `json:"pack"`
	Method   Method `json:"method"`
	Download int64  `json:"download"`
	// Damaged means that the pack on the disk failed its checks.
	Damaged bool `json:"damaged,omitempty"`
}

// A Method is how a pack gets to its new state.
type Method string

// The methods, from the cheapest.
const (
	Remove Method = "remove" // the release has dropped it
	Local  Method = "local"  // all that it needs is on the disk
	Delta  Method = "delta"  // the publisher prepared the difference
	Ranges Method = "ranges" // the files that it lacks are cut out of the published pack
	Blocks Method = "blocks" // the parts of the published pack that a damaged copy lacks
	Whole  Method = "whole"  // the published pack is downloaded
)

// work is one attempt at an update.
type work struct {
	*updater
	locals  []*local
	jobs    []*job
	dropped []*local
	// others may be the player's, or packs that an earlier release had.
	others []*local
	// These are made on demand, by contents and changingSizes.
	pool  map[manifest.Ref]place
	sizes map[int64][]*local
}

type place struct {
	pack *local
	key  string
}

// closeLocals lets go of the local packs, so that they can be replaced.
func (w *work) closeLocals() {
	for _, l := range w.locals {
		l.close()
	}
}

func (w *work) close() {
	w.closeLocals()
	for _, j := range w.jobs {
		j.close()
	}
}

// survey learns which packs differ from the release, and which it has dropped.
func (w *work) survey(ctx context.Context) error {
	for _, p := range w.release.Packs {
		l, err := w.inspect(ctx, p.Name)
		if err != nil {
			return err
		}
		w.locals = append(w.locals, l)
		link, err := w.linkTarget(p.Name)
		if err != nil {
			return err
		}
		record, current, err := w.isCurrent(ctx, l, p)
		if err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
		if !current {
			tag := sha256.Sum256(append(p.ID[:], p.Name...))
			w.jobs = append(w.jobs, &job{work: w, pack: p, old: l, link: link, record: record, tag: fmt.Sprintf("%x", tag[:tagSize/2])})
		}
	}
	for _, name := range w.retiredNames() {
		l, err := w.inspect(ctx, name)
		if err != nil {
			return err
		}
		switch {
		case slices.Contains(w.state.Owned, name) || hasPack(w.release, l):
			w.locals, w.dropped = append(w.locals, l), append(w.dropped, l)
		case w.state.Installed == nil:
			w.others = append(w.others, l)
			l.close()
		default:
			l.close() // somebody else's file, which only has a pack's old name
		}
	}
	return nil
}

// isCurrent reports whether l has p's content, and stores the same entries uncompressed.
func (w *work) isCurrent(ctx context.Context, l *local, p manifest.Pack) (*manifest.Record, bool, error) {
	if !l.is(p.ID) || w.state.hasChecked(p) {
		return nil, l.is(p.ID), nil
	}
	record, err := w.host.record(ctx, p)
	if err != nil {
		return nil, false, err
	}
	stored, err := manifest.ParseStored(record.Stored, len(l.listing))
	toStore, toCompress := storageChanges(l, stored)
	// An installer's pack may be at another level, which decides close cases otherwise.
	return record, !toStore && (!toCompress || w.state.installed(p.Name).ID != p.ID), err
}

// storageChanges compares how l holds each entry with how the release does.
func storageChanges(l *local, stored []bool) (toStore, toCompress bool) {
	have := l.stored()
	for i, want := range stored {
		is := have[l.listing[i].Key]
		toStore, toCompress = toStore || want && !is, toCompress || is && !want
	}
	return toStore, toCompress
}

// retiredNames are the names of earlier releases' packs that still have a file
// in the writable folder.
func (w *work) retiredNames() []string {
	retired := slices.Clone(w.state.Owned)
	for _, p := range w.release.Dropped {
		retired = append(retired, p.Name)
	}
	if w.state.Installed == nil {
		retired = append(retired, w.packNames(w.dir)...)
	}
	slices.Sort(retired)
	return slices.DeleteFunc(slices.Compact(retired), func(name string) bool {
		path := filepath.Join(w.dir, name)
		kept := slices.ContainsFunc(w.release.Packs, func(p manifest.Pack) bool { return w.isOnePack(p.Name, name) })
		patched := formatOf(name) == gamepak.Fores && w.size(pairfile.PatchOf(path)) >= 0
		return kept || w.size(w.baseFile(path)) < 0 && !patched
	})
}

// isOnePack reports whether two names mean one pack, as they may where the disk
// ignores case.
func (f *folder) isOnePack(a, b string) bool {
	if a == b || names.Fold(a) != names.Fold(b) {
		return a == b
	}
	for _, file := range []func(string) string{f.baseFile, pairfile.PatchOf} {
		infoA, errA := f.Disk.Stat(file(filepath.Join(f.dir, a)))
		infoB, errB := f.Disk.Stat(file(filepath.Join(f.dir, b)))
		if errA == nil && errB == nil && disk.SameFile(infoA, infoB) {
			return true
		}
	}
	return false
}

// contents says where each content of any local pack is.
func (w *work) contents() map[manifest.Ref]place {
	if w.pool == nil {
		w.pool = map[manifest.Ref]place{}
		for _, l := range w.locals {
			for _, e := range l.listing {
				w.pool[e.Content] = place{l, e.Key}
			}
		}
	}
	return w.pool
}

// changingSizes says which of the packs that change or go have a file of each size.
func (w *work) changingSizes() map[int64][]*local {
	if w.sizes == nil {
		w.sizes = map[int64][]*local{}
		for _, l := range w.locals {
			if p, _ := w.release.Pack(l.name); l.is(p.ID) {
				continue
			}
			for _, e := range l.listing {
				if packs := w.sizes[e.Content.Size]; len(packs) == 0 || packs[len(packs)-1] != l {
					w.sizes[e.Content.Size] = append(packs, l)
				}
			}
		}
	}
	return w.sizes
}

func (w *work) plan(ctx context.Context) (Plan, error) {
	plan := Plan{Release: describe(w.release), Changes: []Change{}}
	var appended, passing int64
	for _, j := range w.jobs {
		if err := j.choose(ctx); err != nil {
			return Plan{}, fmt.Errorf("%s: %w", j.pack.Name, err)
		}
	}
	if err := w.identify(ctx); err != nil {
		return Plan{}, err
	}
	for _, l := range w.locals {
		for _, path := range w.writableFiles(l) {
			if l.playerMade {
				plan.DiskNeeded += w.size(path)
			}
		}
	}
	for _, j := range w.jobs {
		change := Change{Pack: j.pack.Name, Method: j.method, Damaged: j.old.damaged}
		for _, p := range j.pieces {
			have := max(0, w.size(p.file))
			change.Download += p.owed(have)
			plan.DiskNeeded += max(0, p.size()-have)
		}
		need := j.diskNeed()
		plan.Changes = append(plan.Changes, change)
		plan.Download += change.Download
		plan.DiskNeeded += need.staged
		appended, passing = appended+need.appended, max(passing, need.passing)
	}
	plan.DiskNeeded += max(appended, passing)
	for _, l := range w.dropped {
		plan.Changes = append(plan.Changes, Change{Pack: l.name, Method: Remove})
	}
	return plan, nil
}

// A diskNeed is a job's use of the disk, besides its downloads.
type diskNeed struct {
	staged   int64 // held until the commit
	passing  int64 // held only while this job is staged
	appended int64 // written at the commit
}

func (j *job) diskNeed() diskNeed {
	if j.yieldsPack() || j.ready {
		return diskNeed{}
	}
	// Each figure for encoded bytes allows for a weaker level than the publisher's.
	const catalogEntry = 160
	pack := j.record.File.Size + j.record.File.Size/8
	catalog := catalogEntry * int64(max(len(j.old.listing), len(j.target)))
	encoded := min(j.freshSize, pack) + catalog
	need := diskNeed{staged: pack + catalog}
	if j.mayAppend() {
		if max(0, j.size(j.old.pair.Patch))+encoded < j.record.File.Size {
			need = diskNeed{staged: encoded, appended: encoded + catalog}
		} else {
			need.staged += encoded
		}
	}
	need.passing = j.freshSize
	if j.delta != nil {
		need.passing += max(0, j.delta.SourceSize()-need.staged)
	}
	return need
}
