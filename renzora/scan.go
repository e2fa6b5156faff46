package renzora

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/refs"
	"github.com/gamepak/gamepak/renzora/internal/glb"
	"github.com/gamepak/gamepak/renzora/internal/scene"
)

// document is a file as it is read for one build.
type document struct {
	name     string
	text     string // without a byte-order mark; of a GLB, its JSON chunk
	isScene  bool
	cuts     scene.Cuts
	refs     refs.List
	findings []check.Finding
}

func (d *document) at(line int) check.Place { return check.Place{File: d.name, Line: line} }

func (d *document) report(f check.Finding) { d.findings = append(d.findings, f) }

// scan returns the references in what ships of a file, and notes whether that differs from the file.
func (p *project) scan(name string) ([]refs.Ref, []check.Finding) {
	s := syntaxOf[refs.Ext(name)]
	if p.scenes.has(name) {
		s = sceneSyntax
	} else if s == opaque {
		return nil, nil
	}
	d := &document{name: name}
	err := p.readText(d, s)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // the finding names the file
	}
	if errors.Is(err, glb.ErrInvalid) || s == unknown && errors.Is(err, refs.ErrTooLarge) {
		return nil, []check.Finding{d.at(0).Warnf("%v; it ships as it is, without any file that it names", err)}
	} else if err != nil {
		return nil, []check.Finding{d.at(0).Errorf("cannot be read: %v", err)}
	}
	if s == unknown && strings.HasPrefix(d.text, scene.Header) {
		s = sceneSyntax
	}
	p.parse(d, s)
	if s != unknown && s != glbSyntax {
		if size := d.cuts.SizeAfter(d.text); len(d.cuts) > 0 || size != p.sizes[name] {
			p.stripped.Store(name, strippedFile{size, d.isScene})
		}
	}
	if s != unknown && s != jsonSyntax && s != tomlSyntax && s != glbSyntax {
		d.checkEncoding()
	}
	p.noteScenes(d.refs)
	return d.refs, slices.Concat(d.findings, p.diskOnlyUses(name, d.refs), p.folderUses(name, d.refs))
}

// strippedFile describes a text file that ships changed.
type strippedFile struct {
	size    int64
	isScene bool
}

// strippedText returns what ships of a text file.
func (p *project) strippedText(name string, isScene bool) (string, error) {
	text, err := refs.ReadText(p.fsys, name)
	switch {
	case isScene:
		text = scene.Parse(text, scene.Options{IsScene: true, Drop: p.drops}).Cuts.Remove(text)
	case name == projectFile:
		text = manifestCuts(text).Remove(text)
	}
	return text, err
}

// drops reports whether this build strips a type from its scenes.
func (p *project) drops(typePath string) bool {
	if p.Server {
		return unusedByServer(typePath)
	}
	return editorOnly(typePath)
}

func (p *project) readText(d *document, s syntax) (err error) {
	switch s {
	case glbSyntax:
		d.text, err = p.readGLBDocument(d.name)
	case unknown:
		d.text, err = readIfText(p.fsys, d.name)
	default:
		d.text, err = refs.ReadText(p.fsys, d.name)
	}
	return err
}

// parse finds a document's references and syntax errors.
func (p *project) parse(d *document, s syntax) {
	switch s {
	case sceneSyntax, ronSyntax:
		p.parseScene(d, s == sceneSyntax)
	case tomlSyntax:
		if d.name != projectFile {
			d.refs = refs.TOML(d.text)
		} else if p.manifest.isTOML {
			d.cuts = manifestCuts(d.text)
			d.refs = manifestRefs(d.cuts.Blank(d.text))
		}
	case jsonSyntax:
		d.refs = refs.JSON(d.text)
	case graphSyntax:
		d.refs = classifyAll(refs.JSON(d.text), materialKeys)
		if refs.Ext(d.name) != "meta" || strings.HasSuffix(d.name, ".wgsl.meta") { // it reads no other .meta
			d.checkJSON("the engine cannot parse this JSON; it allows no comments and no comma at a list's end")
		}
	case shaderSyntax:
		d.refs = classifyAll(withoutJSONPaths(refs.JSON(d.text)), nil) // the same comments and strings
	case gltfSyntax, glbSyntax:
		d.refs = refs.GLTF(d.text)
		d.checkJSON("the model's JSON cannot be parsed; export it again")
	case luaSyntax:
		d.refs = classifyScript(refs.Lua(d.text), d.text)
	case rhaiSyntax:
		d.refs = classifyScript(refs.Rhai(d.text), d.text)
	case markupSyntax:
		d.refs = classifyAll(refs.Markup(d.text), markupKeys)
	default:
		d.refs = refs.Quoted(d.text)
	}
}

func (d *document) checkJSON(message string) {
	if !jsontext.Value(d.text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
		d.report(d.at(0).Warnf("%s", message))
	}
}

// checkEncoding reports the first line that is not UTF-8. The engine takes such a file for missing.
func (d *document) checkEncoding() {
	if utf8.ValidString(d.text) {
		return
	}
	n := slices.IndexFunc(strings.Split(d.text, "\n"), func(line string) bool { return !utf8.ValidString(line) })
	f := d.at(n + 1).Warnf("this line is not UTF-8, so the engine cannot read the file; save it as UTF-8")
	if d.isScene {
		f.Severity = check.Error
	}
	d.report(f)
}

// parseScene reads a BSN or RON file. isScene says that the engine is known to load it as a scene.
func (p *project) parseScene(d *document, isScene bool) {
	isData := !isScene && refs.Ext(d.name) == "ron" // the game's own, whose paths may start anywhere
	result := scene.Parse(d.text, scene.Options{IsScene: isScene, Drop: p.drops, Visit: func(s scene.String) {
		if strings.Contains(s.Text, "::") { // a type's name
			return
		}
		kind := componentKind(s.Component, s.Field)
		if kind == "" && s.Component != "" && refs.Ext(s.Text) == "bsn" && p.looksLikePath(s.Text) {
			kind = kindScene
		} else if s.Component == "Name" && hasAssetExt(s.Text) {
			p.entityNames.Store(strings.Clone(s.Text), true)
		}
		r := refs.Ref{Text: s.Text, Key: s.Field, Line: s.Line}
		if s.Field == scene.RawField {
			r.Need = refs.Optional
		}
		if !isData || s.Component != "" {
			r = classify(r, kind)
		}
		d.refs.Add(r)
	}})
	d.isScene, d.cuts = result.IsScene, result.Cuts
	switch err := result.Err; {
	case err != nil && d.isScene:
		d.report(d.at(err.Line).Errorf("the scene cannot be parsed: %s", err.Message))
	case err != nil:
		d.report(d.at(err.Line).Warnf("not valid RON: %s", err.Message))
	case isScene && result.IsRON:
		d.report(d.at(0).Warnf("this is a RON scene, and the engine loads only BSN since r1-alpha6"))
	}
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
	if err != nil || bytes.IndexByte(head, 0) >= 0 {
		return "", err
	}
	return refs.ReadText(fsys, name)
}

const sniffSize = 4096
