package rayzr

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/refs"
	"github.com/gamepak/gamepak/rayzr/internal/jsonbind"
	"github.com/gamepak/gamepak/rayzr/internal/jsondoc"
)

// A fileScan gathers the references and faults of one of the engine's JSON files.
type fileScan struct {
	*checker
	name     string
	refs     []refs.Ref
	findings []check.Finding
	seen     map[jsondoc.Value]bool // the strings that have been recorded or ruled out
	linked   bool                   // a node has a component or node type
}

func place(file string, v jsondoc.Value) check.Place {
	return check.Place{File: file, Line: v.Line(), JSONPath: v.Path()}
}

func (s *fileScan) warn(at jsondoc.Value, format string, args ...any) {
	s.findings = append(s.findings, place(s.name, at).Warnf(format, args...))
}

func (s *fileScan) fail(at jsondoc.Value, format string, args ...any) {
	s.findings = append(s.findings, place(s.name, at).Errorf(format, args...))
}

// unreadable is the finding for a file that does not load.
func unreadable(name string, err error) check.Finding {
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		return check.Place{File: name, Line: syntax.Line, JSONPath: syntax.Path}.Errorf("%v", syntax.Err)
	}
	return check.Place{File: name}.Errorf("%v", err)
}

func (s *fileScan) file() {
	var v jsondoc.Value
	data, err := s.project.read(s.name, jsondoc.MaxSize)
	if err == nil {
		v, err = parseObject(data)
	}
	if err != nil {
		s.findings = append(s.findings, unreadable(s.name, err))
		return
	}
	switch {
	case utf8.Valid(data):
	case s.folder != nil && utf8.ValidString(v.Raw()): // the parser has decoded it from UTF-16
		s.utf16Files.Store(s.name, nil)
	default:
		s.warn(jsondoc.Value{}, "the file is not UTF-8, which the engine expects; save it as that")
	}
	if isNewer(v) {
		s.warn(v.Get("format"), "the format is later than %d, so some keys may be misjudged", currentFormat)
	}
	switch kind := s.kindOf(s.name); {
	case s.name == ProjectFile:
		s.config(v)
	case kind == sceneSuffix:
		s.scene(v)
	case kind == componentSuffix:
		s.node(unwrap(v), false, true)
	case kind == nodeTypeSuffix:
		s.linked = true
		nodeTypeLayout().Check(v, s.problem)
		s.fileKeys(v, fileKeysBySuffix[kind], anyType)
		if defaults := v.Get("defaults"); isObject(defaults) {
			s.changes(defaults, anyType, false)
		}
	default:
		if kind == importSuffix && (v.Get("atlas").Bool() || v.Get("compress").Text() == "qoi") {
			s.unconverted.Store(s.name, nil)
		}
		s.fileKeys(v, fileKeysBySuffix[kind], anyType)
	}
	for text := range v.Strings() {
		s.mention(text, refs.Optional)
	}
	if s.linked {
		s.hasLinks.Store(s.name, nil)
	}
}

func (s *fileScan) problem(p jsonbind.Problem) {
	if p.Kind == jsonbind.WrongType {
		s.fail(p.At, "%s", p.Message)
	} else {
		s.warn(p.At, "%s", p.Message)
	}
}

func (s *fileScan) config(v jsondoc.Value) {
	configLayout().Check(v, s.problem)
	s.initialScene(v.Get("initial_scene"))
	// The engine goes on without a listed scene, which is how a preset makes a demo.
	each(v, "scenes/*", func(scene jsondoc.Value) { s.refer(scene, scene.Text(), "scene", refs.Expected) })
	for _, pattern := range []string{"icon", "export/presets/*/icon"} {
		each(v, pattern, func(icon jsondoc.Value) {
			ifLeftOut := refs.Optional // another build's icon
			if cleanPath(icon.Text()) == cleanPath(cmp.Or(s.preset.Icon, s.project.Config.Icon)) {
				ifLeftOut = refs.Required
			}
			s.refer(icon, icon.Text(), "icon", ifLeftOut)
		})
	}
	for preset := range v.Get("export", "presets").Elements() {
		width, _ := preset.Get("window_width").Float()
		height, _ := preset.Get("window_height").Float()
		if (width > 0) != (height > 0) {
			s.warn(preset, "a preset changes the window's size only if it has both window_width and window_height")
		}
		if isObject(preset) && !preset.Get("target").Exists() {
			s.warn(preset, "the preset has no target, so the editor drops it")
		}
	}
	s.fileKeys(v, configFileKeys, anyType)
	for texture := range v.Get("texture_import").Members() {
		s.mention(texture, refs.Guess)
	}
}

