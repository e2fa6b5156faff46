package rayzr

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"strings"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/refs"
	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
	"github.com/gamepak/gamepak/rayzr/internal/require"
)

// Options choose the files of a build. The zero value is the whole project.
type Options struct {
	// Preset names the export preset whose include and exclude patterns apply.
	Preset string
	// ReferencedOnly leaves out the files that nothing leads to from project.json.
	ReferencedOnly bool
	// Include holds patterns, in the syntax of [gamepak.FolderOptions], of
	// files that count as used, with all that they name, though nothing names them.
	Include []string
	// Exclude, Hidden and FollowSymlinks are as in [gamepak.FolderOptions].
	Exclude                []string
	Hidden, FollowSymlinks bool

	Progress func(gamepak.Progress)
}

// Check reports what is wrong with a build of the project in a folder or
// package, and which files it uses. Faults in the project are findings; an
// error means that it could not be checked at all.
//
// Unused files are checked too, unless the build is ReferencedOnly.
func Check(ctx context.Context, folderOrPackage string, o Options) (*check.Report, error) {
	if info, err := os.Stat(folderOrPackage); err == nil && info.IsDir() {
		c, err := newFolderChecker(ctx, folderOrPackage, "", o)
		if err != nil {
			return nil, err
		}
		return c.run(ctx)
	}
	archive, err := gamepak.Open(folderOrPackage)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	return CheckFS(ctx, archive, o)
}

// CheckFS is [Check] for the project at the top of fsys, all of whose files
// count: Exclude, Hidden and FollowSymlinks do not apply.
func CheckFS(ctx context.Context, fsys fs.FS, o Options) (*check.Report, error) {
	var files []check.File
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return cmp.Or(err, ctx.Err())
		}
		info, err := entry.Info()
		if err == nil {
			files = append(files, check.File{Path: name, Size: info.Size()})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	c, err := newChecker(fsys, files, o)
	if err != nil {
		return nil, err
	}
	return c.run(ctx)
}

// Findings returns the faults of the text that s was loaded from, such as values
// of the wrong type, which load as defaults. Unlike [Check], it looks at no other file.
func (s *Scene) Findings() []check.Finding {
	scan := &fileScan{checker: &checker{}, name: s.Path, seen: map[jsondoc.Value]bool{}}
	if s.source.Exists() {
		scan.scene(s.source)
	}
	return scan.findings
}

func (c *checker) run(ctx context.Context) (*check.Report, error) {
	report, err := c.scanAll(ctx)
	for err == nil && c.learned.Swap(false) { // a file may have been read before the link that says what it is
		report, err = c.scanAll(ctx)
	}
	if err != nil {
		return nil, err
	}
	report.Add(c.idle...)
	return report, c.checkLinks(ctx, report)
}

func (c *checker) scanAll(ctx context.Context) (*check.Report, error) {
	roots := []refs.Root{{Path: ConfigFile, Reason: "it is the project's configuration"}}
	for _, f := range c.listed {
		if foundByName(f.Path) {
			roots = append(roots, refs.Root{Path: f.Path, Reason: "the engine looks for it by name"})
		}
	}
	report, err := c.walk(ctx, roots, c.scan)
	if err != nil {
		return nil, err
	}
	c.mentioned = packagesIn(report)
	if c.ReferencedOnly {
		return report, nil
	}
	return report, c.checkUnused(ctx, report)
}

func (c *checker) walk(ctx context.Context, roots []refs.Root, scan func(string) ([]refs.Ref, []check.Finding)) (*check.Report, error) {
	return refs.Walk(ctx, refs.Project{
		Files: c.listed, Roots: roots, Included: c.included, Scan: scan, Sidecars: sidecars, Lookup: lookUp, AssetLike: looksLikeAsset,
		LeftOut: func(name string) bool { return c.unwanted[name] || c.folder != nil && c.folder.Omits(name) != "" },
		Progress: func(done, total int) {
			if c.Progress != nil {
				c.Progress(gamepak.Progress{Stage: "check", Done: int64(done), Total: int64(total)})
			}
		},
	})
}

func lookUp(from string, r refs.Ref) []string {
	if r.Key == "require" || r.Key == "pcall" {
		return append(r.Candidates(from), require.Files(r.Text)...)
	}
	return r.Candidates(from)
}

// checkUnused adds the findings in the files that ship though nothing leads to them.
func (c *checker) checkUnused(ctx context.Context, report *check.Report) error {
	var roots []refs.Root
	unused := map[string]bool{}
	for _, f := range report.Unused {
		if c.isEngineFile(f.Path) || refs.Ext(f.Path) == "lua" {
			roots = append(roots, refs.Root{Path: f.Path})
		}
		unused[f.Path] = true
	}
	rest, err := c.walk(ctx, roots, func(name string) ([]refs.Ref, []check.Finding) {
		if !unused[name] {
			return nil, nil
		}
		return c.scan(name)
	})
	if err != nil {
		return err
	}
	report.Add(rest.Findings...)
	maps.Copy(c.mentioned, packagesIn(rest))
	return nil
}

func packagesIn(report *check.Report) map[string]bool {
	found := map[string]bool{}
	for _, f := range report.Files {
		if IsPackage(f.Path) {
			found[f.Path] = true
		}
	}
	return found
}

// checkLinks puts components in place, to find cycles, stray overrides and scenes that grow too large.
func (c *checker) checkLinks(ctx context.Context, report *check.Report) error {
	var findings []check.Finding
	var file string
	e := newExpander(c.project)
	at := func(v jsondoc.Value) check.Place {
		if n := len(e.open); n > 0 {
			return place(e.open[n-1], v)
		}
		return place(file, v)
	}
	e.cycle = func(link jsondoc.Value, files []string) {
		findings = append(findings, at(link).Errorf("%q contains itself: %s", link.Text(), strings.Join(files, " -> ")))
	}
	e.stray = func(path jsondoc.Value) {
		findings = append(findings, at(path).Warnf("the component has no node at %q, so this override does nothing", path.Text()))
	}
	for _, f := range c.listed {
		if _, linked := c.linkers.Load(f.Path); !linked || ctx.Err() != nil {
			continue
		}
		file = f.Path
		if err := c.expand(e, file); errors.Is(err, gamepak.ErrLimit) { // the others are findings already
			findings = append(findings, check.Place{File: file}.Errorf("%v", err))
		}
	}
	report.Add(findings...)
	return ctx.Err()
}

func (c *checker) expand(e *expander, name string) error {
	if c.kindOf(name) != sceneSuffix {
		e.reset()
		e.load(name)
		return e.err
	}
	v, err := c.project.readObject(name)
	if err == nil {
		_, err = e.scene(v)
	}
	return err
}
