package renzora

import (
	"errors"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/refs"
	"github.com/gamepak/gamepak/renzora/internal/scene"
)

// projectFile is the file that makes a folder a Renzora project.
const projectFile = check.RenzoraProjectFile

// manifest is what the export needs of project.toml's values.
type manifest struct {
	network  map[string]any
	findings []check.Finding
	isTOML   bool
}

// tomlHints explain the TOML library's messages, which give only the first byte of a character.
var tomlHints = [][2]string{
	{"escape", "a backslash starts an escape, so write paths with /"},
	{"U+000D", "save the file with LF or CRLF line endings"},
	{"U+00C2", "the line may have a no-break space"},
	{"U+00E2", "the line may have curly quotes"},
}

func parseManifest(text string) manifest {
	at := check.Place{File: projectFile}
	var values map[string]any
	if err := toml.Unmarshal([]byte(text), &values); err != nil {
		if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
			at.Line, _ = decode.Position()
		}
		message := strings.TrimPrefix(err.Error(), "toml: ")
		for _, hint := range tomlHints {
			if strings.Contains(message, hint[0]) {
				message += "; " + hint[1]
			}
		}
		return manifest{findings: []check.Finding{at.Errorf("%s", message)}}
	}
	// The editor's keys do not ship, so their mistakes do not matter.
	m := manifest{isTOML: true, findings: checkManifest(manifestCuts(text).Blank(text), values)}
	if main := values["main_scene"]; main == nil || main == "" {
		const advice = `add main_scene = "scenes/main.bsn" above the first [table]`
		m.findings = append(m.findings, at.Errorf("no main scene; %s", advice))
	}
	m.network, _ = values["network"].(map[string]any)
	return m
}

// manifestRefs returns the strings of project.toml, with what its keys say about them.
func manifestRefs(text string) []refs.Ref {
	// A game's name is often its program's too, which may lie in the project.
	isName := func(r refs.Ref) bool { return r.Key == "name" || r.Key == "version" }
	return classifyAll(slices.DeleteFunc(refs.TOML(text), isName), manifestKeys)
}

var editorKeys = []string{"editor", "editor_last_scene", "editor_open_tabs"}

// manifestCuts finds the editor's keys and tables in a project.toml that is valid TOML.
func manifestCuts(text string) (c scene.Cuts) {
	var p unstable.Parser
	p.Reset([]byte(text))
	inTable, drop := false, false
	for p.NextExpression() {
		e := p.Expression()
		key := e.Key()
		key.Next()
		start, end := int(key.Node().Raw.Offset), int(e.Raw.Offset+e.Raw.Length)
		if inTable = inTable || e.Kind != unstable.KeyValue; !inTable || e.Kind != unstable.KeyValue {
			drop = slices.Contains(editorKeys, string(key.Node().Data))
		}
		if !drop {
			continue
		}
		// Cut the expression's whole lines, with any comment at their end.
		lines := scene.Span{Start: strings.LastIndexByte(text[:start], '\n') + 1, End: lineEnd(text, max(start, end))}
		if inTable && e.Kind == unstable.KeyValue { // and the comments inside a table
			c[len(c)-1].End = lines.End
		} else {
			c = append(c, lines)
		}
	}
	return c
}

// lineEnd returns the offset of the first line ending at or after from.
func lineEnd(text string, from int) int {
	if n := strings.IndexAny(text[from:], "\r\n"); n >= 0 {
		return from + n
	}
	return len(text)
}
