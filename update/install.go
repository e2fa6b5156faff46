package update

import (
	"context"
	"path/filepath"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/fores"
	"github.com/gamepak/gamepak/patch"
)

// An installer puts one staged pack in place.
type installer interface {
	// install uses no network. Whatever fails, the pack is wholly old or wholly new.
	install(ctx context.Context) error
	// close releases what the installer holds open. It may be called more than once.
	close()
}

// A fileInstaller renames a staged file over the old one.
type fileInstaller struct {
	disk           disk.FS
	staged, target string
}

func (i fileInstaller) install(context.Context) error {
	if err := i.disk.Rename(i.staged, i.target); err != nil {
		return err
	}
	return i.disk.SyncDir(filepath.Dir(i.target))
}

func (fileInstaller) close() {}

// A baseInstaller renames a staged .fores over the old base, and deletes that one's patch.
type baseInstaller struct {
	disk           disk.FS
	staged, target string
	limits         gamepak.Limits
}

func (i baseInstaller) install(ctx context.Context) error {
	return patch.Install(ctx, i.staged, i.target, patch.Options{Disk: i.disk, Limits: i.limits})
}

func (baseInstaller) close() {}

// An appendInstaller appends a commit to the patch of a .fores.
type appendInstaller struct {
	plan  *patch.Plan
	fresh *gamepak.Archive // the payloads to append
}

func (i appendInstaller) install(ctx context.Context) error { return i.plan.Append(ctx) }

func (i appendInstaller) close() {
	_ = i.plan.Close()  // a failed append has returned its own error
	_ = i.fresh.Close() // only read
}

// A linkInstaller replaces the file that a pack is a symbolic link to. That may be
// on another disk, so the new pack has been copied to lie beside it.
type linkInstaller struct {
	disk        disk.FS
	link        string
	replacement *disk.Replacement
}

func (i linkInstaller) install(ctx context.Context) error {
	return fores.Commit(ctx, i.disk, i.link, i.replacement)
}

func (i linkInstaller) close() { _ = i.replacement.Close() } // the next run reclaims what is left
