package scan

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/tree/glob"
	"github.com/gamepak/gamepak/internal/tree/listing"
	"github.com/gamepak/gamepak/internal/tree/names"
)

// Live is a file system with the files that [Folder] would find at the moment of each call, under the names that they
// would have in a pack. It is safe across goroutines.
//
// It keeps nothing open, so the folder may be deleted and made again. Names must be spelled exactly, even where the
// disk would take another spelling. A link that [Folder] refuses is left out of listings, and opening it gives
// the same error.
type Live struct {
	dir      string // absolute
	lstat    func(string) (fs.FileInfo, error)
	roots    cache[liveRoot]
	listings cache[dirNames]
	ignores  cache[glob.List]
}

// ErrBelowFile is the kind of fs.ErrNotExist that [Live] gives for a path of which a parent is a file.
var ErrBelowFile = fmt.Errorf("%w: a parent of it is a file", fs.ErrNotExist)

// liveRoot is the state in which a scan of the folder starts.
type liveRoot struct {
	scanner *scanner
	folder  *folder
}

// NewLive returns a view of the folder dir, which must exist.
func NewLive(dir string) (*Live, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	l := &Live{dir: dir, lstat: os.Lstat}
	if _, err := l.root(); err != nil {
		return nil, err
	}
	return l, nil
}

// Dir returns the absolute path of the folder.
func (l *Live) Dir() string { return l.dir }

// A node is a file or folder on disk that a scan would take.
type node struct {
	scanner  *scanner
	resolved string      // its path, with links resolved
	info     fs.FileInfo // of a link's target
	folder   *folder     // nil for a file
	// below is the part of the node's name that is left after the name looked up. A pack turns backslashes into
	// slashes, so the file a\b on disk is found by a lookup of the folder a, with b left.
	below string
}

func (n node) isFile() bool { return n.folder == nil && n.below == "" }

func (l *Live) root() (node, error) {
	info, err := os.Stat(l.dir)
	if err != nil {
		return node{}, err
	}
	root, err := l.roots.get(l.dir, info, func() (liveRoot, error) {
		s, f, err := newScanner(l.dir, Options{})
		if err == nil {
			s.linkPaths = nil
		}
		return liveRoot{s, f}, err
	})
	if err != nil {
		return node{}, err
	}
	return node{scanner: root.scanner, resolved: root.folder.resolved, info: info, folder: root.folder}, nil
}

// withIgnores returns dir with the patterns that its ignore file has now. listed is empty if dir cannot be listed.
func (l *Live) withIgnores(dir node, listed dirNames) (node, error) {
	if _, found := slices.BinarySearch(listed.names, ignoreFile); !found && len(listed.names) > 0 {
		return dir, nil
	}
	file := Join(dir.resolved, ignoreFile)
	info, err := os.Stat(file)
	if err != nil {
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return dir, err
	}
	dir.folder = new(*dir.folder) // the root's is shared
	dir.folder.ignores, err = l.ignores.get(file, info, func() (glob.List, error) { return readIgnores(file) })
	return dir, err
}

// child applies the rules of a scan to the entry of dir called base. It reports false if there is no such entry, or if
// the rules leave it out.
func (l *Live) child(dir node, base string) (n node, ok bool, err error) {
	n = node{scanner: dir.scanner, resolved: Join(dir.resolved, base)}
	if n.info, err = l.lstat(n.resolved); err != nil {
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return n, false, err
	}
	if !l.spelledExactly(dir, base) {
		return n, false, nil
	}
	scratch := *dir.folder
	if err := dir.scanner.visit(&scratch, fs.FileInfoToDirEntry(n.info)); err != nil || len(scratch.children) == 0 {
		return n, false, err
	}
	n.folder, scratch.children = scratch.children[0].folder, nil
	if !n.info.IsDir() && !n.info.Mode().IsRegular() {
		if n.resolved, err = resolve(n.resolved); err == nil {
			n.info, err = os.Stat(n.resolved)
		}
	}
	return n, err == nil, err
}

