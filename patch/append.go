package patch

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/encode"
	"github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/pairfile"
)

// Append carries out the plan, once. It first removes a patch that is stale or
// has no header. What an append leaves when it is interrupted is ignored by
// readers, and taken up by the next append of the same content.
//
// The order of writes follows from two rules: committed bytes never change, and
// a footer is written only when all that it refers to is durable.
func (p *Plan) Append(ctx context.Context) error {
	if p.spent {
		return errors.New("the plan has been used or closed; make a new one")
	}
	p.spent = true
	fsys := p.options.fsys()
	if !p.isBound() {
		// Never truncated, since readers of another base may have it open.
		if err := pairfile.DropIgnored(fsys, p.pair.Patch); err != nil {
			return err
		}
	}
	if p.Summary.Unchanged && p.patch.CommittedSize == 0 {
		return nil
	}
	f, err := fsys.Edit(p.pair.Patch)
	if err != nil {
		return err
	}
	// Even with nothing to append, the last run may have died before its sync.
	if !p.Summary.Unchanged {
		err = p.commit(ctx, f)
	}
	if err == nil {
		err = f.Sync()
	}
	if errors.Is(err, gamepak.ErrSecret) || errors.Is(err, gamepak.ErrDamaged) {
		return errors.Join(err, p.abandon(f))
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return fsys.SyncDir(filepath.Dir(p.pair.Patch))
}

// isBound reports whether there is a patch whose header names this base.
func (p *Plan) isBound() bool {
	return p.patch.CommittedSize > 0 || p.patch.Ignored == gamepak.PatchUncommitted
}

// commit writes everything, and leaves only the footer to be synced.
func (p *Plan) commit(ctx context.Context, f disk.File) error {
	if !p.isBound() {
		if _, err := f.WriteAt(fores.PatchHeader(p.base), 0); err != nil {
			return err
		}
		if err := f.Sync(); err != nil {
			return err
		}
	}
	t := p.newTail(f, false)
	commit, err := p.writeBody(ctx, t, "patch")
	if err != nil {
		return err
	}
	if err := f.Truncate(commit.FooterOffset()); err != nil {
		return err
	}
	if err := f.Sync(); err != nil {
		return err
	}
	_, err = f.WriteAt(commit.Footer(), commit.FooterOffset())
	return err
}

// abandon takes back an append that could never be finished, and closes f.
func (p *Plan) abandon(f disk.File) error {
	if p.patch.CommittedSize == 0 {
		return errors.Join(f.Close(), disk.Discard(p.options.fsys(), p.pair.Patch))
	}
	return errors.Join(f.Truncate(p.patch.CommittedSize), f.Close())
}

// rehearse fills in the summary by going through the append without writing.
func (p *Plan) rehearse(ctx context.Context) (err error) {
	if p.Summary.Unchanged {
		return nil
	}
	var f disk.File
	if p.isBound() {
		if f, err = p.options.fsys().Open(p.pair.Patch); err != nil {
			return err
		}
		defer f.Close()
	}
	_, err = p.writeBody(ctx, p.newTail(f, true), "plan")
	return err
}

func (p *Plan) newTail(f disk.File, rehearsal bool) *tail {
	t := &tail{file: f, rehearsal: rehearsal, start: max(p.patch.CommittedSize, fores.PatchHeaderSize)}
	if t.oldEnd = t.start; p.isBound() {
		t.oldEnd = p.patch.Size
	}
	return t
}

// writeBody writes the missing payloads and the catalog, and sums up the append.
func (p *Plan) writeBody(ctx context.Context, t *tail, stage string) (*fores.Commit, error) {
	total := int64(0)
	for i := range p.missing {
		total += p.missing[i].Size
	}
	p.encoding.Progress = p.options.counter(stage, total)
	payloads, err := encode.Payloads(ctx, t, t.start, p.missing, p.encoding)
	if err != nil {
		return nil, err
	}
	for i, e := range payloads.Entries {
		e.Source = fores.InPatch
		p.entries[p.places[i]] = e
	}
	extent, catalog, err := encode.Catalog(fores.Format.EncodeIndex(p.entries))
	if err != nil {
		return nil, err
	}
	extent.Offset = payloads.End
	if _, err := t.WriteAt(catalog, extent.Offset); err != nil {
		return nil, err
	}
	commit := fores.NewCommit(p.base, p.entries, extent, catalog)

	s := &p.Summary
	s.PatchSize, s.Resumed = commit.End(), min(t.oldEnd, commit.FooterOffset())-t.start
	if s.Written = s.PatchSize - s.Resumed; p.isBound() {
		s.Written -= t.start
	}
	return commit, ctx.Err()
}
