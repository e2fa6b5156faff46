package renzora

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/refs"
	"github.com/gamepak/gamepak/renzora/internal/glb"
)

// document is a file as it is read for one build.
type document struct {
	text     string // without a byte-order mark; of a GLB, its JSON chunk
	cuts     cuts
	refs     []refs.Ref
	findings []check.Finding
}

func (p *project) syntaxOf(name string) syntax {
	if p.scenes[name] {
		return ronSyntax
	}
	return syntaxOf[refs.Ext(name)]
}

// scan returns the references in what ships of a file, and notes whether that differs from the file.
func (p *project) scan(name string) ([]refs.Ref, []check.Finding) {
	s := p.syntaxOf(name)
	if s == opaque {
		return nil, nil
	}
	d, err := p.read(name, s)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // the finding names the file
	}
	if errors.Is(err, glb.ErrInvalid) || s == unknown && errors.Is(err, refs.ErrTooLarge) {
		return nil, []check.Finding{check.Place{File: name}.Warnf("%v; it ships as it is, without any file that it names", err)}
	}
	if err != nil {
		return nil, []check.Finding{check.Place{File: name}.Errorf("cannot be read: %v", err)}
	}
	if s != unknown && s != glbSyntax {
		if size := d.cuts.sizeAfter(d.text); len(d.cuts) > 0 || size != p.sizes[name] {
			p.stripped.Store(name, size)
		}
	}
	return d.refs, slices.Concat(d.findings, p.diskOnlyUses(name, d.refs), p.folderUses(name, d.refs))
}

// strippedText returns what ships of a text file.
func (p *project) strippedText(name string) (string, error) {
	text, err := refs.ReadText(p.fsys, name)
	switch {
	case name == ManifestName:
		text = manifestCuts(text).remove(text)
	case p.syntaxOf(name) == ronSyntax:
		text = p.parseScene(text).cuts.remove(text)
	}
	return text, err
}

func (p *project) parseScene(text string) parsed {
	if p.Server {
		return parseScene(text, uselessToServer)
	}
	return parseScene(text, editorOnly)
}

func (p *project) read(name string, s syntax) (d document, err error) {
	switch s {
	case glbSyntax:
		d.text, err = p.readGLBDocument(name)
	case unknown:
		d.text, err = readIfText(p.fsys, name)
	default:
		d.text, err = refs.ReadText(p.fsys, name)
	}
	if err != nil {
		return document{}, err
	}
	switch s {
	case ronSyntax:
		p.readScene(name, &d)
	case tomlSyntax:
		p.readTOML(name, &d)
	case jsonSyntax:
		d.refs = refs.JSON(d.text)
	case shaderSyntax:
		d.refs = withoutJSONPaths(refs.JSON(d.text)) // the same comments and strings
	case gltfSyntax, glbSyntax:
		d.refs = refs.GLTF(d.text)
		if !jsontext.Value(d.text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
			d.findings = append(d.findings, check.Place{File: name}.Warnf("the model's JSON cannot be parsed; export it again"))
		}
	case luaSyntax:
		d.refs = markLoadedPaths(refs.Lua(d.text))
	case rhaiSyntax:
		d.refs = markLoadedPaths(refs.Rhai(d.text))
	case markupSyntax:
		d.refs = refs.Markup(d.text)
	default:
		d.refs = refs.Quoted(d.text)
	}
	return d, nil
}

func (p *project) readTOML(name string, d *document) {
	switch {
	case name != ManifestName:
		d.refs = refs.TOML(d.text)
	case p.manifest.sound:
		d.cuts = manifestCuts(d.text)
		d.refs = manifestRefs(d.cuts.blank(d.text))
	}
}

func (p *project) readScene(name string, d *document) {
	scene := p.parseScene(d.text)
	scene.isScene = scene.isScene || p.scenes[name] || refs.Ext(name) == "bsn"
	d.cuts = scene.cuts
	d.refs = refs.RON(d.cuts.blank(d.text))
	if f := scene.fault; f != nil && scene.isScene {
		d.findings = append(d.findings, check.Place{File: name, Line: f.line}.Errorf("the scene cannot be parsed: %s", f.message))
	} else if f != nil {
		d.findings = append(d.findings, check.Place{File: name, Line: f.line}.Warnf("not valid RON: %s", f.message))
	}
	for i := range d.refs {
		switch r := &d.refs[i]; {
		case r.Key == "Name" || strings.HasSuffix(r.Key, "::Name"): // entities are often named after their files
			r.Need = refs.Optional
		case scene.isScene && (refs.Ext(r.Text) == "bsn" && assetLike(r.Text) || r.Key == "source" && isSceneName(r.Text)):
			r.Need, r.What = refs.Required, "scene"
		}
	}
	for _, raw := range scene.raw {
		for _, text := range rawStrings(raw.Text) {
			d.refs = append(d.refs, refs.Ref{Text: text, Key: rawKey, Line: raw.Line, Need: refs.Optional})
		}
	}
}

// loaders are the engine's script functions whose first argument is a path.
var loaders = []string{"load_scene", "play_music", "play_sound", "play_sound_looping"}

// markLoadedPaths marks the strings that a script is known to use as paths.
func markLoadedPaths(found []refs.Ref) []refs.Ref {
	for i, r := range found {
		switch {
		case r.Parts != nil && slices.Contains(loaders, r.Key):
			found[i].Need = refs.Expected
		case r.Key == "load_scene" && isSceneName(r.Text):
			found[i].Need, found[i].What = refs.Required, "scene"
		}
	}
	return found
}

func withoutJSONPaths(found []refs.Ref) []refs.Ref {
	for i := range found {
		found[i].JSONPath = ""
	}
	return found
}

func (p *project) readGLBDocument(name string) (string, error) {
	f, err := p.fsys.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	doc, err := glb.ReadJSON(f, p.sizes[name])
	return string(doc), err
}

// readIfText returns the text of a file of an unknown kind, or nothing if it starts as binary data does.
func readIfText(fsys fs.FS, name string) (string, error) {
	f, err := fsys.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	head, err := io.ReadAll(io.LimitReader(f, sniffSize))
	switch {
	case err != nil || bytes.IndexByte(head, 0) >= 0:
		return "", err
	case len(head) < sniffSize:
		return string(head), nil
	}
	return refs.ReadText(fsys, name)
}

const sniffSize = 4096
