package rayzr

import (
	"path"
	"strings"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/refs"
	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// scan returns the references of any file, and its own faults.
func (c *checker) scan(name string) ([]refs.Ref, []check.Finding) {
	if c.isEngineFile(name) {
		s := &fileScan{checker: c, name: name, seen: map[jsondoc.Value]bool{}}
		s.file()
		return s.refs, s.findings
	}
	scanner := scanners[refs.Ext(name)]
	if scanner == nil {
		return nil, nil
	}
	text, err := refs.ReadText(c.project.fsys, name)
	if err != nil {
		return nil, []check.Finding{check.Place{File: name}.Errorf("%v", err)}
	}
	return scanner(text), nil
}

var scanners = map[string]func(string) []refs.Ref{
	"lua": scanLua, "json": loosely(refs.JSON), "ldtk": loosely(refs.JSON),
	"fnt": loosely(refs.Quoted), "atlas": loosely(scanLines), "csv": loosely(scanCells),
}

func scanLua(text string) []refs.Ref {
	found := refs.Lua(text)
	for i, r := range found {
		found[i].Base = refs.FromRoot
		for j, part := range r.Parts {
			if r.Key == "require" { // so that "foes." .. kind starts with a folder
				r.Parts[j] = strings.ReplaceAll(part, ".", "/")
			}
		}
	}
	return found
}

// loosely is for the files of other programs, which often name files of their own.
func loosely(scan func(string) []refs.Ref) func(string) []refs.Ref {
	return func(text string) []refs.Ref {
		found := scan(text)
		for i := range found {
			found[i].Need = refs.Optional
		}
		return found
	}
}

func scanLines(text string) []refs.Ref { return scanFields(text, "\r\n") }
func scanCells(text string) []refs.Ref { return scanFields(text, "\r\n,;\t") }

func scanFields(text, separators string) (found []refs.Ref) {
	n := 0
	for line := range strings.Lines(text) {
		n++
		for field := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
			if field = strings.Trim(field, `" `); looksLikeAsset(field) {
				found = append(found, refs.Ref{Text: field, Line: n})
			}
		}
	}
	return found
}

// kindOf returns the suffix, such as ".scene.json", of the kind of file that the
// engine reads name as, or "" if it is none of the engine's.
func (c *checker) kindOf(name string) string {
	if c.scenes[name] {
		return sceneSuffix
	}
	if stem, ok := strings.CutSuffix(strings.ToLower(name), ".json"); ok {
		kind := path.Ext(stem) + ".json"
		if _, other := fileKeysBySuffix[kind]; other || kind == sceneSuffix || kind == componentSuffix {
			return kind
		}
	}
	if kind, ok := c.linkedAs.Load(name); ok {
		return kind.(string)
	}
	return ""
}

func (c *checker) isEngineFile(name string) bool { return name == ConfigFile || c.kindOf(name) != "" }

// learnKind notes what a link makes of a file whose name does not tell.
func (c *checker) learnKind(name, kind string) {
	if kind != "" && c.files[name] && !c.isEngineFile(name) {
		c.linkedAs.Store(name, kind)
		c.newKinds.Store(true)
	}
}
