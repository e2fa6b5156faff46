package update

import (
	"context"
	"fmt"
	"io"

	"github.com/gamepak/gamepak/internal/dist/old/delta"
	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	"github.com/gamepak/gamepak/internal/fileio"
)

// check fetches the metadata that the planner asks for, and returns its plan. It
// downloads nothing large and writes nothing.
func (u updater) check(ctx context.Context, local *inventory, fallback fallbacks) (*updatePlan, error) {
	plan, planner := &updatePlan{release: u.release}, newPlanner(local, fallback)
	for i, p := range u.release.Packs {
		change, err := u.checkPack(ctx, planner, &packInfo{pack: p, old: local.wanted[i]})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.Name, err)
		}
		if change != nil {
			plan.packs = append(plan.packs, change)
		}
	}
	var err error
	plan.origins, err = u.findOrigins(ctx, local, plan.packs)
	return plan, err
}

// checkPack returns the plan for one pack, or nil if it needs no change.
func (u updater) checkPack(ctx context.Context, planner *planner, info *packInfo) (_ *packPlan, err error) {
	p, sameContent := info.pack, info.old.is(info.pack.ID)
	if sameContent {
		if u.state.hasApplied(p) && !u.options.Repair {
			return nil, nil
		}
		if info.record, err = u.host.record(ctx, p); err != nil {
			return nil, err
		}
		stored, err := manifest.ParseStored(info.record.Stored, len(info.old.listing))
		installed := u.state.installed(p.Name)
		republished := installed.ID == p.ID && installed.Record != p.Record
		if err != nil || !storageDiffers(info.old.stored(), stored, republished) {
			return nil, err
		}
	}
	if listing, err := u.folder.checkBuilt(ctx, p, scanAndVerify); err == nil {
		// An earlier run got this far.
		nothing := downloadPlan{method: Local, target: listing}
		return &packPlan{pack: p, old: info.old, built: true, download: nothing}, nil
	}
	if !sameContent {
		if info.record, err = u.host.record(ctx, p); err != nil {
			return nil, err
		}
	}
	for {
		best, next := planner.choose(info)
		if next == noLookup {
			return &packPlan{pack: p, old: info.old, record: info.record, download: best}, nil
		}
		// A bad object does not matter if there is a plan without it.
		if err := u.lookUp(ctx, info, next); err != nil && (best.method == "" || !isBadObject(err)) {
			return nil, err
		}
	}
}

// lookUp adds to info what the planner has asked for.
func (u updater) lookUp(ctx context.Context, info *packInfo, what lookup) (err error) {
	info.lookedUp |= what
	switch what {
	case deltaLookup:
		if info.delta, err = u.fetchDeltaPlan(ctx, info); err != nil {
			return deltaError{err}
		}
	case indexLookup:
		info.index, err = u.host.index(ctx, info.pack, info.record)
	case blocksLookup:
		info.blocks, err = u.host.blocks(ctx, info.record)
	case intactBlocksLookup:
		info.intactBlocks, err = u.folder.intactBlocks(ctx, info.old, info.blocks)
	}
	return err
}

func (u updater) fetchDeltaPlan(ctx context.Context, info *packInfo) (*delta.Plan, error) {
	d, _ := info.record.Delta(info.old.id)
	body, err := u.host.object(ctx, d.Plan)
	if err != nil {
		return nil, err
	}
	return delta.ParsePlan(body, info.old.listing)
}

// intactBlocks compares a damaged pack with the blocks of the published one. For
// each block it returns the path of the file that has it in the same place, or "".
func (f folder) intactBlocks(ctx context.Context, l *localPack, blocks []manifest.Ref) ([]string, error) {
	path, intact := f.baseFile(l.pair.Base), make([]string, len(blocks))
	file, err := f.disk.Open(path)
	if err != nil {
		return intact, ctx.Err()
	}
	defer file.Close()
	for i, block := range blocks {
		if block.Check(fileio.Watch(ctx, io.NewSectionReader(file, int64(i)*manifest.BlockSize, block.Size), nil)) == nil {
			intact[i] = path
		}
	}
	return intact, ctx.Err()
}
