package renzora

import (
	"errors"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/refs"
)

// ManifestName is the file that makes a folder a Renzora project.
const ManifestName = "project.toml"

// manifest is what the export needs of project.toml's values.
type manifest struct {
	scenes   []string // the main scene first, as written
	findings []check.Finding
	sound    bool // it is TOML
}

func parseManifest(text string, server bool) manifest {
	at := check.Place{File: ManifestName}
	var table map[string]any
	if err := toml.Unmarshal([]byte(text), &table); err != nil {
		if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
			at.Line, _ = decode.Position()
		}
		message := strings.TrimPrefix(err.Error(), "toml: ")
		if strings.Contains(message, "escape") {
			message += "; a backslash starts an escape, so write paths with /"
		}
		return manifest{findings: []check.Finding{at.Errorf("%s", message)}}
	}
	m := manifest{sound: true}
	if main, _ := table["main_scene"].(string); main != "" {
		m.scenes = append(m.scenes, main)
	} else {
		m.findings = append(m.findings, at.Errorf(`no main scene; add main_scene = "scenes/main.bsn" above the first [table]`))
	}
	autoload, _ := table["autoload"].([]any)
	for _, v := range autoload {
		if scene, ok := v.(string); ok {
			m.scenes = append(m.scenes, scene)
		}
	}
	require := func(table map[string]any, prefix string, keys ...string) {
		for _, key := range keys {
			if table[key] == nil {
				m.findings = append(m.findings, at.Warnf("the engine requires %s%s; add it", prefix, key))
			}
		}
	}
	require(table, "", "name", "version")
	if window, ok := table["window"].(map[string]any); ok {
		require(window, "window.", "width", "height")
	}
	if server && table["network"] != nil {
		m.findings = append(m.findings, at.Warnf("a server reads [network] from disk only; "+
			"put this file in its working folder, or give the launcher --port, --addr, --tick-rate and --max-clients"))
	}
	return m
}

// manifestRefs returns the strings of project.toml, with what its keys say about them.
func manifestRefs(text string) []refs.Ref {
	// A game's name is often its program's too, which may lie in the project.
	found := slices.DeleteFunc(refs.TOML(text), func(r refs.Ref) bool { return r.Key == "name" || r.Key == "version" })
	for i := range found {
		switch r := &found[i]; r.Key {
		case "main_scene", "autoload":
			r.Need, r.What = refs.Required, "scene"
		case "icon":
			r.Need, r.What = refs.Required, "icon"
		}
	}
	return found
}

var editorKeys = []string{"editor", "editor_last_scene", "editor_open_tabs"}

// manifestCuts finds the editor's keys and tables in a sound project.toml.
func manifestCuts(text string) (c cuts) {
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
		// An expression has its lines to itself, but for a comment, which goes with it.
		lines := span{strings.LastIndexByte(text[:start], '\n') + 1, lineEnd(text, max(start, end))}
		if inTable && e.Kind == unstable.KeyValue { // so do the comments inside a table
			c[len(c)-1].end = lines.end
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
