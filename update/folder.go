package update

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/content"
	"github.com/gamepak/gamepak/internal/dist/manifest"
	"github.com/gamepak/gamepak/internal/dist/wire"
	"github.com/gamepak/gamepak/internal/pairfile"
)

// A folder is a player's packs, and the updater's records of them:
//
//	.gamepak/state.json      see state
//	.gamepak/NAME.listing    stamp, identity and listing of a verified pack
//	.gamepak/staging/        downloads and packs in the making
type folder struct {
	Options
	dir  string
	onOS bool
}

func newFolder(dir string, o Options) *folder {
	o.Disk = disk.OrOS(o.Disk)
	return &folder{o, dir, o.Disk == disk.OS}
}

func (f *folder) ownPath(names ...string) string {
	return filepath.Join(f.dir, ".gamepak", filepath.Join(names...))
}

func (f *folder) listingPath(name string) string { return f.ownPath(name + ".listing") }

func formatOf(name string) gamepak.Format {
	format, _ := gamepak.FormatFor(name) // a manifest holds no other names
	return format
}

// opener maps nothing, since Windows will not replace a mapped file.
func (f *folder) opener() gamepak.Opener {
	return gamepak.Opener{Disk: f.Disk, Limits: f.Limits, NoMmap: true}
}

// A local is a pack as it is on the player's disk.
type local struct {
	name string
	// pair has a patch only for fores, and it need not exist.
	pair gamepak.Pair
	// archive is nil if the pack is absent or does not open.
	archive *gamepak.Archive
	// listing holds the entries that can be read.
	listing manifest.Listing
	id      manifest.Sum
	// sound means that nothing in it is damaged, used by an entry or not.
	sound bool
	// damaged means that there is a file, and it is not sound.
	damaged bool
	// unreadable means that it is damaged, and not merely in another format.
	unreadable bool
	// playerMade means that no release is known to have had it.
	playerMade bool
	// remembered means that its listing file is up to date.
	remembered bool
	stamp      manifest.Sum
}

func (l *local) is(id manifest.Sum) bool { return l.sound && l.id == id }

// keys maps each content to a key that has it.
func (l *local) keys() map[manifest.Ref]string {
	keys := make(map[manifest.Ref]string, len(l.listing))
	for _, e := range l.listing {
		keys[e.Content] = e.Key
	}
	return keys
}

// stored returns the keys of the entries that are not compressed.
func (l *local) stored() map[string]bool {
	stored := map[string]bool{}
	if l.archive != nil {
		for e := range l.archive.Keys() {
			if !e.Compressed {
				stored[content.Key(e)] = true
			}
		}
	}
	return stored
}

func (l *local) close() {
	if l.archive != nil {
		_ = l.archive.Close() // only read
		l.archive = nil
	}
}

// size returns a file's length, or -1 if there is none.
func (f *folder) size(path string) int64 {
	info, err := f.Disk.Stat(path)
	if err != nil {
		return -1
	}
	return info.Size()
}

// packNames lists the files in dir that are named like packs.
func (f *folder) packNames(dir string) (names []string) {
	files, _ := f.Disk.ReadDir(dir) // it may not exist yet
	for _, file := range files {
		if !file.IsDir() && manifest.CheckPackName(file.Name()) == nil {
			names = append(names, file.Name())
		}
	}
	return names
}

func (f *folder) hasPacks() bool {
	return len(f.packNames(f.dir)) > 0 || f.BaseDir != "" && len(f.packNames(f.BaseDir)) > 0
}

// baseFile returns the path of a pack, or of its backup if the engine's own
// updater stopped halfway through replacing it.
func (f *folder) baseFile(path string) string {
	if backup := path + pairfile.BackupSuffix; formatOf(path) == gamepak.Fores && f.size(path) < 0 && f.size(backup) >= 0 {
		return backup
	}
	return path
}

