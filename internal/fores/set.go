package fores

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/format"
	foresfmt "github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/packerr"
	"github.com/gamepak/gamepak/internal/tree/listing"
)

const maxSetSize = 4096

// A Library finds packs by name as FOnline does, and mounts sets of them.
type Library struct {
	// Dirs lists where to look. A base comes from the last that has it. The
	// last of all is the writable one: only there are patches and the index.
	Dirs     []string
	Embedded []byte // the pack that [EmbeddedName] stands for
	Opener   pack.Opener
}

// Open mounts the named packs as one archive, in which the last that holds a
// path wins. It takes the merged catalog from the index if that is fresh.
func (l Library) Open(names []string) (*pack.Archive, error) {
	if err := l.check(names); err != nil {
		return nil, err
	}
	indexed, err := l.mountViaIndex(names)
	if err != nil {
		indexed = &set{} // an index that is missing, stale or damaged only costs time
	}
	s, err := l.mount(names[:len(names)-len(indexed.pairs)], readCatalogs)
	if err != nil {
		indexed.close()
		return nil, err
	}
	s.addAbove(indexed)
	return s.archive(l.Opener.Limits), nil
}

// Pair returns the files of the pack called name.
func (l Library) Pair(name string) (Pair, error) {
	if err := l.check([]string{name}); err != nil {
		return Pair{}, err
	}
	bases, patch := l.paths(name)
	l.Opener.NoMmap = true
	base, _, err := openFirst(l.Opener, bases)
	if err != nil {
		return Pair{}, l.explainAbsence(name, err)
	}
	pair := Pair{Base: strings.TrimSuffix(base.Name, foresfmt.BackupSuffix), Patch: patch}
	if strings.Contains(name, "/") {
		pair.Root = l.writableDir()
	}
	return pair, base.Close()
}

func (l Library) check(names []string) error {
	if len(l.Dirs) == 0 || len(names) == 0 {
		return errors.New("a pack set needs at least one folder and one name")
	}
	if len(names) > maxSetSize {
		return packerr.Limit("a set has %d packs, and at most %d are mounted together", len(names), maxSetSize)
	}
	for _, name := range names {
		if !foresfmt.ValidPackName(name) || foresfmt.IsPatch(name+foresfmt.BaseSuffix) {
			return fmt.Errorf("%q is no name for a pack: for Resources/Core.fores write Core, "+
				"and for Resources/DLC/One.fores write DLC/One", name)
		}
	}
	return nil
}

func (l Library) writableDir() string { return l.Dirs[len(l.Dirs)-1] }

// paths returns where a pack's base may be, best first, and its patch.
func (l Library) paths(name string) (bases []string, patch string) {
	file := name + foresfmt.BaseSuffix
	bases = baseAndBackup(filepath.Join(l.writableDir(), file))
	for _, dir := range slices.Backward(l.Dirs[:len(l.Dirs)-1]) {
		bases = append(bases, filepath.Join(dir, file))
	}
	return bases, foresfmt.PatchOf(bases[0])
}

func (l Library) explainAbsence(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s%s in %s: %w", name, foresfmt.BaseSuffix, strings.Join(l.Dirs, " or "), fs.ErrNotExist)
	}
	return err
}

// mount opens the named packs.
func (l Library) mount(names []string, d depth) (*set, error) {
	l.Opener = l.Opener.CachingZips()
	s := &set{}
	for _, name := range names {
		m, err := l.mountOne(name, d)
		if err != nil {
			s.close()
			return nil, err
		}
		for i := range m.Parts {
			m.Parts[i].Pack = name
		}
		s.addAbove(&set{pairs: []*mounted{m}, entries: m.Entries})
		m.Entries = nil
	}
	return s, nil
}

func (l Library) mountOne(name string, d depth) (m *mounted, err error) {
	if name == EmbeddedName {
		m, err = mountEmbedded(l.Embedded, l.Opener.Limits)
	} else {
		bases, patch := l.paths(name)
		m, err = mountPair(l.Opener, bases, patch, d)
	}
	switch index, isIndex := errors.AsType[indexFileError](err); {
	case isIndex:
		_ = index.Close() // only read from
		name = index.Name
	case err != nil:
		return nil, l.explainAbsence(name, err)
	case m.Rules != foresfmt.Format:
		m.Close()
		name = m.base().Name
	default:
		return m, nil
	}
	return nil, fmt.Errorf("%s: %w: a set holds only fores bases; convert it", name, packerr.ErrNotPack)
}

// A set is mounted pairs, lowest first, and their entries. As in an index,
// Entry.Source is what [foresfmt.SourceOf] gives.
type set struct {
	pairs   []*mounted
	entries []format.Entry // in order of pair, so that the last with a path wins
	indexed bool
}

// addAbove moves the pairs and entries of other to the top of s.
func (s *set) addAbove(other *set) {
	if len(s.pairs) == 0 {
		*s = *other
		return
	}
	for i := range other.entries {
		other.entries[i].Source += foresfmt.SourceOf(len(s.pairs), 0)
	}
	s.pairs, s.entries = append(s.pairs, other.pairs...), append(s.entries, other.entries...)
	s.indexed = s.indexed || other.indexed
}

func (s *set) close() {
	for _, m := range s.pairs {
		m.Close()
	}
}

// archive returns the archive that serves the set, and now owns its files.
func (s *set) archive(limits format.Limits) *pack.Archive {
	c := pack.Contents{
		Rules: foresfmt.Format, Limits: limits.OrDefaults(), Entries: listing.Sort(s.entries), Composite: s,
	}
	firstPart := make([]uint32, len(s.pairs))
	for i, m := range s.pairs {
		firstPart[i], c.Parts = uint32(len(c.Parts)), append(c.Parts, m.Parts...)
	}
	for i := range c.Entries {
		pair, inPair := foresfmt.SplitSource(c.Entries[i].Source)
		c.Entries[i].Source = firstPart[pair] + inPair
	}
	a := c.Archive()
	s.entries = pack.Files(a)
	return a
}

// Describe implements [pack.Composite].
func (s *set) Describe(info *pack.Info) {
	info.PackHash, info.ContentHash, info.Indexed = 0, foresfmt.ContentHash(s.entries), s.indexed
	for _, m := range s.pairs {
		info.Packs = append(info.Packs, m.base().Pack)
	}
}

// Patches implements [pack.Composite].
func (s *set) Patches() (patches []*pack.Patch) {
	for _, m := range s.pairs {
		if m.patch != nil {
			patches = append(patches, m.patch)
		}
	}
	return patches
}
