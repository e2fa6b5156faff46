// Package scan finds the files that a folder contributes to a pack. Begin with [Folder].
package scan

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/osfile"
	"github.com/gamepak/gamepak/internal/tree/glob"
)

// Options mirror the root package's FolderOptions, which documents them.
type Options struct {
	Include, Exclude []string
	Hidden           bool
	FollowSymlinks   bool
	Output           string
	Side             string

	// IsPack tells whether the file at a path in Output's folder is an earlier build. It may be nil.
	IsPack func(path string) bool
}

// LeftOut is a path that was passed over, and why.
type LeftOut struct{ Path, Reason string }

// Found is the result of a scan. Both lists are sorted by path.
type Found struct {
	Files   []format.Entry // Path and Size only
	LeftOut []LeftOut
	// ModTimes has each file's time of last change in Unix nanoseconds.
	ModTimes []int64
	// The patterns that match nothing.
	UnmatchedIncludes, UnmatchedExcludes []string
}

type scanner struct {
	Options
	dir              string
	root             string   // dir with its links resolved
	outputs          []string // resolved likewise
	outputDir        string   // where IsPack is asked, or ""
	include, exclude glob.List
	outer            []outerIgnores
	stat             func(path string) (fs.FileInfo, error)
	group            *errgroup.Group

	mu     sync.Mutex
	routes map[string]int // by the folder that links lead to; nil for no limit
}

// A folder is filled in by the goroutine that reads it.
type folder struct {
	parent   *folder
	prefix   string // its path with a slash, or "" for the root
	resolved string // where it is on disk, with links resolved
	ignores  glob.List
	children []child
	leftOut  []LeftOut
}

type child struct {
	path    string // for a folder, its prefix: so it sorts as its files do
	size    int64
	modTime int64
	folder  *folder
}

// newScanner returns the state in which a scan of dir starts. [Folder] and [Live] share it, and visit.
func newScanner(dir string, o Options) (s *scanner, root *folder, err error) {
	s = &scanner{
		Options: o, dir: filepath.Clean(dir), outputs: outputs(o.Output), stat: os.Stat, routes: map[string]int{},
	}
	if _, known := otherSides[o.Side]; !known && o.Side != "" {
		return nil, nil, fmt.Errorf("%q is no side (client, server, mapper, all)", o.Side)
	}
	if s.include, err = glob.New(o.Include); err != nil {
		return nil, nil, err
	}
	if s.exclude, err = glob.New(o.Exclude); err != nil {
		return nil, nil, err
	}
	if info, err := os.Stat(dir); err != nil {
		return nil, nil, err
	} else if !info.IsDir() {
		return nil, nil, fmt.Errorf("%s is not a folder", dir)
	}
	if s.root, err = resolve(dir); err != nil {
		return nil, nil, err
	}
	if s.outer, err = readOuterIgnores(s.root); err != nil {
		return nil, nil, err
	}
	s.outputDir = s.findOutputDir()
	return s, &folder{resolved: s.root}, nil
}

// Folder scans dir on all cores.
func Folder(ctx context.Context, dir string, o Options) (found Found, err error) {
	s, root, err := newScanner(dir, o)
	if err != nil {
		return found, err
	}
	s.group, ctx = errgroup.WithContext(ctx)
	s.group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	s.group.Go(func() error { return s.read(ctx, root) })
	if err := s.group.Wait(); err != nil {
		return found, err
	}
	found.Files = make([]format.Entry, 0, root.count())
	found.ModTimes = make([]int64, 0, cap(found.Files))
	root.collect(&found)
	slices.SortFunc(found.LeftOut, func(a, b LeftOut) int { return strings.Compare(a.Path, b.Path) })
	found.UnmatchedIncludes = s.include.Unmatched(s.paths(&found, "excluded", "other side"))
	found.UnmatchedExcludes = s.exclude.Unmatched(s.paths(&found))
	return found, nil
}

// Join is the path on disk of a name below the clean directory dir.
func Join(dir, name string) string {
	if !os.IsPathSeparator(dir[len(dir)-1]) {
		dir += string(filepath.Separator)
	}
	return dir + filepath.FromSlash(name)
}

func (s *scanner) read(ctx context.Context, f *folder) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, err := readDir(Join(s.dir, f.prefix))
	if err != nil {
		return err
	}
	if slices.ContainsFunc(entries, func(d fs.DirEntry) bool { return d.Name() == ignoreFile }) {
		if f.ignores, err = readIgnores(Join(s.dir, f.prefix+ignoreFile)); err != nil {
			return err
		}
	}
	f.children = make([]child, 0, len(entries))
	for _, d := range entries {
		if err := s.visit(f, d); err != nil {
			return err
		}
	}
	slices.SortFunc(f.children, func(a, b child) int { return strings.Compare(a.path, b.path) })
	for _, c := range f.children {
		if c.folder == nil || s.group.TryGo(func() error { return s.read(ctx, c.folder) }) {
			continue
		}
		if err := s.read(ctx, c.folder); err != nil {
			return err
		}
	}
	return nil
}

// readDir goes through a Root, so that each file is looked up by its name and not by its whole path.
func readDir(dir string) ([]fs.DirEntry, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	d, err := root.Open(".")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	defer d.Close()
	return d.ReadDir(-1)
}

// visit files one directory entry under f's children, or under what it leaves out.
func (s *scanner) visit(f *folder, d fs.DirEntry) error {
	name := f.prefix + d.Name()
	info, err := d.Info()
	if err != nil {
		return err
	}
	// Windows reports a junction as irregular, and so it does a cloud placeholder, which leads to itself.
	isLink := info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0
	if isLink {
		if target, err := s.stat(Join(s.dir, name)); err == nil {
			info = target
		}
	}
	// A link that is left out may be as broken as it likes.
	reason := s.reasonToSkip(f, name, d.Name(), info.IsDir())
	resolved := ""
	if reason == "" && isLink {
		if resolved, err = s.follow(f, name); err == nil && info.IsDir() {
			err = s.countRoute(resolved)
		}
		if err != nil {
			return err
		}
	}
	switch {
	case reason != "":
	case info.IsDir():
		if resolved == "" {
			resolved = Join(f.resolved, d.Name())
		}
		below := &folder{parent: f, prefix: name + "/", resolved: resolved}
		f.children = append(f.children, child{path: below.prefix, folder: below})
	case slices.Contains(s.outputs, resolved):
		reason = "output"
	case !osfile.IsFile(info.Mode()):
		reason = "special"
	default:
		f.children = append(f.children, child{path: name, size: info.Size(), modTime: info.ModTime().UnixNano()})
	}
	if reason != "" {
		f.leftOut = append(f.leftOut, LeftOut{name, reason})
	}
	return nil
}

func (f *folder) count() (files int) {
	for _, c := range f.children {
		if c.folder == nil {
			files++
		} else {
			files += c.folder.count()
		}
	}
	return files
}

func (f *folder) collect(found *Found) {
	found.LeftOut = append(found.LeftOut, f.leftOut...)
	for _, c := range f.children {
		if c.folder == nil {
			found.Files = append(found.Files, format.Entry{Path: c.path, Size: c.size})
			found.ModTimes = append(found.ModTimes, c.modTime)
		} else {
			c.folder.collect(found)
		}
	}
}