func (s *fileScan) initialScene(at jsondoc.Value) {
	wanted := s.project.Config.InitialScene
	file, known, unreadable := s.project.sceneFile(wanted)
	switch {
	case s.files[file] || strings.ContainsAny(file, "./"):
		s.refer(at, file, "initial scene", refs.Required)
	case unreadable != nil: // the name may be in that scene, whose fault is reported
	case at.Text() == "":
		s.warn(at, "there is no initial_scene and no scene named %q, so the game starts empty", wanted)
	default:
		s.fail(at, "no scene is named %q%s", wanted, suggestScene(wanted, known))
	}
}

func (s *fileScan) scene(v jsondoc.Value) {
	sceneLayout().Check(v, s.problem)
	root := v.Get("root")
	if !isObject(root) {
		return
	}
	s.nodeKeys(root, typeOf(root))
	n := loadKeys(root, PlainNode)
	if n.Type != PlainNode || n.Transform != identity || n.Script != nil || n.Texture != "" || n.isLinked() {
		s.warn(root, "the engine loads only the children of the root, "+
			"not its own type, transform, texture or script; move them to a child")
	}
	s.nodes(root.Get("children"), false)
}

func (s *fileScan) nodes(list jsondoc.Value, nested bool) {
	for v := range list.Elements() {
		if isObject(v) {
			s.node(v, nested, nested)
		}
	}
}

// node scans v. The flags say whether it, and its children, are children in a component's file.
func (s *fileScan) node(v jsondoc.Value, nested, childrenNested bool) {
	t := typeOf(v)
	if _, known := t.info(); !known {
		s.warn(v.Get("type"), "unknown node type %q, which loads as a plain Node%s", t, suggestType(string(t)))
	}
	switch script := v.Get("script"); {
	case v.Get("component").Text() != "":
		s.instance(v, nested)
		return
	case v.Get("node_type").Text() != "":
		t, s.linked = anyType, true
	case isObject(script) && !script.Get("path").Exists():
		s.warn(script, "the script has no path, so none runs")
	}
	s.changes(v, t, childrenNested)
}

// instance scans a node that links to a component.
func (s *fileScan) instance(v jsondoc.Value, nested bool) {
	s.linked = true
	for key, value := range v.Members() {
		name := key.Text()
		isLink := name == "type" || name == "component" || name == "overrides" || name == "format"
		if isLink || appliesToInstance(name, nested) || value.Kind() == jsondoc.Null || value.Raw() == "[]" {
			continue
		}
		switch {
		case name == "children":
			s.warn(key, `the engine ignores the children of a component's instance; put them in overrides.$added["."]`)
		case anyLayout().Knows(name): // nodeKeys reports a misspelled key
			s.warn(key, `the engine ignores %q on a component's instance; put it in overrides["."]`, name)
		}
		for text := range value.Strings() {
			s.seen[text] = true
		}
	}
	s.nodeKeys(v, anyType)
	s.fileKeys(v, nodeFileKeys, anyType)
	if overrides := v.Get("overrides"); isObject(overrides) {
		s.overrides(overrides)
	}
}

// overrideKeys are the keys of an instance's overrides.
type overrideKeys struct {
	Added   map[string]any `key:"$added"`
	Order   map[string]any `key:"$order"`
	Removed []string       `key:"$removed"`
	Changes map[string]any `key:"*" open:""`
}

var overrideLayout = jsonbind.Lazy[overrideKeys]("")

func (s *fileScan) overrides(v jsondoc.Value) {
	overrideLayout().Check(v, s.problem)
	for _, added := range v.Get("$added").Members() {
		if added.Kind() != jsondoc.Array {
			s.fail(added, "expected an array of nodes")
		}
		s.nodes(added, false)
	}
	for path, changes := range v.Members() {
		if !strings.HasPrefix(path.Text(), "$") && changes.Kind() != jsondoc.Null {
			s.changes(changes, anyType, false)
		}
	}
}

