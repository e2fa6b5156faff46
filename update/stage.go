package update

import (
	"context"
	"errors"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/old/content"
	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	foresfmt "github.com/gamepak/gamepak/internal/format/fores"
)

// A stagedPack is a pack's new version, verified and ready to install.
type stagedPack struct {
	pack      manifest.Pack
	listing   manifest.Listing
	installer installer
}

type stagedPacks []stagedPack

func (packs stagedPacks) close() {
	for _, p := range packs {
		p.installer.close()
	}
}

// stage downloads and builds all that the commit needs. It changes no pack.
func (u updater) stage(ctx context.Context, local *inventory, plan *updatePlan, cost Plan) (stagedPacks, error) {
	f := u.folder
	if err := f.clearStaging(plan.packs); err != nil {
		return nil, err
	}
	if err := f.checkSpace(cost.DiskNeeded); err != nil {
		return nil, err
	}
	for _, l := range local.sources() {
		if err := f.saveListing(l); err != nil {
			return nil, err
		}
	}
	if len(plan.packs) == 0 {
		return nil, nil
	}
	if err := errors.Join(f.saveState(u.state), disk.MkdirAll(f.disk, f.stagingDir())); err != nil {
		return nil, err
	}
	if err := download(ctx, u.host, f, plan.packs, cost.Download); err != nil {
		return nil, err
	}
	var staged stagedPacks
	for _, p := range plan.packs {
		// A linked pack is replaced where it lies, unless that is a file of the player's own making.
		followLink := p.old.linkTarget != "" && !plan.keeps(p.old)
		pack, err := stagePack(ctx, f, p, u.options.Level, followLink)
		if err != nil {
			staged.close()
			return nil, p.wrapErr(err)
		}
		staged = append(staged, pack)
	}
	return staged, nil
}

// stagePack turns a pack's downloads into an append or a whole pack, and picks its installer.
func stagePack(ctx context.Context, f folder, p *packPlan, level int, followLink bool) (s stagedPack, err error) {
	s = stagedPack{pack: p.pack, listing: p.download.target}
	if !p.built {
		if p.download.yieldsPack() {
			err = f.disk.Rename(f.stagingPath(p.download.spans[0].file), f.builtPath(p.pack))
		} else {
			s.listing, s.installer, err = build(ctx, f, p, level)
		}
		if err != nil || s.installer != nil {
			return s, err
		}
		if s.listing, err = f.checkBuilt(ctx, p.pack, content.Scan); err != nil {
			return s, err
		}
	}
	built, target := f.builtPath(p.pack), f.packPath(p.pack.Name)
	switch {
	case followLink:
		replacement, err := f.stageCopy(ctx, built, p.old.linkTarget)
		s.installer = linkInstaller{f.disk, target, replacement}
		return s, err
	case foresfmt.IsBase(target):
		s.installer = baseInstaller{f.disk, built, target, f.limits}
	default:
		s.installer = fileInstaller{f.disk, built, target}
	}
	return s, syncFile(f.disk, built)
}

func syncFile(fsys disk.FS, path string) error {
	f, err := fsys.Edit(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
