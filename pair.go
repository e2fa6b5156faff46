package gamepak

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/pairfile"
)

// A Pair is the paths of a fores base and of its patch, which need not exist.
// They lie in different folders where the base is read-only.
type Pair struct{ Base, Patch string }

// PairOf returns the pair of X.fores and the X.patch.fores beside it. A file with
// another extension has no patch, and Patch is then empty.
func PairOf(base string) Pair { return Pair{base, pairfile.PatchOf(base)} }

// A Patch describes the patch of a pair as it was when the pair was opened.
type Patch struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
	// CommittedSize is where the newest valid commit ends, or zero if there is
	// none. Whatever follows is an append that did not finish.
	CommittedSize int64 `json:"committed_size"`
	// Ignored says why the pair shows the base alone. It is empty if there is a commit.
	Ignored PatchProblem `json:"ignored,omitempty"`
}

// A PatchProblem is a reason to ignore a patch.
type PatchProblem string

// The reasons.
const (
	PatchTorn        PatchProblem = "its header is damaged"
	PatchStale       PatchProblem = "it belongs to another base"
	PatchUncommitted PatchProblem = "it has no complete commit"
	PatchForbidden   PatchProblem = "the host refuses it under the base's signed URL"
)

// ErrPatchUnread means that a patch holds bytes which readers pass over. They may
// be a later commit that is damaged, so the pair may show older files than it should.
var ErrPatchUnread = errors.New("the pack may show older files than it should")

// CheckPatch fails with [ErrPatchUnread] unless all of the patch applies, or in a
// pack set all of each. A game reads such a pair as it is, but it is not copied or published.
func (a *Archive) CheckPatch() error {
	for _, pair := range a.pairs {
		if err := pair.patch.check(); err != nil {
			return err
		}
	}
	return nil
}

func (p *Patch) check() error {
	if p == nil || p.Size == p.CommittedSize {
		return nil
	}
	if p.Ignored != "" {
		return fmt.Errorf("%w: %s is ignored, because %s", ErrPatchUnread, p.Path, p.Ignored)
	}
	return fmt.Errorf("%w: %s ends in %d bytes of an unfinished or damaged commit",
		ErrPatchUnread, p.Path, p.Size-p.CommittedSize)
}

// A mountedPair is one pair of an Archive. The nth has the parts that
// [fores.SourceOf] gives for n.
type mountedPair struct {
	name   string // in a pack set
	base   format.Header
	commit *fores.Commit // nil unless a patch applies
	patch  *Patch        // nil unless there is one
}

func (p mountedPair) identity() fores.Identity { return fores.Identify(p.base.PackHash, p.commit) }

// OpenPair opens a base with the newest valid commit of its patch applied, or
// alone if pair.Patch is empty. The Archive keeps that view, whatever is
// appended or replaced afterwards.
func (o Opener) OpenPair(pair Pair) (*Archive, error) {
	return o.mountPair(withBackup(pair.Base), pair.Patch, readCatalogs)
}

// withBackup lists the places where a base may be.
func withBackup(base string) []string {
	if !pairfile.IsBase(base) {
		return []string{base}
	}
	return []string{base, base + pairfile.BackupSuffix}
}

// A depth is how much of a pair to read.
type depth bool

const (
	readCatalogs depth = true
	readIdentity depth = false // enough to tell whether an index is fresh
)

// mountPair opens the first of bases that exists, and its patch.
//
// Two files cannot be opened in one step. If a writer replaced the base in
// between, or cut off the patch's tail during the scan, it starts again.
func (o Opener) mountPair(bases []string, patch string, d depth) (*Archive, error) {
	const attempts = 16
	for attempt := 1; ; attempt++ {
		base, absent, err := o.openFirst(bases)
		if err != nil {
			return nil, err
		}
		a, err := o.mountBase(base, d)
		if err != nil || a.Format() != Fores || a.isSet() || patch == "" {
			return a, err
		}
		err = o.applyPatch(a, patch, d)
		if err == nil && (attempt == attempts || o.stillFirst(base, absent)) {
			return a, nil
		}
		_ = a.Close() // only read from
		if err != nil && (attempt == attempts || !errors.Is(err, ErrDamaged)) {
			return nil, err
		}
	}
}

