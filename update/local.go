package update

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/old/content"
	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	"github.com/gamepak/gamepak/internal/dist/wire"
	foresfmt "github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/pack"
)

// A condition is the health of a pack on the player's disk.
type condition int

const (
	absent      condition = iota
	sound                 // every byte passes its checks, whether an entry uses it or not
	damaged               // some of it, or all, cannot be read
	wrongFormat           // it is readable, but not in the format that its name says
)

// A localPack is a pack as it is on the player's disk.
type localPack struct {
	name      string
	pair      gamepak.Pair // only a .fores has a patch, and it need not exist
	condition condition
	archive   *gamepak.Archive // nil if the pack is absent or does not open
	listing   manifest.Listing // the entries that can be read
	id        manifest.Sum     // of listing

	writableSize int64 // of its files in the writable folder
	patchSize    int64 // of its patch
	patchIgnored gamepak.PatchProblem
	linkTarget   string // see folder.linkTarget

	fingerprint   manifest.Sum
	listingCached bool // its listing file is up to date
}

// is reports whether the pack is sound and has the given identity.
func (l *localPack) is(id manifest.Sum) bool { return l.condition == sound && l.id == id }

// failsChecks reports whether there is a pack, and it is not sound.
func (l *localPack) failsChecks() bool { return l.condition == damaged || l.condition == wrongFormat }

// keysByContent maps each content to a key that has it.
func (l *localPack) keysByContent() map[manifest.Ref]string {
	keys := make(map[manifest.Ref]string, len(l.listing))
	for _, e := range l.listing {
		keys[e.Content] = e.Key
	}
	return keys
}

// stored reports, for each entry of a sound pack's listing, whether it is uncompressed.
func (l *localPack) stored() []bool {
	stored := make([]bool, len(l.listing))
	for e := range pack.Records(l.archive) {
		if i, found := l.listing.Find(e.Path); found {
			stored[i] = !e.Compressed
		}
	}
	return stored
}

func (l *localPack) close() {
	if l.archive != nil {
		_ = l.archive.Close() // only read
		l.archive = nil
	}
}

func formatOf(name string) gamepak.Format {
	format, _ := gamepak.FormatFor(name) // a manifest holds no other names
	return format
}

