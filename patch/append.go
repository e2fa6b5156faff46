package patch

import (
	"context"
	"errors"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/encode"
	"github.com/gamepak/gamepak/internal/fores"
	"github.com/gamepak/gamepak/internal/pack"
)

// Append carries out the plan, once. Readers ignore what an interrupted append
// has written. The next append continues from it if it has the same content to
// add, and otherwise cuts it off, even if it has nothing to add. A patch with a
// damaged header, or for another base, is deleted.
//
// If the bytes to be removed may have been a commit, the patch is first copied to [Summary.SetAside].
func (p *Plan) Append(ctx context.Context) (err error) {
	if p.used {
		return errors.New("the plan has been used or closed; make a new one")
	}
	p.used = true
	if p.Summary.Unchanged {
		p.Summary.SetAside, err = p.appender().CutTail()
		return err
	}
	return p.run(ctx, pack.StagePatch, p.appender().Commit)
}

// dryRun fills in the summary by going through the append without writing.
func (p *Plan) dryRun(ctx context.Context) error {
	if p.Summary.Unchanged {
		return nil
	}
	return p.run(ctx, pack.StagePlan, p.appender().DryRun)
}

type appendFunc func(context.Context, *encode.Update, encode.Options) (fores.Appended, error)

// run calls write with the plan's files, and records the result in the summary.
func (p *Plan) run(ctx context.Context, stage pack.Stage, write appendFunc) error {
	p.encoding.Progress = pack.Counter(p.options.Progress, stage, encode.TotalSize(p.update.Missing))
	done, err := write(ctx, &p.update, p.encoding)
	s := &p.Summary
	if s.SetAside = done.SetAside; err == nil {
		s.PatchSize, s.Written, s.Resumed = done.Commit.End(), done.Written, done.Resumed
	}
	return err
}

func (p *Plan) appender() fores.Appender {
	return fores.Appender{
		Disk: p.options.fsys(), Path: p.pair.Patch, Base: p.base, Patch: p.patch, IsFatal: isBadContent,
	}
}

// isBadContent reports whether err refuses a file of the target, which no second attempt would accept.
func isBadContent(err error) bool {
	return errors.Is(err, gamepak.ErrSecret) || errors.Is(err, gamepak.ErrLFSPointer) ||
		errors.Is(err, gamepak.ErrDamaged)
}