// changes scans the keys of a node or of an override.
func (s *fileScan) changes(v jsondoc.Value, t Type, childrenNested bool) {
	s.nodeKeys(v, t)
	if target := v.Get("camera", "target_position"); target.Exists() && (t == CameraNode || t == anyType) {
		s.warn(target, "the engine ignores camera.target_position on a node; set properties.targetPosition")
	}
	if t == ScreenLayerNode {
		if anchor := v.Get("properties", "anchor"); anchor.Exists() && anchorIndex(anchor.Text()) < 0 {
			choices := strings.Join(screenAnchors, ", ")
			s.warn(anchor, "%s is none of %s, so it is read as TopLeft", anchor.Raw(), choices)
		}
	}
	if v.Get("texture_path").Text() != "" { // the engine then ignores "texture", whose file need not exist
		each(v, "texture/**", func(beaten jsondoc.Value) { s.mention(beaten, refs.Optional) })
	}
	s.fileKeys(v, nodeFileKeys, t)
	s.nodes(v.Get("children"), childrenNested)
}

func (s *fileScan) nodeKeys(v jsondoc.Value, t Type) {
	t.layout().Check(v, func(p jsonbind.Problem) {
		switch {
		case p.Kind == jsonbind.Unknown && !slices.Contains(commonTypes, t):
		case t == anyType && p.At.Kind() == jsondoc.String && p.At == v.Get("properties", "direction"):
			// A ray's direction is a vector, but that of a UI container is a word.
		case t == anyType && strings.Contains(p.At.Path(), "properties"): // the node's type may not have this property
			s.warn(p.At, "%s", p.Message)
		default:
			s.problem(p)
		}
	})
}

func (s *fileScan) fileKeys(v jsondoc.Value, keys []fileKey, t Type) {
	var present []string
	for key := range v.Members() {
		present = append(present, key.Text())
	}
	for _, key := range keys {
		first, _, _ := strings.Cut(key.pattern, "/")
		if first != "**" && !slices.Contains(present, first) {
			continue
		}
		each(v, key.pattern, func(text jsondoc.Value) {
			if key.guess || key.types != nil && !slices.Contains(key.types, t) {
				s.mention(text, refs.Guess)
			} else if !s.seen[text] && text.Text() != key.unless {
				s.learnKind(cleanPath(text.Text()), key.kind)
				s.refer(text, text.Text(), key.what, refs.Required)
			}
		})
	}
}

// mention records a string that may name a file.
func (s *fileScan) mention(v jsondoc.Value, need refs.Need) {
	if text := v.Text(); (strings.Contains(text, ".") || s.files[text]) && !s.seen[v] && !namesNoFile(text) {
		s.seen[v] = true
		s.addRef(v, text, "", need)
	}
}

func (s *fileScan) addRef(at jsondoc.Value, text, what string, need refs.Need) {
	s.refs = append(s.refs, refs.Ref{
		Text: text, What: what, Line: at.Line(), JSONPath: at.Path(), Need: need, Base: refs.FromRoot,
	})
}

// refer records a string that must name a file. ifLeftOut says how bad it is
// when the file is there but the export leaves it out.
func (s *fileScan) refer(at jsondoc.Value, text, what string, ifLeftOut refs.Need) {
	if s.seen[at] = true; namesNoFile(text) {
		return
	}
	name, need := cleanPath(text), refs.Optional
	switch reason, near := s.leftOut(name), s.foundOnlyOnDisk(text); {
	case reason != "" && ifLeftOut == refs.Required:
		s.fail(at, "%s %q is left out %s", what, text, reason)
	case reason != "" && ifLeftOut == refs.Expected:
		s.warn(at, "%s %q is left out %s", what, text, reason)
	case reason != "":
	case near != "":
		s.fail(at, "%s %q is found only in a folder, never in a package; write %q", what, text, near)
	default:
		need = refs.Required
	}
	s.addRef(at, text, what, need)
}

// foundOnlyOnDisk returns the file that a path finds when the engine reads a folder, if it finds none in a package.
func (c *checker) foundOnlyOnDisk(text string) string {
	if c.files[strings.TrimLeft(strings.ReplaceAll(text, `\`, "/"), "./")] {
		return ""
	}
	name := cleanPath(text)
	for _, near := range []string{
		name, strings.TrimPrefix(name, "assets/"), "assets/" + name, "assets/scripts/" + name, "scripts/" + name,
	} {
		if c.files[near] {
			return near
		}
	}
	return ""
}
