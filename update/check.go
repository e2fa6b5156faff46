package update

import (
	"context"
	"fmt"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/dist/journal"
	"github.com/gamepak/gamepak/internal/dist/local"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/dist/plan"
	"github.com/gamepak/gamepak/internal/dist/stage"
)

// An updatePlan is all that an update will do.
type updatePlan struct {
	release *selection
	changes []journal.Change
	notes   []string // about files that stay
	// survey and job are nil if the folder was not looked at.
	survey *local.Survey
	job    *stage.Job
}

func (p *updatePlan) summary() Plan {
	s := Plan{Release: p.release.describe(), Changes: describeChanges(p.changes)}
	if p.job != nil {
		s.Download, s.DiskNeeded = p.job.Work[gamepak.StageDownload], p.job.DiskNeeded
	}
	return s
}

// check looks at the folder, fetches the metadata that the planner asks for, and
// returns the plan. It downloads nothing large and writes nothing.
func (u *updater) check(ctx context.Context, found *offer, fallback fallbacks) (*updatePlan, error) {
	same := found.heldBy(u.state.installed)
	if same != nil && u.options.Quick && !fallback.reread && !u.folder.Has(local.Staging) && !journal.Exists(u.folder) {
		return &updatePlan{release: same}, nil
	}
	var known map[manifest.Ref]manifest.Catalog
	if u.state.installed != nil {
		known = u.state.installed.catalogs
	}
	target, err := plan.Resolve(ctx, u.store.Read, found.components, known)
	if err != nil {
		return nil, err
	}
	if err := target.Files.Check(thisPlatform); err != nil {
		return nil, fmt.Errorf("the release cannot be installed here: %w", err)
	}
	release := &selection{found.manifest, found.tree, target.Catalogs, target.Files}
	v, err := u.takeInventory(ctx, release, fallback.reread)
	if err != nil {
		return nil, err
	}
	area := stage.Open(u.folder, v.survey)
	have := plan.Local{
		Files: v.planFiles(ctx), Staged: area.Catalogs(), NoDeltas: fallback.noDeltas, NoRanges: fallback.noRanges,
		Leave: v.leave,
		Has:   func(c manifest.Chunk, path string, offset int64) bool { return area.Has(ctx, c, path, offset) },
	}
	if have.Rebuild, err = v.storedOtherwise(ctx, u.state.installed, u.options.Repair); err != nil {
		return nil, err
	}
	writes, err := target.Plan(ctx, have)
	if err != nil {
		return nil, err
	}

	p := &updatePlan{release: release, survey: v.survey}
	if p.changes, p.notes, err = u.listChanges(ctx, found, v, writes); err != nil {
		return nil, err
	}
	o := stage.Options{
		Target: target, Changes: map[string]*journal.Change{}, Level: u.options.Level, Report: u.meter.add,
	}
	for i, c := range p.changes {
		o.Changes[c.Path] = &p.changes[i]
	}
	if p.job, err = area.NewJob(ctx, writes, o); err != nil {
		return nil, err
	}
	for i, f := range writes.Files {
		if c := o.Changes[f.Path]; p.job.Mends(&writes.Files[i]) {
			if c.Method = string(Blocks); c.Damaged {
				c.Keep = "" // it has chunks of the release, so it is a damaged copy
			}
		}
	}
	return p, nil
}
