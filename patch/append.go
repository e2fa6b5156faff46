package patch

import (
	"context"
	"errors"
	"io"
	"path/filepath"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/encode"
	"github.com/gamepak/gamepak/internal/fores"
	foresfmt "github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/pack"
)

// Append carries out the plan, once. It first removes a patch that is stale or
// has no header. What an append leaves when it is interrupted is ignored by
// readers. The next append takes it up if it has the same content to add, and
// otherwise cuts it off, even if it has nothing to add.
//
// The order of writes follows from two rules: committed bytes never change, and
// a footer is written only when all that it refers to is durable.
func (p *Plan) Append(ctx context.Context) error {
	if p.spent {
		return errors.New("the plan has been used or closed; make a new one")
	}
	p.spent = true
	fsys := p.options.fsys()
	needless := p.Summary.Unchanged && p.patch.CommittedSize == 0
	if needless || !p.isBound() {
		// Never truncated, since readers of another base may have it open.
		if err := fores.DropIgnored(fsys, p.pair.Patch); err != nil || needless {
			return err
		}
	}
	f, err := fsys.Edit(p.pair.Patch)
	if err != nil {
		return err
	}
	switch {
	case !p.Summary.Unchanged:
		err = p.commit(ctx, f)
	case p.patch.Size > p.patch.CommittedSize:
		err = f.Truncate(p.patch.CommittedSize)
	}
	refused := errors.Is(err, gamepak.ErrSecret) || errors.Is(err, gamepak.ErrLFSPointer)
	if refused || errors.Is(err, gamepak.ErrDamaged) {
		return errors.Join(err, p.abandon(f))
	}
	if err == nil {
		err = f.Sync() // even with nothing new, since the last run may have died before its sync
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
	t := p.newTail(f, f)
	if !p.isBound() {
		if _, err := f.WriteAt(foresfmt.PatchHeader(p.base), 0); err != nil {
			return err
		}
		if err := t.sync(); err != nil {
			return err
		}
	}
	commit, err := p.writeBody(ctx, t, pack.StagePatch)
	if err != nil {
		return err
	}
	if err := t.cut(commit.FooterOffset()); err != nil {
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

// dryRun fills in the summary by going through the append without writing.
func (p *Plan) dryRun(ctx context.Context) (err error) {
	if p.Summary.Unchanged {
		return nil
	}
	var f disk.ReadOnlyFile
	if p.isBound() {
		if f, err = p.options.fsys().Open(p.pair.Patch); err != nil {
			return err
		}
		defer f.Close()
	}
	_, err = p.writeBody(ctx, p.newTail(f, nil), pack.StagePlan)
	return err
}

func (p *Plan) newTail(old io.ReaderAt, file disk.File) *tail {
	t := &tail{old: old, file: file, committed: p.patch.CommittedSize}
	if t.oldEnd = t.start(); p.isBound() {
		t.oldEnd = p.patch.Size
	}
	return t
}

// writeBody writes the missing payloads and the catalog, and sums up the append.
func (p *Plan) writeBody(ctx context.Context, t *tail, stage pack.Stage) (*foresfmt.Commit, error) {
	p.encoding.Progress = pack.Counter(p.options.Progress, stage, encode.TotalSize(p.missing))
	p.encoding.ResumeEnd = t.oldEnd
	payloads, err := encode.Payloads(ctx, t, t.start(), p.missing, p.encoding)
	if err != nil {
		return nil, err
	}
	for i, e := range payloads.Entries {
		e.Source = foresfmt.InPatch
		p.entries[p.positions[i]] = e
	}
	extent, catalog, err := encode.Catalog(foresfmt.Format.EncodeIndex(p.entries))
	if err != nil {
		return nil, err
	}
	extent.Offset = payloads.End
	if _, err := t.WriteAt(catalog, extent.Offset); err != nil {
		return nil, err
	}
	commit := foresfmt.NewCommit(p.base, p.entries, extent, catalog)

	s := &p.Summary
	s.PatchSize, s.Resumed = commit.End(), min(t.oldEnd, commit.FooterOffset())-t.start()
	if s.Written = s.PatchSize - s.Resumed; p.isBound() {
		s.Written -= t.start()
	}
	return commit, ctx.Err()
}
