package update

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/content"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/osfile"
	"github.com/gamepak/gamepak/patch"
)

// stage downloads and builds all that the commit needs, and changes no pack.
func (w *work) stage(ctx context.Context, plan Plan) error {
	if err := w.clearStaging(w.jobs); err != nil {
		return err
	}
	if free, known := osfile.FreeSpace(w.dir); w.onOS && known && free < uint64(plan.DiskNeeded) {
		return fmt.Errorf("%s: %w: the update needs %d MB and %d MB are free", w.dir, ErrNoSpace, plan.DiskNeeded/1e6+1, free/1e6)
	}
	for _, l := range w.locals {
		if err := w.remember(l); err != nil {
			return err
		}
	}
	if len(w.jobs) == 0 {
		return nil
	}
	if err := errors.Join(w.saveState(w.state), disk.MkdirAll(w.Disk, w.ownPath("staging"))); err != nil {
		return err
	}
	if err := w.download(ctx, plan.Download); err != nil {
		return err
	}
	for _, j := range w.jobs {
		if err := j.blame(j.build(ctx)); err != nil {
			return err
		}
		// The player has moved the pack, perhaps to another disk, and it stays there.
		if j.ready && j.link != "" && !j.old.playerMade {
			var err error
			if j.linked, err = w.stageCopy(ctx, j.packPath(), j.link); err != nil {
				return err
			}
		}
	}
	return nil
}

// clearStaging deletes the staged files of all but the given jobs.
func (f *folder) clearStaging(keep []*job) error {
	files, err := f.Disk.ReadDir(f.ownPath("staging"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, file := range files {
		if !slices.ContainsFunc(keep, func(j *job) bool { return strings.HasPrefix(file.Name(), j.tag) }) {
			err = errors.Join(err, f.Disk.Remove(f.ownPath("staging", file.Name())))
		}
	}
	if err == nil && len(keep) == 0 {
		return f.Disk.Remove(f.ownPath("staging"))
	}
	return err
}

// build turns the job's downloads into a pack or an append.
func (j *job) build(ctx context.Context) error {
	if j.ready {
		return nil
	}
	if j.yieldsPack() {
		if err := j.Disk.Rename(j.pieces[0].file, j.packPath()); err != nil {
			return err
		}
		return j.adopt(ctx, content.Scan)
	}
	fresh, err := j.newSpool(".fresh")
	if err != nil {
		return err
	}
	defer fresh.Close()
	if err := j.unpack(ctx, fresh); err != nil {
		return err
	}
	if j.stored, err = manifest.ParseStored(j.record.Stored, len(j.target)); err != nil {
		return err
	}
	if j.mayAppend() {
		if err := j.planAppend(ctx, fresh); err != nil || j.append.Summary.PatchSize < j.record.File.Size {
			return err
		}
		// The patch would outgrow a whole pack.
		defer j.close()
	}
	if err := j.rebuild(ctx, fresh); err != nil {
		return err
	}
	return j.adopt(ctx, content.Scan)
}

func (j *job) level() int {
	_, highest := codecOf(j.pack.Name).Levels()
	return min(j.Level, highest)
}

// newWriter takes the release as it is: the publisher has decided what it may hold.
func (j *job) newWriter(storeIf func(string) bool) *gamepak.Writer {
	return gamepak.NewWriter(formatOf(j.pack.Name),
		gamepak.WriteOptions{
			Level: j.level(), RawKeys: true, AllowSecrets: true, Disk: j.Disk, Progress: j.Progress,
			StoreIf: storeIf, CompressStored: j.stored != nil,
		})
}

// rebuild writes the whole new pack. Only fresh content is compressed.
func (j *job) rebuild(ctx context.Context, fresh *spool) (err error) {
	w, own := j.newWriter(j.isStored), j.old.keys()
	for _, e := range j.target {
		switch key := j.oldKey(e, own); {
		case key != "":
			err = w.AddEntry(e.Key, j.old.archive, key)
		case j.changes != nil:
			err = w.AddEntry(e.Key, j.changes, e.Content.Sum.String())
		default:
			err = w.AddFunc(e.Key, e.Content.Size, fresh.opener(e.Content))
		}
		if err != nil {
			return err
		}
	}
	_, err = w.WriteFile(ctx, j.packPath())
	return err
}

// planAppend packs the fresh contents, named by hash, and plans the patch that
// takes them over.
func (j *job) planAppend(ctx context.Context, fresh *spool) (err error) {
	stored := map[string]bool{}
	for _, e := range j.target {
		if j.isStored(e.Key) {
			stored[e.Content.Sum.String()] = true
		}
	}
	w, path := j.newWriter(func(name string) bool { return stored[name] }), j.stagingPath(".changes")
	for c := range fresh.offsets {
		if err := w.AddFunc(c.Sum.String(), c.Size, fresh.opener(c)); err != nil {
			return err
		}
	}
	if _, err := w.WriteFile(ctx, path); err != nil {
		return err
	}
	if j.changes, err = j.opener().Open(path); err != nil {
		return err
	}
	files, own := make([]patch.File, len(j.target)), j.old.keys()
	for i, e := range j.target {
		if files[i] = (patch.File{Path: e.Key, Keep: j.oldKey(e, own)}); files[i].Keep == "" {
			files[i].From, files[i].FromPath = j.changes, e.Content.Sum.String()
		}
	}
	j.append, err = patch.NewPlan(ctx, j.old.pair, files, j.patchOptions())
	return err
}

func (j *job) patchOptions() patch.Options {
	return patch.Options{Disk: j.Disk, Level: j.level(), StoreIf: j.isStored, Limits: j.Limits}
}
