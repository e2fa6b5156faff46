package refs

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestScanners(t *testing.T) {
	for _, c := range []struct {
		name string
		scan func(string) []Ref
		text string
		want []string // line, key and text of each reference that is not optional
	}{
		{"JSON", JSON, "{\"k\": 1, \"a.png\": [1,\n\"b\"], // \"no\"\n}", []string{"1  a.png", "2  b"}},
		{"TOML", TOML, "# \"no\"\na = 'x'\n[t]\nb.c = [\n{d = \"\"\"y\"\"\"}]", []string{"2 a x", "5 t.b.c.d y"}},
		{"broken TOML", TOML, "a = \"x\"\n[", []string{"1  x"}},
		{"unknown text", Quoted, "5\" gun\nload \"a\" \"b\"", []string{"2  a", "2  b"}},
		{"Lua calls", Lua, "play('a')\nrequire \"b\" x = [[c]] y = z or 'd'",
			[]string{"1 play a", "2 require b", "2  c", "2  d"}},
		{"Lua concatenation", Lua, `f("sfx/" .. t[g("k")].n + 1 .. ".ogg", 2)`, []string{"1 g k", "1 f sfx/*.ogg"}},
		{"Lua literal parts join", Lua, `p = "sfx/" .. "a.ogg" q = "b/" .. n r = 1`,
			[]string{"1  sfx/a.ogg", "1  b/*"}},
		{"Lua varargs", Lua, `return "b/" .. ...`, []string{"1  b/*"}},
		{"Lua formats", Lua, `("a/%02d.png"):format(n)`, []string{"1  a/*.png"}},
		{"Lua no folder", Lua, `f(dir .. name .. ".ogg")`, []string{"1 f *.ogg"}},
		{"Rhai", Rhai, "if a == \"x/y\" { f(\"s/\" + n + \".ogg\"); g(`t/${n}.png`) }",
			[]string{"1  x/y", "1 f s/*.ogg", "1 g t/*.png"}},
		{"markup", Markup, "<!-- <a src=\"no\"> -->\n<title><a\n src='a&amp;b'\n icon=\"i/{{ n }}.png\"/>",
			[]string{"3 src a&b", "4 icon i/*.png"}},
		{"careless markup", Markup, "<?xml v?><a on src = d/a.png/>1 < 2 <b\nx='>' y=\"z\"><c d=\"e",
			[]string{"1 src d/a.png", "2 x >", "2 y z", "2 d e"}},
		{"markup properties", Markup, "<property name=\"p\">\na.png</property><a src=\"{p}\"/><a src=\"{q}\"/>",
			[]string{"1 name p", "2  a.png", "2 src *"}},
		{"glTF", GLTF, `{"images":[{"name":"n.png","uri":"my%20t.png"},{"uri":"data:x"}],"extras":["e"]}`,
			[]string{"1 uri my t.png", "1  e"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, text := range []string{c.text, strings.ReplaceAll(c.text, "\n", "\r\n")} {
				var got []string
				for _, r := range c.scan(text) {
					if r.Need != Optional {
						got = append(got, fmt.Sprint(r.Line, " ", r.Key, " ", r.Text))
					}
				}
				if !slices.Equal(got, c.want) {
					t.Errorf("%q: got %q, want %q", text, got, c.want)
				}
			}
		})
	}
}

func TestScriptArguments(t *testing.T) {
	for text, want := range map[string]string{
		`f("a", x, "b" .. y) g "c"`:                    "f 1 a, f 3 b*, g 1 c",
		`f(x == "a" and "b" or "c") m.f("d") m:f("e")`: "f 0 a, f 0 b, f 0 c, f 0 d, f 0 e",
		`f(e, "go", {n = 1, to = "a", x == "b", "c"})`: "f 2 go, go.to 1 a,  0 b,  0 c",
		`f("go", {to = a .. b})`:                       "f 1 go, go.to 1 *",
	} {
		var got []string
		for _, r := range Lua(text) {
			if r.Need != Optional || r.Parts != nil {
				got = append(got, fmt.Sprint(r.Key, " ", r.Arg, " ", r.Text))
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %s", text, got, want)
		}
	}
}

func TestJSONPaths(t *testing.T) {
	found := JSON(`{"a": [{}, [1], {"b": 1, "c": "x.png"}]}`)
	if got := found[len(found)-1].JSONPath; got != "a[2].c" {
		t.Errorf("got %q", got)
	}
}

func TestReplaceURIsChangesNothingElse(t *testing.T) {
	const doc = `{"images": [ {"name": "../a b", "uri": "../a%20b"}, {"uri":"data:x"} ]}`
	got := ReplaceURIs(doc, func(path string) string { return strings.Replace(path, "..", "up", 1) })
	if want := strings.Replace(doc, "../a%20b", "up/a%20b", 1); got != want {
		t.Errorf("got %s", got)
	}
}

var scanners = []func(string) []Ref{JSON, GLTF, TOML, Lua, Rhai, Markup, Quoted}

func TestDeepNestingHidesNothingAfterIt(t *testing.T) {
	text := strings.Repeat("[ ", 100_000) + strings.Repeat("] ", 100_000) + `, "a.png"`
	for i, scan := range []func(string) []Ref{JSON, TOML, Lua, Rhai} {
		if found := scan("x = " + text); len(found) != 1 || found[0].Text != "a.png" {
			t.Errorf("scanner %d found %v", i, found)
		}
	}
}

func FuzzScanners(f *testing.F) {
	f.Add(`{"images":[{"uri":"../a%20b.png"}],"extras":{"a":"d/b.png#x"}}`)
	f.Add("f('d/' .. n .. \".png\", ('%s'):format(x)) g(`d/${n}` + \"a\")")
	f.Add("a = ['d/b.png']\n[t]\nb = {c = \"D/B.png\"}")
	f.Add("<property name=\"p\">\na.png</property><a\nsrc=\"d/{x}\"><![CDATA[x]]>")
	f.Fuzz(func(t *testing.T, text string) {
		if got := ReplaceURIs(text, func(path string) string { return path }); got != text {
			t.Fatalf("replacing nothing gave %q", got)
		}
		for i, scan := range scanners {
			for _, r := range scan(text) {
				if r.Line < 1 || r.Line > 1+strings.Count(text, "\n") {
					t.Fatalf("scanner %d: %+v is on no line", i, r)
				}
			}
			p := project(map[string]string{"d/main": text, "d/b.png": "", "a.png": "", "d/.env": ""}, scan, "d/main")
			if slices.Contains(paths(walk(t, p).Files), "d/.env") {
				t.Fatalf("scanner %d brought in a dot-path", i)
			}
		}
	})
}
