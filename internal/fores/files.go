package fores

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/gamepak/gamepak/disk"
	foresfmt "github.com/gamepak/gamepak/internal/format/fores"
)

// Lock waits for the lock on the folder of a pair's patch. If that lies below
// pair.Root, it first locks the root, as the engine does, and makes the folder.
func Lock(ctx context.Context, fsys disk.FS, pair Pair) (*disk.Held, error) {
	dir := filepath.Dir(pair.Patch)
	if pair.Root == "" {
		return disk.Hold(ctx, fsys, dir)
	}
	root, err := disk.Hold(ctx, fsys, pair.Root)
	if err != nil {
		return nil, err
	}
	var held *disk.Held
	if err = disk.MkdirAll(fsys, dir); err == nil {
		held, err = disk.Hold(ctx, root, dir)
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	held.Closer = closers{held.Closer, root}
	return held, nil
}

type closers []io.Closer

func (all closers) Close() (err error) {
	for _, c := range all {
		err = errors.Join(err, c.Close())
	}
	return err
}

// Commit commits the replacement of the pack at path, through [Supersede] if that is a base.
func Commit(ctx context.Context, fsys disk.FS, path string, pack *disk.Replacement) error {
	if !foresfmt.IsBase(path) {
		return pack.Commit()
	}
	if err := pack.Sync(); err != nil { // the slow part, before the folder is locked
		return err
	}
	return Supersede(ctx, fsys, path, pack, pack.Commit)
}

// Supersede calls install, which atomically and durably puts the finished pack
// at base, and deletes the old base's patch and backup.
func Supersede(ctx context.Context, fsys disk.FS, base string, pack io.ReaderAt, install func() error) error {
	lock, err := disk.WaitLock(ctx, fsys, filepath.Dir(base))
	if err != nil {
		return err
	}
	defer lock.Close()

	// A patch that would apply to the new base has to go first. Readers see a valid version in between: either
	// the old base is the same as the new, or the patch was being ignored.
	patch := foresfmt.PatchOf(base)
	applies, err := matchesBase(fsys, patch, pack)
	if err == nil && applies {
		err = disk.Discard(fsys, patch)
	}
	if err != nil {
		return err
	}
	if err := install(); err != nil {
		return err
	}
	// Any other patch is now stale and ignored, so it may stay if a reader has it open.
	for _, leftover := range []string{patch, base + foresfmt.BackupSuffix} {
		if err := disk.Discard(fsys, leftover); err != nil && !errors.Is(err, disk.ErrInUse) {
			return err
		}
	}
	return nil
}

func matchesBase(fsys disk.FS, patch string, pack io.ReaderAt) (bool, error) {
	f, err := fsys.Open(patch)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer f.Close()
	return foresfmt.IsPatchFor(f, pack)
}

// DropIgnored deletes a patch that does not apply to the base, if it exists.
func DropIgnored(fsys disk.FS, patch string) error {
	if _, err := fsys.Stat(patch); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// The run that replaced the base may have died before its sync, and if
	// the old base came back it would need its patch.
	if err := fsys.SyncDir(filepath.Dir(patch)); err != nil {
		return err
	}
	return disk.Discard(fsys, patch)
}

// Tidy removes what an interrupted [Supersede] left beside a base to which no
// patch applies.
func Tidy(fsys disk.FS, base string) error {
	disk.Reclaim(fsys, base)
	if err := DropIgnored(fsys, foresfmt.PatchOf(base)); err != nil {
		return err
	}
	if _, err := fsys.Stat(base); err != nil {
		return nil // the backup is the only copy
	}
	return disk.Discard(fsys, base+foresfmt.BackupSuffix)
}

// Remove deletes whichever of a pack's files exist.
func Remove(ctx context.Context, fsys disk.FS, base string) error {
	lock, err := disk.WaitLock(ctx, fsys, filepath.Dir(base))
	if err != nil {
		return err
	}
	defer lock.Close()
	disk.Reclaim(fsys, base)
	// In any other order, a reader could see an older version for a moment.
	for _, name := range []string{base + foresfmt.BackupSuffix, base, foresfmt.PatchOf(base)} {
		if err := disk.Discard(fsys, name); err != nil {
			return err
		}
	}
	return nil
}
