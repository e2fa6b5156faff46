package gamepak

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/encode"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/packerr"
)

// IndexName is what a [PackSet]'s index is called. It caches the merged catalog
// of the packs that follow the last [EmbeddedName], and may be deleted at any time.
const IndexName = "Resources.foindex"

var errNothingToIndex = errors.New("nothing to index: an index covers the packs after " + EmbeddedName)

// An IndexSummary describes an index that was written.
type IndexSummary struct {
	Path  string   `json:"path"`
	Packs []string `json:"packs"`
	Files int      `json:"files"`
	Size  int64    `json:"size"` // of the index itself
}

func (s PackSet) indexPath() string { return filepath.Join(s.writableDir(), IndexName) }

// indexedNames returns the names that an index covers.
func (s PackSet) indexedNames() []string {
	names := s.Names
	for i, name := range s.Names {
		if name == EmbeddedName {
			names = s.Names[i+1:]
		}
	}
	return names
}

// WriteIndex atomically makes or replaces the set's index. It waits for any
// other writer in the writable folder.
func (s PackSet) WriteIndex(ctx context.Context) (IndexSummary, error) {
	if err := s.check(); err != nil {
		return IndexSummary{}, err
	}
	names, fsys := s.indexedNames(), disk.OrOS(s.Opener.Disk)
	if len(names) == 0 {
		return IndexSummary{}, errNothingToIndex
	}
	lock, err := disk.WaitLock(ctx, fsys, s.writableDir())
	if err != nil {
		return IndexSummary{}, err
	}
	defer lock.Close()
	set, entries, err := s.gather(names, readCatalogs)
	if err != nil {
		return IndexSummary{}, err
	}
	defer set.Close()

	index := fores.Index{Entries: entries}
	for _, pair := range set.pairs {
		index.Packs = append(index.Packs, fores.IndexedPack{Name: pair.name, Identity: pair.identity()})
	}
	extent, body, err := encode.Catalog(index.Body())
	if err != nil {
		return IndexSummary{}, err
	}
	file := index.File(extent, body)
	summary := IndexSummary{Path: s.indexPath(), Packs: names, Files: len(entries), Size: int64(len(file))}
	return summary, disk.WriteFile(fsys, summary.Path, file, 0o666)
}

// RefreshIndex is for a program that has changed packs but does not know the
// set's names. If the writable folder has a stale index, it is rebuilt over those
// of its own names that still exist. One that cannot be rebuilt is removed.
func (s PackSet) RefreshIndex(ctx context.Context) error {
	if len(s.Dirs) == 0 {
		return s.check()
	}
	index, err := s.readIndex()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = s.rebuildIfStale(ctx, index)
	}
	if errors.Is(err, ErrDamaged) || errors.Is(err, ErrNotPack) || errors.Is(err, ErrVersion) ||
		errors.Is(err, errNothingToIndex) {
		return disk.Discard(disk.OrOS(s.Opener.Disk), s.indexPath())
	}
	return err
}

func (s PackSet) rebuildIfStale(ctx context.Context, index *fores.Index) error {
	if fresh, err := s.mountIndex(index); err == nil {
		return fresh.Close()
	}
	s.Opener.zips = newZipCache()
	s.Names = slices.DeleteFunc(namesOf(index), func(name string) bool {
		_, err := s.Pair(name)
		return errors.Is(err, fs.ErrNotExist)
	})
	if len(s.Names) == 0 {
		return errNothingToIndex
	}
	_, err := s.WriteIndex(ctx)
	return err
}

func namesOf(index *fores.Index) []string {
	names := make([]string, len(index.Packs))
	for i, pack := range index.Packs {
		names[i] = pack.Name
	}
	return names
}

func (s PackSet) readIndex() (*fores.Index, error) {
	p, err := s.Opener.openPart(s.indexPath())
	if err != nil {
		return nil, err
	}
	return s.Opener.parseIndex(p)
}

// parseIndex closes p.
func (o Opener) parseIndex(p part) (*fores.Index, error) {
	defer p.Close()
	index, err := fores.ReadIndex(p, p.Size(), format.Limits(o.Limits).OrDefaults())
	return index, p.blame(err)
}

// openIndex mounts the packs that the set's index covers.
func (s PackSet) openIndex() (*Archive, error) {
	index, err := s.readIndex()
	if err != nil {
		return nil, err
	}
	if !slices.Equal(namesOf(index), s.indexedNames()) {
		return nil, ErrStaleIndex
	}
	return s.mountIndex(index)
}

// mountNamedIndex mounts the packs that lie beside the index p, and closes p.
func (o Opener) mountNamedIndex(p part) (*Archive, error) {
	index, err := o.parseIndex(p)
	if err != nil {
		return nil, err
	}
	a, err := PackSet{Dirs: []string{filepath.Dir(p.name)}, Opener: o}.mountIndex(index)
	return a, p.blame(err)
}

// mountIndex serves an index's entries, having checked it against the very
// handles that reads will use. It reads no pack's catalog.
func (s PackSet) mountIndex(index *fores.Index) (*Archive, error) {
	s.Names = namesOf(index)
	if err := s.check(); err != nil {
		return nil, packerr.Damaged("%w", err)
	}
	set, _, err := s.gather(s.Names, readIdentity)
	if errors.Is(err, fs.ErrNotExist) {
		// The cause is not wrapped, or the index itself would seem to be absent.
		return nil, fmt.Errorf("%w: %s", ErrStaleIndex, err.Error())
	} else if err != nil {
		return nil, err
	}
	if err := set.checkIndex(index); err != nil {
		_ = set.Close() // only read from
		return nil, err
	}
	set.indexed = true
	set.serve(index.Entries)
	return set, nil
}

func (a *Archive) checkIndex(index *fores.Index) error {
	for i, pair := range a.pairs {
		if pair.identity() != index.Packs[i].Identity {
			return fmt.Errorf("%w: the pack %s has changed since it was made", ErrStaleIndex, pair.name)
		}
	}
	for i := range index.Entries {
		e := &index.Entries[i]
		pack, _ := fores.SplitSource(e.Source)
		if err := fores.CheckExtent(e, pack, &a.pairs[pack].base, a.pairs[pack].commit); err != nil {
			return err
		}
	}
	return nil
}