// open finds a pack as the engine would, and reads only its index. It counts as
// sound if that succeeds.
func (f folder) open(name string) (l *localPack, err error) {
	l = &localPack{name: name, pair: gamepak.PairOf(f.packPath(name))}
	if f.baseDir != "" && !f.exists(f.baseFile(l.pair.Base)) {
		l.pair.Base = filepath.Join(f.baseDir, name)
	}
	isFores := foresfmt.IsBase(name)
	if isFores {
		l.archive, err = f.opener().OpenPair(l.pair)
	} else {
		l.archive, err = f.opener().Open(l.pair.Base)
	}
	switch {
	case err == nil:
		l.condition, l.fingerprint = sound, f.fingerprint(l)
		if f.exists(l.pair.Patch) {
			l.patchIgnored = cmp.Or(l.archive.Info().Patch, new(gamepak.Patch)).Ignored
		}
	case errors.Is(err, gamepak.ErrDamaged), errors.Is(err, gamepak.ErrNotPack), errors.Is(err, gamepak.ErrLimit):
		if l.condition = damaged; isFores {
			// If the patch is at fault, the base is still good to build on.
			l.archive, _ = f.opener().OpenPair(gamepak.Pair{Base: l.pair.Base})
		}
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	l.patchSize = f.size(l.pair.Patch)
	for _, path := range f.writableFiles(name) {
		l.writableSize += f.size(path)
	}
	return l, nil
}

// fingerprint changes when a pack's files do. It covers their sizes and times
// and, since installers and copying tools set those, the index.
func (f folder) fingerprint(l *localPack) manifest.Sum {
	var w wire.Writer
	for _, path := range []string{f.baseFile(l.pair.Base), l.pair.Patch} {
		if info, err := f.disk.Stat(path); path != "" && err == nil {
			w.Int(info.Size())
			w.Signed(info.ModTime().UnixNano())
		}
	}
	for e := range pack.Records(l.archive) {
		w.Text(e.Path)
		w.Int(e.Offset)
		w.Int(e.Size)
		w.Signed(int64(e.Sum))
	}
	return sha256.Sum256(w)
}

// inspect opens a pack and learns what it holds: from its listing file if that has
// the same fingerprint and reread is not set, and otherwise by reading all of it.
func (f folder) inspect(ctx context.Context, name string, reread bool) (*localPack, error) {
	l, err := f.open(name)
	if err != nil || l.archive == nil || !reread && l.condition == sound && f.loadListing(l) {
		return l, err
	}
	listing, damage := scanAndVerify(ctx, l.archive, f.progress)
	if err := ctx.Err(); err != nil {
		l.close()
		return nil, err
	}
	l.listing, l.id = listing, listing.ID()
	if damage != nil {
		l.condition = damaged
	} else if l.condition == sound && l.archive.Format() != formatOf(name) {
		l.condition = wrongFormat
	}
	return l, nil
}

// A scanFunc hashes the entries of a pack, as [content.Scan] does.
type scanFunc func(context.Context, *gamepak.Archive, func(gamepak.Progress)) (manifest.Listing, error)

// scanAndVerify is the scanFunc for a pack of unknown origin. It also checks the
// bytes of a .fores that no entry uses, because the engine does.
func scanAndVerify(ctx context.Context, a *gamepak.Archive, report func(gamepak.Progress)) (manifest.Listing, error) {
	listing, err := content.Scan(ctx, a, report)
	if err != nil || a.Format() != gamepak.Fores {
		return listing, err
	}
	var o gamepak.VerifyOptions
	if report != nil {
		o.Progress = func(p gamepak.Progress) {
			report(gamepak.Progress{Stage: gamepak.StageHash, Done: p.Done, Total: p.Total})
		}
	}
	return listing, a.Verify(ctx, o)
}

// checkBuilt returns the listing of the finished pack in the staging folder, if
// that has p's signed identity.
func (f folder) checkBuilt(ctx context.Context, p manifest.Pack, scan scanFunc) (manifest.Listing, error) {
	a, err := f.opener().Open(f.builtPath(p))
	if err != nil {
		return nil, err
	}
	defer a.Close()
	listing, err := scan(ctx, a, f.progress)
	if err != nil {
		return nil, err
	}
	if listing.ID() != p.ID || a.Format() != formatOf(p.Name) {
		return nil, fmt.Errorf("the new pack is not the release's: %w: %w", gamepak.ErrDamaged, ErrCorrupt)
	}
	return listing, nil
}

// builtPath is where the finished pack waits to be installed.
func (f folder) builtPath(p manifest.Pack) string { return f.stagingPath(stagingName(p, ".pack")) }

// loadListing fills in l from its listing file, and reports whether that was up to date.
func (f folder) loadListing(l *localPack) bool {
	b, _ := disk.ReadFile(f.disk, f.listingPath(l.name)) // it is only a cache
	b, current := bytes.CutPrefix(b, l.fingerprint[:])
	if !current || len(b) < sha256.Size {
		return false
	}
	id, encoded := manifest.Sum(b), b[sha256.Size:]
	listing, err := manifest.ParseListing(encoded)
	if err != nil || sha256.Sum256(encoded) != id {
		return false
	}
	l.listing, l.id, l.listingCached = listing, id, true
	return true
}

// saveListing writes the listing file of a sound pack, so that the next run need
// not read the pack, and deletes that of any other.
func (f folder) saveListing(l *localPack) error {
	switch {
	case l.listingCached:
		return nil
	case l.condition != sound:
		return disk.Discard(f.disk, f.listingPath(l.name))
	}
	return f.writeRecord(f.listingPath(l.name), slices.Concat(l.fingerprint[:], l.id[:], l.listing.Encode()))
}
