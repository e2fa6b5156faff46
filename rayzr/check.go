package rayzr

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/refs"
	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// Options choose the files of a build. The zero value is the whole project.
type Options struct {
	check.Common

	// Preset names the export preset whose patterns and settings apply.
	Preset string
	// ReferencedOnly leaves out the files that project.json does not refer to, directly or through others.
	ReferencedOnly bool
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
	for err == nil && c.newKinds.Swap(false) { // a file may have been read before the link that says what it is
		report, err = c.scanAll(ctx)
	}
	if err != nil {
		return nil, err
	}
	shipped := report.Files
	if !c.ReferencedOnly {
		shipped = c.listed
	}
	pointers, err := refs.LFSPointers(ctx, c.project.fsys, shipped)
	if err != nil {
		return nil, err
	}
	report.Add(append(refs.OptionErrors(c.unmatched), pointers...)...)
	return report, c.checkLinks(ctx, report)
}

func (c *checker) scanAll(ctx context.Context) (*check.Report, error) {
	roots := []refs.Root{{Path: ProjectFile, Reason: "it is the project's configuration"}}
	for _, f := range c.listed {
		if foundByName(f.Path) {
			roots = append(roots, refs.Root{Path: f.Path, Reason: "the engine looks for it by name"})
		}
	}
	report, err := c.walk(ctx, roots, c.scan)
	if err != nil {
		return nil, err
	}
	c.namedPackages = packagesIn(report)
	if c.ReferencedOnly {
		return report, nil
	}
	return report, c.checkUnused(ctx, report)
}

// A scanFunc returns the references in a file, and the file's own faults.
type scanFunc = func(name string) ([]refs.Ref, []check.Finding)

func (c *checker) walk(ctx context.Context, roots []refs.Root, scan scanFunc) (*check.Report, error) {
	return refs.Walk(ctx, refs.Project{
		Files: c.listed, Roots: roots, Included: c.included, Scan: scan,
		Sidecars: sidecars, Lookup: lookUp, AssetLike: looksLikeAsset,
		LeftOut:  func(name string) bool { return c.excluded[name] || c.folder != nil && c.folder.Omits(name) != "" },
		Progress: c.Progress,
	})
}

func lookUp(from string, r refs.Ref) []string {
	if r.Key == "require" || r.Key == "pcall" {
		return append(r.Candidates(from), ModuleFiles(r.Text)...)
	}
	return r.Candidates(from)
}

// checkUnused adds the findings in the files that ship although nothing refers to them.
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
	maps.Copy(c.namedPackages, packagesIn(rest))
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

// checkLinks expands components and node types, to find cycles, overrides that match no node, and oversized scenes.
func (c *checker) checkLinks(ctx context.Context, report *check.Report) error {
	var findings []check.Finding
	e := newExpander(c.project, func(f check.Finding) { findings = append(findings, f) })
	for _, f := range c.listed {
		if _, linked := c.hasLinks.Load(f.Path); !linked || ctx.Err() != nil {
			continue
		}
		switch e.reset(f.Path); c.kindOf(f.Path) {
		case sceneSuffix:
			_, _ = e.scene(f.Path, e.read(f.Path)) // the error stays in e.err
		case nodeTypeSuffix:
			e.nodeType(f.Path, nil)
		default:
			e.component(f.Path)
		}
		if errors.Is(e.err, gamepak.ErrLimit) { // the scan has reported any other failure
			e.report(check.Place{File: f.Path}.Errorf("%v", e.err))
		}
	}
	report.Add(findings...)
	return ctx.Err()
}
