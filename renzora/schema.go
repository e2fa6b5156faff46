package renzora

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/gamepak/gamepak/check"
)

// The engine's types for the keys of project.toml. It ignores other keys. If one of
// these is wrong it refuses the whole file, and the game starts with no project.
var manifestType = tableOf(map[string]valueType{
	"name": required(aString), "version": required(aString), "main_scene": aString, // parseManifest requires it
	"icon": aString, "ui_font": aString, "autoload": arrayOf(aString), "console_logging": aBool,
	"window": tableOf(map[string]valueType{
		"width": required(aUint32), "height": required(aUint32), "resizable": aBool, "vsync": aBool,
		"mode": oneOf("Windowed", "Fullscreen", "Borderless"),
	}),
	"viewport": tableOf(map[string]valueType{
		"width": required(aUint32), "height": required(aUint32), "stretch_mode": oneOf("disabled", "viewport"),
		"aspect_mode": oneOf("keep", "expand", "keep_width", "keep_height"),
	}),
	"rendering": tableOf(map[string]valueType{
		"mode": oneOf("auto", "forward", "deferred"), "graphics_quality": oneOf("Low", "Medium", "High"),
		"render_scale": aNumber,
	}),
	"rendering_2d": tableOf(map[string]valueType{"image_filter": oneOf("nearest", "linear")}),
	"network": tableOf(map[string]valueType{
		"server_addr": aString, "transport": aString, "port": aUint16, "tick_rate": aUint16, "max_clients": aUint16,
	}),
	"audio": tableOf(map[string]valueType{"buses": arrayOf(tableOf(map[string]valueType{
		"key": required(aString), "name": aString, "volume": required(aNumber), "panning": aNumber,
		"muted": aBool, "soloed": aBool, "color": aColor,
	}))}),
})

// valueType describes the TOML values that a key may have.
type valueType struct {
	want     string // completes "it must be ..."
	accepts  func(value any) bool
	required bool
	keys     map[string]valueType // of a table
	element  *valueType           // of an array
}

var (
	aString = valueType{want: "a string in quotes", accepts: is[string]}
	aBool   = valueType{want: "true or false", accepts: is[bool]}
	aNumber = valueType{want: "a number", accepts: func(v any) bool { return is[int64](v) || is[float64](v) }}
	aUint8  = upTo(math.MaxUint8)
	aUint16 = upTo(math.MaxUint16)
	aUint32 = upTo(math.MaxUint32)
	aColor  = valueType{want: "[red, green, blue]", element: &aUint8, accepts: func(v any) bool {
		parts, _ := v.([]any)
		return len(parts) == 3
	}}
)

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

func required(t valueType) valueType {
	t.required = true
	return t
}

func tableOf(keys map[string]valueType) valueType {
	return valueType{want: "a table", accepts: is[map[string]any], keys: keys}
}

func arrayOf(element valueType) valueType {
	return valueType{want: "an array in [brackets]", accepts: is[[]any], element: &element}
}

func upTo(limit int64) valueType {
	return valueType{want: fmt.Sprint("a whole number from 0 to ", limit), accepts: func(v any) bool {
		n, ok := v.(int64)
		return ok && 0 <= n && n <= limit
	}}
}

func oneOf(names ...string) valueType {
	return valueType{want: `one of "` + strings.Join(names, `", "`) + `"`, accepts: func(v any) bool {
		name, _ := v.(string)
		return slices.Contains(names, name)
	}}
}

// manifestChecker finds what the engine would refuse in a project.toml that is valid TOML.
type manifestChecker struct {
	text     string
	lines    map[string]int // by key path, such as ".audio.buses[0].key"
	line     int            // of offset
	offset   int
	findings []check.Finding
}

func checkManifest(text string, values map[string]any) []check.Finding {
	c := manifestChecker{text: text, lines: map[string]int{}, line: 1}
	var p unstable.Parser
	p.Reset([]byte(text))
	table, lengths := "", map[string]int{}
	for p.NextExpression() {
		e := p.Expression()
		if e.Kind == unstable.KeyValue {
			c.checkSyntax(e.Value(), c.locate(table, e))
		} else if table = c.locate("", e); e.Kind == unstable.ArrayTable {
			lengths[table]++
			table += "[" + strconv.Itoa(lengths[table]-1) + "]"
			c.lines[table] = c.line
		}
	}
	c.checkType(manifestType, values, "", 0)
	return c.findings
}

// locate records the line of n's key, and returns the key's path under prefix.
func (c *manifestChecker) locate(prefix string, n *unstable.Node) string {
	const longerThanAnyKnown = 100
	for key := n.Key(); key.Next() && len(prefix) < longerThanAnyKnown; {
		prefix += "." + string(key.Node().Data)
		if line := c.lineAt(int(key.Node().Raw.Offset)); c.lines[prefix] == 0 {
			c.lines[prefix] = line
		}
	}
	return prefix[:min(len(prefix), longerThanAnyKnown)]
}

// lineAt returns the line of an offset. Offsets must not decrease from call to call.
func (c *manifestChecker) lineAt(offset int) int {
	c.line += strings.Count(c.text[c.offset:offset], "\n")
	c.offset = offset
	return c.line
}

func (c *manifestChecker) errorf(line int, format string, args ...any) {
	c.findings = append(c.findings, check.Place{File: projectFile, Line: line}.Errorf(format, args...))
}

// The engine reads TOML 1.0, and the TOML library 1.1. These match what 1.1 added.
var (
	newEscape      = regexp.MustCompile(`^"(?:[^\\]|\\[^ex])*\\[ex]`)
	newInlineTable = regexp.MustCompile(`^[ \t]*(?:[#\r\n]|,[ \t]*[#\r\n}])`) // after the brace or a value
)

// checkSyntax refuses the syntax of TOML 1.1 in a value.
func (c *manifestChecker) checkSyntax(n *unstable.Node, path string) {
	start, end := int(n.Raw.Offset), int(n.Raw.Offset+n.Raw.Length)
	if n.Kind == unstable.String && newEscape.MatchString(c.text[start:end]) {
		c.errorf(c.lineAt(start), `the engine knows no \e or \x escape; write paths with /`)
	}
	checkGap := func(offset int) {
		if n.Kind == unstable.InlineTable && newInlineTable.MatchString(c.text[offset:]) {
			c.errorf(c.lineAt(offset), "the engine needs a {table} on one line, with no comma at its end")
		}
	}
	checkGap(start + 1)
	for i, children := 0, n.Children(); children.Next(); i++ {
		if child := children.Node(); child.Kind == unstable.KeyValue {
			c.checkSyntax(child.Value(), c.locate(path, child))
			checkGap(int(child.Raw.Offset + child.Raw.Length))
		} else {
			c.checkSyntax(child, path+"["+strconv.Itoa(i)+"]")
		}
	}
}

// checkType checks the value at path. line is that of the value that holds it.
func (c *manifestChecker) checkType(t valueType, value any, path string, line int) {
	line = max(line, c.lines[path])
	switch {
	case value == nil && t.required:
		c.errorf(line, "the engine requires %s, %s; add it", path[1:], t.want)
	case value == nil:
	case !t.accepts(value):
		c.errorf(line, "%s must be %s", path[1:], t.want)
	case t.element != nil:
		for i, element := range value.([]any) {
			c.checkType(*t.element, element, path+"["+strconv.Itoa(i)+"]", line)
		}
	default:
		for _, key := range slices.Sorted(maps.Keys(t.keys)) {
			c.checkType(t.keys[key], value.(map[string]any)[key], path+"."+key, line)
		}
	}
}