// open finds a pack as the engine would, and reads only its index.
func (f *folder) open(name string) (l *local, err error) {
	l = &local{name: name, pair: gamepak.Pair{Base: filepath.Join(f.dir, name)}}
	isFores := formatOf(name) == gamepak.Fores
	if isFores {
		l.pair.Patch = pairfile.PatchOf(l.pair.Base)
	}
	if f.BaseDir != "" && f.size(f.baseFile(l.pair.Base)) < 0 {
		l.pair.Base = filepath.Join(f.BaseDir, name)
	}
	if isFores {
		l.archive, err = f.opener().OpenPair(l.pair)
	} else {
		l.archive, err = f.opener().Open(l.pair.Base)
	}
	switch {
	case err == nil:
		l.stamp = f.stampOf(l)
	case errors.Is(err, gamepak.ErrDamaged), errors.Is(err, gamepak.ErrNotPack), errors.Is(err, gamepak.ErrLimit):
		if l.damaged, l.unreadable = true, true; isFores {
			// If the patch is at fault, the base is still good to build on.
			l.archive, _ = f.opener().OpenPair(gamepak.Pair{Base: l.pair.Base})
		}
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	return l, nil
}

// stampOf is the identity of a pack's files: their sizes and times and, since
// installers and copies fake those, the index.
func (f *folder) stampOf(l *local) manifest.Sum {
	var w wire.Writer
	for _, path := range []string{f.baseFile(l.pair.Base), l.pair.Patch} {
		if info, err := f.Disk.Stat(path); path != "" && err == nil {
			w.Int(info.Size())
			w.Signed(info.ModTime().UnixNano())
		}
	}
	for e := range l.archive.Keys() {
		w.Text(content.Key(e))
		w.Int(e.Offset)
		w.Int(e.Size)
		w.Signed(int64(e.Checksum))
	}
	return sha256.Sum256(w)
}

// inspect opens a pack and learns what it holds: from its listing file if that
// has the same stamp, and otherwise by reading all of it.
func (f *folder) inspect(ctx context.Context, name string) (*local, error) {
	l, err := f.open(name)
	if err != nil || l.archive == nil || !f.Repair && !l.damaged && f.recall(l) {
		return l, err
	}
	listing, damage := examine(ctx, l.archive, f.Progress)
	if err := ctx.Err(); err != nil {
		l.close()
		return nil, err
	}
	l.unreadable = l.unreadable || damage != nil
	l.damaged = l.unreadable || l.archive.Format() != formatOf(name)
	l.listing, l.id, l.sound = listing, listing.ID(), !l.damaged
	return l, nil
}

// examine is [content.Scan] for a pack of unknown origin: the fores engine also
// checks bytes that no entry uses.
func examine(ctx context.Context, a *gamepak.Archive, report func(gamepak.Progress)) (manifest.Listing, error) {
	listing, err := content.Scan(ctx, a, report)
	if err == nil && a.Format() == gamepak.Fores {
		err = a.Verify(ctx, gamepak.VerifyOptions{Progress: checking(report)})
	}
	return listing, err
}

func checking(report func(gamepak.Progress)) func(gamepak.Progress) {
	if report == nil {
		return nil
	}
	return func(p gamepak.Progress) { report(gamepak.Progress{Stage: "check", Done: p.Done, Total: p.Total}) }
}

func (f *folder) recall(l *local) bool {
	b, _ := disk.ReadFile(f.Disk, f.listingPath(l.name)) // it is only a cache
	b, current := bytes.CutPrefix(b, l.stamp[:])
	if !current || len(b) < sha256.Size {
		return false
	}
	id, encoded := manifest.Sum(b), b[sha256.Size:]
	listing, err := manifest.ParseListing(encoded)
	if err != nil || sha256.Sum256(encoded) != id {
		return false
	}
	l.listing, l.id, l.sound, l.remembered = listing, id, true, true
	return true
}

// remember spares the next run from reading a sound pack, and keeps it from
// trusting a damaged one.
func (f *folder) remember(l *local) error {
	switch {
	case l.remembered:
		return nil
	case !l.sound:
		return disk.Discard(f.Disk, f.listingPath(l.name))
	}
	return f.writeOwn(f.listingPath(l.name), bytes.Join([][]byte{l.stamp[:], l.id[:], l.listing.Encode()}, nil))
}

func (f *folder) writeOwn(path string, data []byte) error {
	if err := disk.MkdirAll(f.Disk, f.ownPath()); err != nil {
		return err
	}
	return disk.WriteFile(f.Disk, path, data, 0o666)
}
