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
	"lua": scanLua, "json": optional(refs.JSON), "ldtk": optional(refs.JSON),
	"fnt": optional(refs.Quoted), "atlas": optional(scanLines), "csv": optional(scanCells),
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

// optional makes a scanner's references optional. The files of other programs often name files outside the project.
func optional(scan func(string) []refs.Ref) func(string) []refs.Ref {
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
	isSeparator := func(r rune) bool { return strings.ContainsRune(separators, r) }
	n := 0
	for line := range strings.Lines(text) {
		n++
		for field := range strings.FieldsFuncSeq(line, isSeparator) {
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

func (c *checker) isEngineFile(name string) bool { return name == ProjectFile || c.kindOf(name) != "" }

// learnKind records that a file is a component or node type because a key links to it as one.
func (c *checker) learnKind(name, kind string) {
	if kind != "" && c.files[name] && !c.isEngineFile(name) {
		c.linkedAs.Store(name, kind)
		c.newKinds.Store(true)
	}
}
