package renzora

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/internal/parallel"
	"github.com/gamepak/gamepak/internal/refs"
	"github.com/gamepak/gamepak/renzora/internal/glb"
	"github.com/gamepak/gamepak/renzora/internal/mesh"
)

// maxLODs is the number of levels of detail that the engine looks for beside a model.
const maxLODs = mesh.MaxLevels

var lodSuffix = regexp.MustCompile(`(?i)_lod[1-9]\.glb$`)

func isLOD(name string) bool { return lodSuffix.MatchString(name) }

// model is the work on one glTF or GLB file.
type model struct {
	name     string
	uris     *uriRewriter // nil if the engine can follow its URIs as they are
	files    []mesh.File  // what ships: the model, then any LODs and their textures
	notes    []string
	findings []check.Finding
}

// addModels replaces each model that does not ship as it is on disk. Only a
// few are in memory at once: the writer keeps the results in a temporary file.
func (e *exporter) addModels(ctx context.Context, report *check.Report) error {
	rewriters := e.findURIRewriters(report)
	hasPasses := e.options.OptimizeMeshes || e.options.LODs > 0
	var models []*model
	for _, f := range report.Files {
		if d := rewriters[f.Path]; d != nil || hasPasses && refs.Ext(f.Path) == "glb" {
			models = append(models, &model{name: f.Path, uris: d})
		}
	}
	advance := pack.Counter(e.Progress, pack.StageModels, int64(len(models)))
	return parallel.OrderedPool[*model]{}.Run(ctx, slices.Values(models), e.build, func(m *model) error {
		advance(1)
		return e.addModel(m)
	})
}

func (e *exporter) addModel(m *model) error {
	e.notes, e.findings = append(e.notes, m.notes...), append(e.findings, m.findings...)
	files := m.files
	m.files = nil
	for _, f := range files {
		if err := e.writer.AddReader(f.Name, bytes.NewReader(f.Data)); err != nil {
			return err
		}
	}
	if m.uris != nil {
		for alias, original := range m.uris.aliases {
			if err := e.addFile(alias, original); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *exporter) build(ctx context.Context, m *model) error {
	data, err := e.readModel(m)
	if err != nil {
		return fmt.Errorf("%s: %w", m.name, err)
	}
	m.files = []mesh.File{{Name: m.name, Data: data}}
	if refs.Ext(m.name) != "glb" {
		return nil
	}
	if e.options.OptimizeMeshes {
		optimized, notes, err := mesh.Optimize(ctx, data)
		if m.note(notes); err != nil {
			return m.passThrough(err)
		}
		m.files[0].Data = optimized
	}
	if e.options.LODs > 0 && !isLOD(m.name) {
		lods, notes, err := mesh.LODs(ctx, m.name, m.files[0].Data, e.options.LODs)
		if m.note(notes); err != nil {
			return m.passThrough(err)
		}
		m.files = append(m.files, e.withoutHandmadeLevels(lods)...)
	}
	return nil
}

// withoutHandmadeLevels drops each generated level that the project has its own
// file for, and the shared textures too if no level is left to use them.
func (e *exporter) withoutHandmadeLevels(lods []mesh.File) []mesh.File {
	lods = slices.DeleteFunc(lods, func(f mesh.File) bool { return f.Level > 0 && e.has(f.Name) })
	if !slices.ContainsFunc(lods, func(f mesh.File) bool { return f.Level > 0 }) {
		return nil
	}
	return lods
}

// readModel returns a model with URIs that the engine can follow in a pack.
func (e *exporter) readModel(m *model) ([]byte, error) {
	if refs.Ext(m.name) != "glb" {
		text, err := refs.ReadText(e.fsys, m.name)
		return []byte(refs.ReplaceURIs(text, m.uris.uri)), err
	}
	data, err := fs.ReadFile(e.fsys, m.name)
	if err != nil || m.uris == nil {
		return data, err
	}
	file, err := glb.Split(data)
	if err != nil {
		return nil, err
	}
	file.JSON = []byte(refs.ReplaceURIs(string(file.JSON), m.uris.uri))
	return file.Join()
}

func (m *model) note(notes []mesh.Note) {
	for _, n := range notes {
		if n.Malformed {
			m.findings = append(m.findings, check.Place{File: m.name}.Warnf("%s", n))
		} else {
			m.notes = append(m.notes, m.name+": "+n.String())
		}
	}
	slices.Sort(m.notes)
	m.notes = slices.Compact(m.notes)
}

// passThrough turns an error about the model's content into a warning, and returns any other error.
func (m *model) passThrough(err error) error {
	if !errors.Is(err, glb.ErrInvalid) {
		return fmt.Errorf("%s: %w", m.name, err)
	}
	m.findings = append(m.findings, check.Place{File: m.name}.Warnf("left as it is: %v", err))
	return nil
}
