package refs

import (
	"net/url"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/refs/json5"
	"github.com/gamepak/gamepak/internal/refs/lex"
)

// Quoted returns the double-quoted strings of a text whose syntax is unknown.
// Quotes pair up within a line, so a stray one hides nothing after its line.
func Quoted(text string) []Ref {
	var found List
	n := 0
	for line := range strings.Lines(text) {
		n++
		pieces := strings.Split(line, `"`)
		for i := 1; i < len(pieces)-1; i += 2 {
			found.Add(Ref{Text: pieces[i], Line: n})
		}
	}
	return found
}

// JSON returns the strings of a JSON text, and those keys that have a dot or a
// slash. Comments, single quotes and trailing commas are allowed.
func JSON(text string) []Ref {
	var found List
	jsonStrings(text, func(r Ref, _ lex.Token, _ jsonPath) { found.Add(r) })
	return found
}

// GLTF returns the strings of a glTF document. The URIs of its images and
// buffers are required; names, which often copy a source file's, are optional.
func GLTF(text string) []Ref {
	var found List
	jsonStrings(text, func(r Ref, _ lex.Token, at jsonPath) {
		switch {
		case at.isURI():
			r = uriRef(r, at)
		case !at.inExtras():
			r.Need = Optional
		}
		found.Add(r)
	})
	return found
}

// ReplaceURIs returns a glTF document in which each image and buffer points to
// the path that replace gives for its present one. All other bytes stay.
func ReplaceURIs(text string, replace func(path string) string) string {
	var b strings.Builder
	done := 0
	jsonStrings(text, func(r Ref, t lex.Token, at jsonPath) {
		if !at.isURI() {
			return
		}
		old := uriRef(r, at).Text
		if old == "" {
			return
		}
		if path := replace(old); path != old {
			b.WriteString(text[done:t.Start])
			b.WriteString(`"` + (&url.URL{Path: path}).EscapedPath() + `"`)
			done = t.End()
		}
	})
	return b.String() + text[done:]
}

// uriRef decodes a glTF URI. Embedded data leaves the text empty.
func uriRef(r Ref, at jsonPath) Ref {
	r.Need, r.Base, r.JSONPath = Required, FromReferrer, at.String()
	r.What = strings.TrimSuffix(at[0].key, "s")
	if strings.HasPrefix(r.Text, "data:") {
		r.Text = ""
	} else if decoded, err := url.PathUnescape(r.Text); err == nil {
		r.Text = decoded
	}
	return r
}

// jsonStrings calls visit for each string. For a key, the path ends in an empty one.
func jsonStrings(text string, visit func(Ref, lex.Token, jsonPath)) {
	var at jsonPath
	var last string // the latest string or word, which a colon turns into a key
	tooDeep := 0
	l := lex.New(text, lex.JSON)
	for t := l.Next(); t.Kind != lex.EOF; t = l.Next() {
		switch c := t.Text[0]; {
		case t.Kind == lex.Word:
			last = t.Text
		case t.Kind == lex.String:
			last = l.Value(t)
			if !at.awaitsKey() || strings.ContainsAny(last, `./\`) {
				visit(at.ref(last, t.Line), t, at)
			}
		case (c == '{' || c == '[') && len(at) == maxJSONPath:
			tooDeep++
		case c == '{' || c == '[':
			at = append(at, jsonStep{array: c == '['})
		case (c == '}' || c == ']') && tooDeep > 0:
			tooDeep--
		case len(at) == 0 || tooDeep > 0:
		case c == '}' || c == ']':
			at = at[:len(at)-1]
		case c == ':':
			at[len(at)-1].key = last[:min(len(last), maxJSONKey)]
			at[len(at)-1].inValue = true
		case c == ',':
			step := &at[len(at)-1]
			*step = jsonStep{array: step.array, index: step.index + 1}
		}
	}
}

// A JSON path is cut short at these, so that its cost for each string is bounded.
const (
	maxJSONPath = 32
	maxJSONKey  = 64
)

type jsonStep struct {
	key     string
	index   int
	array   bool
	inValue bool // the colon after the key has been read
}

type jsonPath []jsonStep

func (p jsonPath) ref(text string, line int) Ref {
	r := Ref{Text: text, Line: line}
	if len(p) > 0 {
		r.Key = p[len(p)-1].key
	}
	if strings.Contains(text, ".") { // most strings are not worth spelling a path for
		r.JSONPath = p.String()
	}
	return r
}

func (p jsonPath) awaitsKey() bool {
	return len(p) > 0 && !p[len(p)-1].array && !p[len(p)-1].inValue
}

func (p jsonPath) isURI() bool {
	return len(p) == 3 && p[2].key == "uri" && (p[0].key == "images" || p[0].key == "buffers")
}

func (p jsonPath) inExtras() bool {
	return slices.ContainsFunc(p, func(s jsonStep) bool { return s.key == "extras" })
}

func (p jsonPath) String() string {
	path := make([]byte, 0, 64)
	for _, step := range p {
		if step.array {
			path = json5.AppendIndex(path, step.index)
		} else if step.key != "" {
			path = json5.AppendKey(path, step.key)
		}
	}
	return string(path)
}
