package update

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/consistent"
	"github.com/gamepak/gamepak/internal/dist/journal"
	"github.com/gamepak/gamepak/internal/dist/local"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/dist/plan"
	foresfmt "github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/tree/names"
)

// An inventory is the local files that bear on a release.
type inventory struct {
	release  *selection
	earlier  []*selection // the releases that updates have put in the folder, or begun to
	survey   *local.Survey
	unwanted []string        // the surveyed files that the release does not have, in order
	leave    map[string]bool // the settings files that stay as the player has saved them
}

func (u *updater) takeInventory(ctx context.Context, release *selection, reread bool) (v *inventory, err error) {
	v = &inventory{release: release, earlier: u.state.selections()}
	if u.folder.Has(consistent.Journal) { // a switch that could not be finished
		if next, err := readState(u.folder, journal.NextState); err == nil && next.installed != nil {
			v.earlier = append(v.earlier, next.installed)
		}
	}
	// Where several name a path, the last says what kind of file to expect.
	requests := make(map[string]local.Request, len(release.files))
	if u.state.installed == nil {
		for _, name := range u.packNames(u.folder.Dir) {
			requests[name] = local.Request{Kind: kindByName(name), Optional: true}
		}
	}
	for _, p := range release.tree.Dropped {
		requests[p.Name] = local.Request{Kind: kindByName(p.Name), Optional: true}
	}
	for _, f := range release.files {
		requests[f.Path] = local.Request{Kind: f.Kind}
	}
	for _, s := range v.earlier {
		for _, f := range s.files {
			before, found := requests[f.Path]
			requests[f.Path] = local.Request{Kind: f.Kind, Optional: !found || before.Optional}
		}
	}
	if v.survey, err = u.folder.Survey(ctx, requests, reread); err != nil {
		return nil, err
	}
	for path, r := range requests {
		if r.Optional && v.survey.Files[path] != nil {
			v.unwanted = append(v.unwanted, path)
		}
	}
	slices.Sort(v.unwanted)
	v.separateSpellings(u.folder)
	v.leave = v.settingsToLeave(u.state.installed)
	return v, nil
}

// owns reports whether an update has put a file at path.
func (v *inventory) owns(path string) bool {
	return slices.ContainsFunc(v.earlier, func(s *selection) bool {
		_, found := s.files.Find(path)
		return found
	})
}

// separateSpellings handles a disk that ignores case, on which a file is found under
// its old name and its new one. It keeps just one, so that the file is renamed or left alone.
func (v *inventory) separateSpellings(f local.Folder) {
	unwanted := map[string]string{}
	for _, path := range v.unwanted {
		unwanted[names.Fold(path)] = path
	}
	for _, file := range v.release.files {
		if len(unwanted) == 0 {
			return
		}
		old, found := unwanted[names.Fold(file.Path)]
		if !found {
			continue
		}
		a, errA := f.Disk.Lstat(f.Path(old))
		b, errB := f.Disk.Lstat(f.Path(file.Path))
		if errA != nil || errB != nil || !disk.SameFile(a, b) {
			continue
		}
		if v.owns(old) {
			delete(v.survey.Files, file.Path)
		} else {
			delete(v.survey.Files, old)
			v.unwanted = slices.DeleteFunc(v.unwanted, func(path string) bool { return path == old })
		}
	}
}

// packNames lists the files in dir that are named like packs.
func (u *updater) packNames(dir string) (packs []string) {
	if dir == "" {
		return nil
	}
	entries, _ := u.folder.Disk.ReadDir(dir) // it may not exist yet
	for _, e := range entries {
		_, err := gamepak.FormatFor(e.Name())
		if err == nil && !e.IsDir() && !foresfmt.IsPatch(e.Name()) && !strings.HasPrefix(e.Name(), ".") {
			packs = append(packs, e.Name())
		}
	}
	return packs
}

// kindByName guesses the kind of a pack. Any will do, since its bytes have the last word.
func kindByName(name string) manifest.Kind {
	if format, err := gamepak.FormatFor(name); err == nil {
		return manifest.KindOf(format)
	}
	return manifest.Rpak
}

// planFiles returns the files from which an update may take content.
func (v *inventory) planFiles(ctx context.Context) map[string]plan.LocalFile {
	files := make(map[string]plan.LocalFile, len(v.survey.Files))
	for path, f := range v.survey.Files {
		if !f.Kind.HasBytes() {
			continue
		}
		l := plan.LocalFile{Kind: f.Kind, ID: f.ID, Size: f.Size, Damaged: f.Damaged}
		if f.Kind.IsPack() {
			l.Listing = func() (manifest.Listing, error) { return f.Listing(ctx) }
		}
		files[path] = l
	}
	return files
}

// storedOtherwise returns the packs with the right content that have to be rebuilt
// because of which entries they hold uncompressed. installed may be nil.
func (v *inventory) storedOtherwise(ctx context.Context, installed *selection, repair bool) (map[string]bool, error) {
	rebuild := map[string]bool{}
	for _, f := range v.release.files {
		if f.Stored == "" || !v.survey.Files[f.Path].Is(local.VersionOf(f)) {
			continue
		}
		var before manifest.File
		if installed != nil {
			if i, found := installed.files.Find(f.Path); found && installed.files[i].ID == f.ID {
				before = installed.files[i]
			}
		}
		if before.Stored == f.Stored && !repair {
			continue
		}
		republished := before.Stored != "" && before.Stored != f.Stored
		differs, err := storageDiffers(ctx, v.survey.Files[f.Path], f.Stored, republished)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		}
		rebuild[f.Path] = differs
	}
	return rebuild, nil
}

// storageDiffers compares a pack with the published one. An entry that only the local pack
// stores counts if exact is set: one that was made at another level may have some such, with no harm.
func storageDiffers(ctx context.Context, f *local.File, runs manifest.StoredRuns, exact bool) (bool, error) {
	listing, err := f.Listing(ctx)
	if err != nil {
		return false, err
	}
	published, err := runs.Expand(len(listing))
	if err != nil {
		return false, err
	}
	a, err := f.Open()
	if err != nil {
		return false, err
	}
	defer a.Close()
	for e := range pack.Records(a) {
		if i, found := listing.Find(e.Path); found && published[i] == e.Compressed && (published[i] || exact) {
			return true, nil
		}
	}
	return false, nil
}
