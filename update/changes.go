package update

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/gamepak/gamepak/internal/dist/journal"
	"github.com/gamepak/gamepak/internal/dist/local"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/dist/plan"
)

var methods = [...]Method{plan.Reuse: Local, plan.Delta: Delta, plan.Ranges: Ranges, plan.Whole: Whole}

// listChanges returns all that the switch does: first to the release's files, and then
// the removals. The notes are about files that outlast it and are no part of the release.
func (u *updater) listChanges(
	ctx context.Context, found *offer, v *inventory, writes *plan.Plan,
) (changes []journal.Change, notes []string, err error) {
	changes = v.changesToRelease(writes.Files, u.options.Repair)
	var leaving []*local.File
	for _, path := range v.unwanted {
		if u.hasOwnFiles(v.survey.Files[path]) {
			leaving = append(leaving, v.survey.Files[path])
		}
	}
	origins, err := u.findOrigins(ctx, found, v, changes, writes.Files, leaving)
	if err != nil {
		return nil, nil, err
	}
	for _, f := range leaving {
		switch {
		case origins.dropped[f] || v.owns(f.Path) && f.Kind.IsPack():
			changes = append(changes, journal.Change{Path: f.Path, Old: new(f.Version), Method: string(Remove)})
		case f.Kind != manifest.Folder && (v.owns(f.Path) || u.state.installed == nil):
			notes = append(notes, u.folder.Path(f.Path)+" is from no known release, and is left as it is")
		}
	}
	for i, c := range changes {
		if link := v.survey.LinkAbove(c.Path); link != "" {
			return nil, nil, fmt.Errorf("%s is a link, and an update does not write through one; put the folder back "+
				"in its place, or link all of %s instead", u.folder.Path(link), u.folder.Dir)
		}
		switch old := v.survey.Files[c.Path]; {
		case c.Old == nil || c.Way == journal.SetMode:
		case origins.unknown[old] && u.hasOwnFiles(old):
			changes[i].Keep = u.folder.KeptSuffix(append(local.Companions(c.Path, old.Kind), c.Path)...)
		case old.LinkTarget != "" && (c.New == nil || !old.Kind.IsPack() || !c.New.Kind.IsPack()):
			notes = append(notes, c.Path+" was a link, which is removed; "+old.LinkTarget+" can be deleted")
		}
	}
	return changes, notes, nil
}

// hasOwnFiles reports whether any of a file lies in the writable folder.
func (u *updater) hasOwnFiles(f *local.File) bool {
	return !f.Kind.IsPack() || slices.ContainsFunc(append(local.Companions(f.Path, f.Kind), f.Path), u.folder.Has)
}

// changesToRelease returns a change for each of the release's files that is not in
// its place. writes are those that have bytes to write, in order.
func (v *inventory) changesToRelease(writes []plan.File, repair bool) (changes []journal.Change) {
	for _, f := range v.release.files {
		old, want := v.survey.Files[f.Path], local.VersionOf(f)
		c := journal.Change{Path: f.Path, Method: string(Local)}
		switch {
		case len(writes) > 0 && writes[0].Path == f.Path:
			c.Method, c.Download, writes = string(methods[writes[0].Method]), writes[0].Download, writes[1:]
		case v.leave[f.Path]:
			continue
		case !old.Is(want):
		case old.Kind != f.Kind && v.needsMode(old, f, repair):
			c.Way = journal.SetMode
		default:
			continue
		}
		// A folder in the way is emptied by the removals, and what the player has in it is set aside.
		if c.New = new(want); old != nil && old.Kind != manifest.Folder {
			wrongFormat := old.Kind.IsPack() && old.Kind != f.Kind && old.ID == f.ID
			c.Old, c.Damaged = new(old.Version), old.Damaged || wrongFormat
		}
		changes = append(changes, c)
	}
	return changes
}

// needsMode reports whether to change a plain file's executable bit, which is not the
// release's. Some disks show every file as executable, so that alone is no reason.
func (v *inventory) needsMode(old *local.File, f manifest.File, repair bool) bool {
	if runtime.GOOS == "windows" || old.LinkTarget != "" {
		return false
	}
	return f.Kind == manifest.Executable || repair || slices.ContainsFunc(v.earlier, func(s *selection) bool {
		i, found := s.files.Find(f.Path)
		return found && s.files[i].Kind == manifest.Executable
	})
}
