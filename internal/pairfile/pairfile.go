// Package pairfile names the files that make up a .fores pack, and changes
// them in an order that is safe against a crash at any point.
//
//	X.fores           the base
//	X.patch.fores     its patch, which counts only while bound to the base's PackHash
//	X.fores.fobackup  the base, while the engine's updater replaces it
package pairfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/format/fores"
)

// The endings of a pack's files.
const (
	BaseSuffix   = ".fores"
	PatchSuffix  = ".patch.fores"
	BackupSuffix = ".fobackup"
)

// ErrPatchForbidden is how a remote folder says that it cannot tell whether a base has a patch.
var ErrPatchForbidden = errors.New("the host will not say whether there is a patch")

// IsBase reports whether path is named like a base. Only such a file has a patch
// and a backup, whatever its bytes are.
func IsBase(path string) bool {
	return strings.EqualFold(filepath.Ext(path), BaseSuffix) && !IsPatch(path)
}

// IsPatch reports whether path is named like a patch.
func IsPatch(path string) bool { return strings.HasSuffix(strings.ToLower(path), PatchSuffix) }

// PatchOf returns the path of the patch beside a base, or "" for any other name.
func PatchOf(base string) string {
	if !IsBase(base) {
		return ""
	}
	return base[:len(base)-len(BaseSuffix)] + PatchSuffix
}

// CheckBaseName refuses to let a pack take the place of another's patch.
func CheckBaseName(base string) error {
	if IsPatch(base) {
		return fmt.Errorf("%s: a name that ends in %s is kept for a patch; name the pack itself, without .patch", base, PatchSuffix)
	}
	return nil
}

// Commit commits the replacement of the pack at path, through [Supersede] if that is a base.
func Commit(ctx context.Context, fsys disk.FS, path string, pack *disk.Replacement) error {
	if !IsBase(path) {
		return pack.Commit()
	}
	if err := pack.Sync(); err != nil { // the slow part, before the folder is locked
		return err
	}
	return Supersede(ctx, fsys, path, pack, pack.Commit)
}

// Supersede calls install, which atomically and durably puts the finished pack
// at base, and retires the old base's patch and backup.
func Supersede(ctx context.Context, fsys disk.FS, base string, pack io.ReaderAt, install func() error) error {
	lock, err := disk.WaitLock(ctx, fsys, filepath.Dir(base))
	if err != nil {
		return err
	}
	defer lock.Close()

	// A patch that would apply to the new base has to go first. That shows
	// nothing wrong in between: either the old base is the same as the new,
	// or the patch was being ignored.
	patch := PatchOf(base)
	applies, err := isBound(fsys, patch, pack)
	if err == nil && applies {
		err = disk.Discard(fsys, patch)
	}
	if err != nil {
		return err
	}
	if err := install(); err != nil {
		return err
	}
	// Any other is stale from that moment, so it may stay if a reader has it open.
	for _, leftover := range []string{patch, base + BackupSuffix} {
		if err := disk.Discard(fsys, leftover); err != nil && !errors.Is(err, disk.ErrInUse) {
			return err
		}
	}
	return nil
}

func isBound(fsys disk.FS, patch string, pack io.ReaderAt) (bool, error) {
	f, err := fsys.Open(patch)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer f.Close()
	return fores.Binds(f, pack)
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
	if err := DropIgnored(fsys, PatchOf(base)); err != nil {
		return err
	}
	if _, err := fsys.Stat(base); err != nil {
		return nil // the backup is standing in for it
	}
	return disk.Discard(fsys, base+BackupSuffix)
}

// Remove deletes whichever of a pack's files exist.
func Remove(ctx context.Context, fsys disk.FS, base string) error {
	lock, err := disk.WaitLock(ctx, fsys, filepath.Dir(base))
	if err != nil {
		return err
	}
	defer lock.Close()
	disk.Reclaim(fsys, base)
	// In any other order, an older version would show for a moment.
	for _, name := range []string{base + BackupSuffix, base, PatchOf(base)} {
		if err := disk.Discard(fsys, name); err != nil {
			return err
		}
	}
	return nil
}
