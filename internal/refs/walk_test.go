package refs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gamepak/gamepak/check"
)

func project(files map[string]string, scan func(string) []Ref, root string) Project {
	p := Project{
		Roots:     []Root{{root, "it is the start"}},
		Scan:      func(name string) ([]Ref, []check.Finding) { return scan(files[name]), nil },
		AssetLike: func(text string) bool { return Ext(text) == "png" },
	}
	for name, text := range files {
		p.Files = append(p.Files, check.File{Path: name, Size: int64(len(text))})
	}
	return p
}

func walk(t *testing.T, p Project) *check.Report {
	t.Helper()
	r, err := Walk(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func paths(files []check.File) (names []string) {
	for _, f := range files {
		names = append(names, f.Path)
	}
	return names
}

func TestResolving(t *testing.T) {
	for _, c := range []struct{ script, ships, finding string }{
		{`"a.png"`, "a.png d/a.png", ""},
		{`"../a.png"`, "a.png", ""},
		{`".\\d\\a.png"`, "d/a.png", ""},
		{`"LICENSE"`, "LICENSE", ""},
		{`"License"`, "", ""},
		{`"e/1.png#low"`, "e/1.png", ""},
		{`"e/1.png#" .. n`, "e/1.png", ""},
		{`"c#.png"`, "c#.png", ""},
		{`"e/" .. n .. ".png"`, "e/1.png e/2.png", ""},
		{`"e/" .. n .. "/" .. m`, "e/f/3.png", ""},
		{`"g/" .. n .. ".png"`, "g/1.png", `warning: "g/*.png" misses "g/2.PNG"`},
		{`"h/" .. n`, "", `warning: "h/*", a path built at run time, matches no file`},
		{`"e/" .. n .. "/../1.png"`, "e/1.png", ""},
		{`"HP: " .. a .. "/" .. b`, "", ""},
		{`base .. "/e/" .. n`, "", "no literal folder"},
		{`n .. ".png"`, "", "warning: \"*.png\" is built at run time"},
		{`"./" .. n .. ".png"`, "", "no literal folder"},
		{`"x/" .. n .. ".png"`, "", "matches no file; add an include pattern"},
		{`"E/" .. n .. ".png"`, "", `error: "E/*.png" matches no file, but "e/1.png"`},
		{`"E/1.png"`, "", `d/main:1: error: file "E/1.png" is not found, but "e/1.png" differs only in case`},
		{`"caf\u{e9}.png"`, "", "differs only in Unicode form"},
		{`"b.png"`, "", `warning: file "b.png" does not exist`},
		{`"../../a.png"`, "", "outside the project"},
		{`"/a.png"`, "", "absolute path"},
		{`"C:\\a.png"`, "", "absolute path"},
		{`"e/.hidden.png"`, "", "starts with a dot"},
		{`"ui\title.png"`, "", "single backslash"},
	} {
		t.Run(c.script, func(t *testing.T) {
			files := map[string]string{"d/main": "x = " + c.script}
			for name := range strings.FieldsSeq("a.png d/a.png LICENSE c#.png e/1.png e/2.png " +
				"e/.hidden.png e/f/3.png g/1.png g/2.PNG h/i/4.png cafe\u0301.png") {
				files[name] = ""
			}
			r := walk(t, project(files, Lua, "d/main"))
			ships := slices.DeleteFunc(paths(r.Files), func(name string) bool { return name == "d/main" })
			if got := strings.Join(ships, " "); got != c.ships {
				t.Errorf("ships %q, want %q", got, c.ships)
			}
			if got := fmt.Sprint(r.Findings); !strings.Contains(got, c.finding) || c.finding == "" && got != "[]" {
				t.Errorf("findings %s, want %q", got, c.finding)
			}
		})
	}
}

func TestChainsPreferNamesToPatterns(t *testing.T) {
	p := project(map[string]string{
		"main": `f("l/" .. n) f("x.a")`, "x.a": `f("main") f("l/1")`,
		"l/1": "", "l/2": `f("y.a")`, "y.a": "", "y.a.meta": "", "unused": "12345",
	}, Lua, "main")
	p.Sidecars = func(name string) []string { return []string{name + ".meta"} }
	r := walk(t, p)
	for path, want := range map[string]string{
		"l/1":      "main root false, x.a named false, l/1 named false",
		"y.a.meta": "main root false, l/2 pattern true, y.a named true, y.a.meta sidecar true",
		"unused":   "",
	} {
		var links []string
		for _, f := range r.Why(path) {
			links = append(links, fmt.Sprint(f.Path, " ", f.Via.Kind, " ", f.PatternOnly))
		}
		if got := strings.Join(links, ", "); got != want {
			t.Errorf("why %s: %s, want %s", path, got, want)
		}
	}
	if want := []check.File{{Path: "unused", Size: 5}}; !slices.Equal(r.Unused, want) {
		t.Errorf("unused: %v", r.Unused)
	}
}

func TestRejectedFilesAreNeitherScannedNorMissed(t *testing.T) {
	p := project(map[string]string{"main": `f("a.png", "gone.png", n .. ".png")`, "a.png": `"b"`, "b": ""}, Lua, "main")
	p.Keep = func(name string) bool { return Ext(name) != "png" }
	if r := walk(t, p); len(r.Files) != 1 || len(r.Findings) != 0 {
		t.Errorf("ships %v with findings %v", paths(r.Files), r.Findings)
	}
}

func TestWarningsFailOnlyAStrictCheck(t *testing.T) {
	r := walk(t, project(map[string]string{"main": `"gone.png"`}, Lua, "main"))
	if lax, strict := r.Err(false), r.Err(true); lax != nil || !errors.Is(strict, check.ErrFailed) {
		t.Errorf("lax: %v; strict: %v", lax, strict)
	}
}

func TestWalkStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Walk(ctx, project(map[string]string{"main": ""}, Lua, "main")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestReadTextUndoesByteOrderMarks(t *testing.T) {
	for _, data := range []string{"é", "\ufeffé", "\xff\xfe\xe9\x00"} {
		if got, err := ReadText(fstest.MapFS{"f": {Data: []byte(data)}}, "f"); got != "é" || err != nil {
			t.Errorf("%q: got %q, %v", data, got, err)
		}
	}
}
