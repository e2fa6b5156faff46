package gamepak

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/pairfile"
	"github.com/gamepak/gamepak/internal/source"
)

// EmbeddedName stands, among a [PackSet]'s names, for the pack that is compiled
// into the program.
const EmbeddedName = "Embedded"

const maxSetSize = 4096

// A PackSet is the fores packs that a game mounts, found as FOnline finds them.
type PackSet struct {
	// Names lists the packs, without ".fores". Of several that hold a path,
	// the last wins.
	Names []string
	// Dirs lists where to look, and may name folders inside an APK. A base
	// comes from the last that has it. The last of all is the writable one:
	// only there are patches and the index.
	Dirs []string
	// Embedded is the fores pack that [EmbeddedName] stands for.
	Embedded []byte

	Opener Opener
}

// Open mounts the packs as one Archive. It takes the merged catalog from the
// set's index if that is fresh, and otherwise from the packs themselves: a
// missing, stale or damaged index only costs time.
func (s PackSet) Open() (*Archive, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	indexed, err := s.openIndex()
	if err != nil {
		return s.mountEach(s.Names)
	}
	rest := s.Names[:len(s.Names)-len(indexed.pairs)]
	if len(rest) == 0 {
		return indexed, nil
	}
	set, err := s.mountEach(rest, indexed)
	if err == nil {
		set.indexed = true
	}
	return set, err
}

// Pair returns the files of the pack called name.
func (s PackSet) Pair(name string) (Pair, error) {
	s.Names = []string{name}
	if err := s.check(); err != nil {
		return Pair{}, err
	}
	bases, patch := s.places(name)
	s.Opener.NoMmap = true
	base, _, err := s.Opener.openFirst(bases)
	if err != nil {
		return Pair{}, s.explainAbsence(name, err)
	}
	return Pair{strings.TrimSuffix(base.name, pairfile.BackupSuffix), patch}, base.Close()
}

func (s PackSet) check() error {
	if len(s.Dirs) == 0 || len(s.Names) == 0 {
		return errors.New("a pack set needs at least one folder and one name")
	}
	if len(s.Names) > maxSetSize {
		return packerr.Limit("a set has %d packs, and at most %d are mounted together", len(s.Names), maxSetSize)
	}
	for _, name := range s.Names {
		if !fores.ValidPackName(name) || pairfile.IsPatch(name+pairfile.BaseSuffix) {
			return fmt.Errorf("%q is no name for a pack: for Resources/Core.fores, write Core", name)
		}
	}
	return nil
}

func (s PackSet) writableDir() string { return s.Dirs[len(s.Dirs)-1] }

// places returns where a pack's base may be, best first, and its patch.
func (s PackSet) places(name string) (bases []string, patch string) {
	file := name + pairfile.BaseSuffix
	bases = withBackup(filepath.Join(s.writableDir(), file))
	for _, dir := range slices.Backward(s.Dirs[:len(s.Dirs)-1]) {
		bases = append(bases, filepath.Join(dir, file))
	}
	return bases, pairfile.PatchOf(bases[0])
}

func (s PackSet) explainAbsence(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s%s in %s: %w", name, pairfile.BaseSuffix, strings.Join(s.Dirs, " or "), fs.ErrNotExist)
	}
	return err
}

// mount opens one pack of the set.
func (s PackSet) mount(name string, d depth) (a *Archive, err error) {
	if name == EmbeddedName {
		a, err = s.Opener.mount(part{name: "the Embedded pack", Source: source.Bytes(s.Embedded)})
	} else {
		bases, patch := s.places(name)
		a, err = s.Opener.mountPair(bases, patch, d)
	}
	if err != nil {
		return nil, s.explainAbsence(name, err)
	}
	if a.Format() != Fores || a.isSet() {
		defer a.Close()
		return nil, fmt.Errorf("%s: %w: a set holds only fores bases; convert it", name, ErrNotPack)
	}
	a.pairs[0].name = name
	return a, nil
}

// mountEach merges the named packs and, above them, some that are already open.
// It closes those if it fails.
func (s PackSet) mountEach(names []string, above ...*Archive) (*Archive, error) {
	set, entries, err := s.gather(names, readCatalogs, above...)
	if err == nil {
		set.serve(entries)
	}
	return set, err
}

// gather is mountEach, but returns the winning entries in place of serving them.
func (s PackSet) gather(names []string, d depth, above ...*Archive) (*Archive, listing, error) {
	s.Opener.zips = newZipCache()
	var packs []*Archive
	for _, name := range names {
		a, err := s.mount(name, d)
		if err != nil {
			for _, a := range append(packs, above...) {
				_ = a.Close() // only read from
			}
			return nil, nil, err
		}
		packs = append(packs, a)
	}
	packs = append(packs, above...)
	total := 0
	for _, a := range packs {
		total += a.Len()
	}
	set := &Archive{rules: fores.Format, limits: format.Limits(s.Opener.Limits).OrDefaults()}
	entries := make(listing, 0, total)
	for _, a := range packs {
		first := len(entries)
		entries = append(entries, a.files...)
		for i := first; i < len(entries); i++ {
			entries[i].Source += uint32(len(set.parts))
		}
		set.pairs, set.parts = append(set.pairs, a.pairs...), append(set.parts, a.parts...)
		if len(a.parts) == 1 { // every pair takes two places
			set.parts = append(set.parts, part{Source: source.Bytes(nil)})
		}
		set.unsafe = cmp.Or(set.unsafe, a.unsafe)
	}
	return set, latestByPath(entries, entryPath), nil
}

func (a *Archive) isSet() bool { return len(a.pairs) > 0 && a.pairs[0].name != "" }

// ByPrecedence yields every file in the order in which FOnline lists a pack
// set: those of the last pack first, and within a pack by path.
func (a *Archive) ByPrecedence() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		byPack := make([][]*format.Entry, max(1, len(a.pairs)))
		for i := range a.files {
			pack, _ := fores.SplitSource(a.files[i].Source)
			byPack[pack] = append(byPack[pack], &a.files[i])
		}
		slices.Reverse(byPack)
		for _, e := range slices.Concat(byPack...) {
			if !yield(a.describe(e, e.Path, a.spelling[e.Path])) {
				return
			}
		}
	}
}