// find returns the nodes that make up name, a path below dir. There are several only if some have backslashes.
func (l *Live) find(dir node, name string) ([]node, error) {
	listed, _ := l.list(dir) // a folder may allow lookups and refuse to be listed
	dir, err := l.withIgnores(dir, listed)
	if err != nil {
		return nil, err
	}
	first, _, _ := strings.Cut(name, "/")
	var found []node
	for _, base := range append([]string{first}, listed.withBackslash...) {
		packed := strings.ReplaceAll(base, `\`, "/")
		inside, isAbove := strings.CutPrefix(name, packed+"/")
		below, isBelow := strings.CutPrefix(packed, name+"/")
		if !isAbove && !isBelow && packed != name {
			continue
		}
		n, ok, err := l.child(dir, base)
		switch {
		case err != nil:
			return nil, err
		case ok && isAbove && n.folder == nil:
			return nil, ErrBelowFile
		case ok && isAbove:
			deeper, err := l.find(n, inside)
			if err != nil {
				return nil, err
			}
			found = append(found, deeper...)
		case ok:
			if isBelow {
				n.below = below
			}
			found = append(found, n)
		}
	}
	return found, nil
}

// lookup returns at least one node, or an error.
func (l *Live) lookup(op, name string) ([]node, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	// A name that this system cannot hold, such as aux.png on Windows, is not looked up on its disk.
	if _, err := filepath.Localize(name); err != nil || name != "." && !names.Valid(name) {
		return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrNotExist}
	}
	root, err := l.root()
	found := []node{root}
	if err == nil && name != "." {
		found, err = l.find(root, name)
	}
	switch {
	case err != nil:
	case len(found) == 0, name != "." && !slices.ContainsFunc(found, l.isInPack):
		err = fs.ErrNotExist
	case len(found) > 1 && slices.ContainsFunc(found, node.isFile):
		err = errors.New("several files become this one name in a pack; rename those with a backslash")
	default:
		return found, nil
	}
	return nil, &fs.PathError{Op: op, Path: name, Err: err}
}

// Stat implements [fs.StatFS].
func (l *Live) Stat(name string) (fs.FileInfo, error) {
	found, err := l.lookup("stat", name)
	if err != nil {
		return nil, err
	}
	return found[0].describe(path.Base(name)), nil
}

// Open implements [fs.FS].
func (l *Live) Open(name string) (fs.File, error) {
	found, err := l.lookup("open", name)
	if err != nil {
		return nil, err
	}
	n := found[0]
	if !n.isFile() {
		entries, err := l.entries(found)
		if err != nil {
			return nil, err
		}
		return listing.NewFolder(name, listing.FolderInfo(name), entries), nil
	}
	inside, err := filepath.Rel(n.scanner.root, n.resolved)
	if err != nil {
		return nil, err
	}
	// OpenInRoot stays in the folder even if a link has appeared since the lookup.
	f, err := os.OpenInRoot(n.scanner.root, inside)
	if err != nil {
		return nil, err
	}
	return renamedFile{f, path.Base(name)}, nil
}

// entries lists the folder that the nodes make up.
func (l *Live) entries(nodes []node) ([]fs.DirEntry, error) {
	byName := map[string]fs.DirEntry{}
	add := func(n node, packed string) {
		base, below, _ := strings.Cut(packed, "/")
		n.below = below
		byName[base] = fs.FileInfoToDirEntry(n.describe(base))
	}
	for _, dir := range nodes {
		if dir.below != "" {
			add(dir, dir.below)
			continue
		}
		listed, err := l.listAgain(dir)
		if err == nil {
			dir, err = l.withIgnores(dir, listed)
		}
		if err != nil {
			return nil, err
		}
		for _, base := range listed.names {
			packed := strings.ReplaceAll(base, `\`, "/")
			if n, ok, _ := l.child(dir, base); ok && names.Valid(packed) && l.isInPack(n) {
				add(n, packed)
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b fs.DirEntry) int {
		return strings.Compare(a.Name(), b.Name())
	}), nil
}

// isInPack reports whether n is a file or has one below it. A pack has no other folders.
func (l *Live) isInPack(n node) bool { return n.folder == nil || l.holdsFile(n, map[string]bool{}) }

// holdsFile enters each folder once, however many links lead to it. A folder that cannot be listed may hold files.
func (l *Live) holdsFile(dir node, entered map[string]bool) bool {
	if entered[dir.resolved] {
		return false
	}
	entered[dir.resolved] = true
	listed, err := l.listAgain(dir)
	if err == nil {
		dir, err = l.withIgnores(dir, listed)
	}
	return err != nil || slices.ContainsFunc(listed.names, func(base string) bool {
		n, ok, _ := l.child(dir, base)
		return ok && names.Valid(strings.ReplaceAll(base, `\`, "/")) && (n.folder == nil || l.holdsFile(n, entered))
	})
}

func (n node) describe(base string) fs.FileInfo {
	if n.isFile() {
		return renamedInfo{n.info, base}
	}
	return listing.FolderInfo(base)
}

// renamedInfo and renamedFile carry a file's name in a pack, which for a link is not the name of its target.
type (
	renamedInfo struct {
		fs.FileInfo
		name string
	}
	renamedFile struct {
		*os.File
		name string
	}
)

func (i renamedInfo) Name() string { return i.name }

func (f renamedFile) Stat() (fs.FileInfo, error) {
	info, err := f.File.Stat()
	if err != nil {
		return nil, err
	}
	return renamedInfo{info, f.name}, nil
}
