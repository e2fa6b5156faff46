// Package renzora checks and exports projects of the Renzora engine, without its editor.
//
// Begin with [Export], which follows references from project.toml, strips what
// only the editor needs and writes an rpak. [Check] does the same but writes
// nothing. Neither changes the project.
package renzora

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/refs"
	"github.com/gamepak/gamepak/renzora/internal/mesh"
)

// Options choose the files of a build. The zero value is the client's build.
type Options struct {
	// Even with Hidden set here, only Include brings in a hidden file.
	check.Common

	// Server makes a dedicated server's build, without visual components.
	Server bool
	// Extensions, if set, are the only kinds of file that references bring in.
	// A server's default is scenes, scripts, blueprints, animations and data.
	Extensions []string
}

// Check reports what an export of the project in dir would ship, and what is
// wrong with it. Problems in the project are findings; an error means that it
// could not be checked at all.
func Check(ctx context.Context, dir string, o Options) (*check.Report, error) {
	p, err := openProject(ctx, dir, o, nil)
	if err != nil {
		return nil, err
	}
	return p.check(ctx)
}

// project is a project's folder, as one build sees it.
type project struct {
	Options
	fsys     *gamepak.Folder
	files    []check.File
	sizes    map[string]int64
	manifest manifest
	fonts    map[string]string // from a font's bare name to its path
	inclusions

	// Scanning fills these.
	scenes      sceneSet
	stripped    sync.Map // from a file's name to its strippedFile
	entityNames sync.Map // those that end like a file's name
}

// openProject lists dir and reads its manifest. Include never matches the files in outputs.
func openProject(ctx context.Context, dir string, o Options, outputs []string) (*project, error) {
	folder, err := gamepak.ScanFolder(ctx, dir, gamepak.FolderOptions{
		Exclude: o.Exclude, Hidden: o.Hidden, FollowSymlinks: o.FollowSymlinks,
	})
	if err != nil {
		return nil, err
	}
	text, err := refs.ReadText(folder, projectFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a Renzora project, or its manifest is excluded: %w", dir, err)
	} else if err != nil {
		return nil, err
	}
	p := &project{
		Options: o, fsys: folder, manifest: parseManifest(text),
		sizes: map[string]int64{}, fonts: map[string]string{},
	}
	p.Extensions = o.extensions()
	for _, r := range manifestRefs(text) {
		if r.What == kindScene {
			p.scenes.names.Store(fromRoot(r.Text), true)
		}
	}
	for name, size := range folder.Files() {
		p.files = append(p.files, check.File{Path: name, Size: size})
		p.sizes[name] = size
		if dir, file := path.Split(name); dir == "fonts/" && isFontName(file) {
			p.fonts[strings.TrimSuffix(file, path.Ext(file))] = name
		}
	}
	p.unmatched = p.unmatchedExtensions()
	return p, p.findIncluded(outputs)
}

func (o Options) extensions() (extensions []string) {
	if len(o.Extensions) == 0 && o.Server {
		return serverExtensions
	}
	for _, ext := range o.Extensions {
		extensions = append(extensions, strings.ToLower(strings.TrimLeft(strings.TrimSpace(ext), "*.")))
	}
	return extensions
}

// roots are the files that the engine reads by their fixed names.
var roots = []refs.Root{
	{Path: projectFile, Reason: "it is the project's manifest"},
	{Path: "project.ron", Reason: "it is the project's manifest"},
	{Path: "input_map.ron", Reason: "the engine reads it at start"},
}

func (p *project) check(ctx context.Context) (*check.Report, error) {
	report, err := p.walk(ctx)
	for err == nil && p.scenes.grew.Swap(false) {
		p.stripped.Clear()
		report, err = p.walk(ctx)
	}
	if err != nil {
		return nil, err
	}
	pointers, err := refs.LFSPointers(ctx, p.fsys, report.Files)
	if err != nil {
		return nil, err
	}
	report.Add(slices.Concat(p.manifest.findings, refs.OptionErrors(p.unmatched), pointers,
		diskOnlyFolders(p.files), uncleanPaths(report.References))...)
	return report, nil
}

func (p *project) walk(ctx context.Context) (*check.Report, error) {
	return refs.Walk(ctx, refs.Project{
		Files: p.files, Roots: roots, Included: p.included, Scan: p.scan, Sidecars: sidecars,
		AssetLike: p.looksLikePath, Keep: p.keep, Progress: p.Progress,
		IsName:  func(text string) bool { _, ok := p.entityNames.Load(text); return ok },
		LeftOut: func(name string) bool { return p.fsys.Omits(name) != "" },
	})
}

// keep reports whether this build wants a file. Scenes and included files pass any list of extensions.
func (p *project) keep(name string) bool {
	if strings.HasSuffix(name, ".camera.ron") { // the editor's view of a scene
		return false
	}
	return p.Extensions == nil || slices.Contains(p.Extensions, refs.Ext(name)) ||
		name == projectFile || p.scenes.has(fromRoot(name)) || p.isIncluded(name)
}

func (p *project) has(name string) bool {
	_, ok := p.sizes[name]
	return ok
}

// fromRoot returns the file that a path written from the project's root means.
func fromRoot(text string) string { return path.Clean(strings.ReplaceAll(text, `\`, "/")) }

// sidecars returns the files that the engine tries when it loads name.
func sidecars(name string) (names []string) {
	switch refs.Ext(name) {
	case "wgsl":
		names = append(names, name+".meta")
	case "glb":
		for level := 1; level <= maxLODs && !isLOD(name); level++ {
			names = append(names, mesh.LODName(name, level))
		}
	}
	return names
}
