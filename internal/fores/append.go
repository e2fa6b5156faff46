package fores

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/encode"
	foresfmt "github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/pack"
)

// An Appender adds one commit to a patch. Its caller holds the [Lock].
//
// The order of writes follows from two rules: committed bytes never change, and
// a footer is written only when all that it refers to is durable.
//
// Bytes after the last commit are kept as far as they equal the new ones, which resumes
// an interrupted append. The rest are cut off, and a patch that does not apply to the base
// is deleted. If those bytes may hold a commit, [SetAside] copies the patch first.
type Appender struct {
	Disk  disk.FS
	Path  string     // of the patch
	Base  uint64     // the base's PackHash
	Patch pack.Patch // as it is now; zero if there is no such file
	// IsFatal, if set, reports whether a retry would fail with the same error. The append is then undone, and
	// not kept for resuming.
	IsFatal func(error) bool
}

// Appended describes what an [Appender] did.
type Appended struct {
	Commit   *foresfmt.Commit
	Written  int64  // bytes
	Resumed  int64  // bytes that an interrupted append had written
	SetAside string // the path of a copy of the patch, if one was made; valid even with an error
}

// NewAppender returns the appender for a pair as it is on disk now.
func NewAppender(fsys disk.FS, o pack.Opener, pair Pair) (Appender, error) {
	o.Disk = fsys
	m, err := mountPair(o, baseAndBackup(pair.Base), pair.Patch, readIdentity)
	if index, ok := errors.AsType[indexFileError](err); ok {
		_ = index.Close() // only read from
	}
	if err != nil {
		return Appender{}, err
	}
	defer m.Close()
	a := Appender{Disk: fsys, Path: pair.Patch, Base: m.base().Header.PackHash}
	if m.patch != nil {
		a.Patch = *m.patch
	}
	return a, nil
}

// matchesBase reports whether there is a patch whose header names this base.
func (a Appender) matchesBase() bool {
	return a.Patch.CommittedSize > 0 || a.Patch.Ignored == PatchUncommitted
}

// Commit appends u, and makes it the version that the pair shows.
func (a Appender) Commit(ctx context.Context, u *encode.Update, o encode.Options) (Appended, error) {
	return a.append(ctx, u, o, (*foresfmt.Commit).Footer)
}

// Stage appends u with a [foresfmt.Placeholder] for its footer, so that the pair shows what it did before.
func (a Appender) Stage(ctx context.Context, u *encode.Update, o encode.Options) (Appended, error) {
	return a.append(ctx, u, o, func(c *foresfmt.Commit) []byte {
		return foresfmt.Placeholder(a.Patch.CommittedSize, c.End())
	})
}

// DryRun returns what Commit would do, and writes nothing.
func (a Appender) DryRun(ctx context.Context, u *encode.Update, o encode.Options) (Appended, error) {
	t := a.newTail(nil)
	if a.matchesBase() {
		f, err := a.Disk.Open(a.Path)
		if err != nil {
			return Appended{}, err
		}
		defer f.Close()
		t.old = f
	}
	return a.writeBody(ctx, t, u, o)
}

// CutTail removes all that follows the last commit, or the whole patch if it has none.
// It returns the path of a copy of the patch, if it made one.
func (a Appender) CutTail() (setAside string, err error) {
	if a.Patch.CommittedSize == 0 {
		return a.removePatch()
	}
	return a.edit(func(t *tail) error { return t.cut(t.start()) })
}

// removePatch deletes the patch. It must not be truncated, since readers of another base may have it open.
func (a Appender) removePatch() (setAside string, err error) {
	if a.Patch.Size > 0 {
		f, err := a.Disk.Open(a.Path)
		if err != nil {
			return "", err
		}
		setAside, err = a.backUpIfCommitted(f, foresfmt.PatchHeaderSize, a.Patch.Size)
		if err := errors.Join(err, f.Close()); err != nil {
			return "", err
		}
	}
	return setAside, DropIgnored(a.Disk, a.Path)
}

func (a Appender) append(
	ctx context.Context, u *encode.Update, o encode.Options, ending func(*foresfmt.Commit) []byte,
) (done Appended, err error) {
	var oldPatch string
	if !a.matchesBase() {
		if oldPatch, err = a.removePatch(); err != nil {
			return Appended{SetAside: oldPatch}, err
		}
	}
	undone := false
	oldTail, err := a.edit(func(t *tail) (err error) {
		done, err = a.write(ctx, t, u, o, ending)
		if err != nil && a.IsFatal != nil && a.IsFatal(err) {
			cutErr := t.cut(t.start())
			undone, err = cutErr == nil, errors.Join(err, cutErr)
		}
		return err
	})
	if undone && a.Patch.CommittedSize == 0 {
		err = errors.Join(err, disk.Discard(a.Disk, a.Path))
	}
	done.SetAside = cmp.Or(oldPatch, oldTail)
	return done, err
}

// edit opens or creates the patch, calls change, and makes the result durable.
func (a Appender) edit(change func(*tail) error) (setAside string, err error) {
	f, err := a.Disk.Edit(a.Path)
	if err != nil {
		return "", err
	}
	t := a.newTail(f)
	if err = change(t); err == nil {
		err = f.Sync()
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return t.setAside, err
	}
	return t.setAside, a.Disk.SyncDir(filepath.Dir(a.Path))
}

// write writes a whole append, and syncs all of it except the footer or placeholder, which ending returns.
func (a Appender) write(
	ctx context.Context, t *tail, u *encode.Update, o encode.Options, ending func(*foresfmt.Commit) []byte,
) (Appended, error) {
	if !a.matchesBase() {
		if _, err := t.file.WriteAt(foresfmt.PatchHeader(a.Base), 0); err != nil {
			return Appended{}, err
		}
		if err := t.sync(); err != nil {
			return Appended{}, err
		}
	}
	done, err := a.writeBody(ctx, t, u, o)
	if err != nil {
		return Appended{}, err
	}
	if t.oldEnd <= done.Commit.End() {
		t.oldEnd = done.Commit.FooterOffset() // any old footer there belongs to these same bytes, so it needs no copy
	}
	if err := t.cut(done.Commit.FooterOffset()); err != nil {
		return Appended{}, err
	}
	_, err = t.file.WriteAt(ending(done.Commit), done.Commit.FooterOffset())
	return done, err
}

// writeBody writes the missing payloads and the catalog.
func (a Appender) writeBody(ctx context.Context, t *tail, u *encode.Update, o encode.Options) (Appended, error) {
	o.ResumeEnd = t.oldEnd
	end, err := u.WritePayloads(ctx, t, t.start(), foresfmt.InPatch, o)
	if err != nil {
		return Appended{}, err
	}
	extent, catalog, err := encode.Catalog(foresfmt.Format.EncodeIndex(u.Entries))
	if err != nil {
		return Appended{}, err
	}
	extent.Offset = end
	if _, err := t.WriteAt(catalog, end); err != nil {
		return Appended{}, err
	}
	done := Appended{Commit: foresfmt.NewCommit(a.Base, u.Entries, extent, catalog)}
	done.Resumed = min(t.oldEnd, done.Commit.FooterOffset()) - t.start()
	if done.Written = done.Commit.End() - done.Resumed; a.matchesBase() {
		done.Written -= t.start()
	}
	return done, ctx.Err()
}