// openFirst opens the first of paths that exists, and returns those before it.
func (o Opener) openFirst(paths []string) (p part, absent []string, err error) {
	var firstErr error
	for i, path := range paths {
		if p, err = o.openPart(path); !errors.Is(err, fs.ErrNotExist) {
			return p, paths[:i], err
		}
		if i == 0 {
			firstErr = err
		}
	}
	return part{}, nil, firstErr
}

// stillFirst reports whether openFirst would choose the same file again.
func (o Opener) stillFirst(p part, absent []string) bool {
	fsys := disk.OrOS(o.Disk)
	for _, path := range absent {
		if _, err := fsys.Stat(path); err == nil {
			return false
		}
	}
	now, err := fsys.Stat(p.filePath)
	return err == nil && disk.SameFile(p.fileInfo, now)
}

// mountBase closes p if it fails.
func (o Opener) mountBase(p part, d depth) (*Archive, error) {
	if d == readIdentity {
		return o.mountWith(p, (*Archive).readHeader)
	}
	if start, _ := p.start(); bytes.HasPrefix(start, []byte(fores.IndexMagic)) {
		return o.mountNamedIndex(p)
	}
	return o.mount(p)
}

// applyPatch makes a, which is a base alone, the pair with the patch at path.
func (o Opener) applyPatch(a *Archive, path string, d depth) error {
	o.NoMmap = true // a writer may truncate it
	p, err := o.openPart(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if errors.Is(err, pairfile.ErrPatchForbidden) {
		a.patch = &Patch{Path: path, Ignored: PatchForbidden}
		return nil
	} else if err != nil {
		return err
	}
	a.patch = &Patch{Path: path, Size: p.Size()}
	a.pairs[0].patch = a.patch
	commit, entries, err := a.readPatch(p, d)
	if commit == nil {
		return errors.Join(p.blame(err), p.Close())
	}
	commit.Catalog = nil
	a.pairs[0].commit, a.patch.CommittedSize, a.patch.Ignored = commit, commit.End(), ""
	a.parts[0].modTime = p.modTime
	a.parts, a.keys = append(a.parts, p), keys{}
	a.serve(entries)
	return nil
}

// readPatch returns the commit that applies, or notes why none does.
func (a *Archive) readPatch(p part, d depth) (*fores.Commit, []format.Entry, error) {
	switch base, ok, err := fores.PatchBase(p); {
	case !ok:
		a.patch.Ignored = PatchTorn
		return nil, nil, err
	case base != a.header.PackHash:
		a.patch.Ignored = PatchStale
		return nil, nil, nil
	}
	a.patch.Ignored = PatchUncommitted
	if d == readCatalogs {
		return fores.LastCommit(p, p.Size(), a.header, a.limits)
	}
	for commit, err := range fores.Commits(p, p.Size(), a.header.PackHash, a.limits) {
		return commit, nil, err
	}
	return nil, nil, nil
}

// Commits counts the commits in a pair's patch, which takes reading all of it.
func (a *Archive) Commits() (n int, err error) {
	if a.patch == nil || a.patch.CommittedSize == 0 {
		return 0, nil
	}
	p := a.parts[fores.InPatch]
	for _, err := range fores.Commits(p, a.patch.CommittedSize, a.header.PackHash, a.limits) {
		if err != nil {
			return 0, p.blame(err)
		}
		n++
	}
	return n, nil
}

// describePatch adds to info what a patch changes.
func (a *Archive) describePatch(info *Info) {
	if a.patch == nil {
		return
	}
	info.Patch = new(*a.patch)
	if commit := a.pairs[0].commit; commit != nil {
		live := info.StoredSize + int64(a.rules.HeaderSize) + commit.Index.Stored
		info.ContentHash, info.DeadSize = commit.ContentHash, max(0, info.PackSize-live)
	}
}

// explainCompanion returns an error if start is that of a file which means
// nothing without its base.
func explainCompanion(start []byte) error {
	switch {
	case bytes.HasPrefix(start, []byte(fores.PatchMagic)):
		return fmt.Errorf("%w: it is a patch; open its base, X.fores for X.patch.fores", ErrNotPack)
	case bytes.HasPrefix(start, []byte(fores.IndexMagic)):
		return fmt.Errorf("%w: it is an index, which opens only as a file beside its packs", ErrNotPack)
	}
	return nil
}
