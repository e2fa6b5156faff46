package lex

import (
	"slices"
	"strings"
	"testing"
)

func TestStringsAreToldFromComments(t *testing.T) {
	for _, c := range []struct {
		name    string
		dialect Dialect
		src     string
		want    []string
	}{
		{"JSON escapes", JSON, `"caf\u00e9" "\ud83d\ude00" "a\/b\\c" 'x'`, []string{"café", "😀", `a/b\c`, "x"}},
		{"JSON comments do not nest", JSON, `/* /* "a" */ "b" // "c"`, []string{"b"}},
		{"a stray quote spoils one line", JSON, "\"a\n\"b\"", []string{"b"}},
		{"an unknown escape keeps its backslash", RON, `"models\crate.glb" "ui\xp" "a\ui"`,
			[]string{`models\crate.glb`, `ui\xp`, `a\ui`}},
		{"RON comments nest", RON, `/* /* */ "a" */ "b"`, []string{"b"}},
		{"RON raw strings", RON, `r"a\b" r##"c"#d"## r#type "\u{e9}"`, []string{`a\b`, `c"#d`, "é"}},
		{"RON quote as a character", RON, `'"' "a"`, []string{`"`, "a"}},
		{"slashes in a string", RON, `"http://x" "a"`, []string{"http://x", "a"}},
		{"Lua's three forms", Lua, "\"a\" 'b' [[c]] [==[\r\nd]]]==] t[1]", []string{"a", "b", "c", "d]]"}},
		{"Lua comments", Lua, "-- 5\" gun\n\"a\" --[=[ \"b\"\n]=] 7 // 2 \"c\"", []string{"a", "c"}},
		{"Lua escapes", Lua, "'\\99\\x61\\u{e9}\\z \n x' 'a\\\r\nb'", []string{"caéx", "ab"}},
		{"Rhai", Rhai, "#{a: #\"b\"c\"#} `d${ `e` }`", []string{`b"c`, "d${ `e` }"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got []string
			l := New(c.src, c.dialect)
			for tok := l.Next(); tok.Kind != EOF; tok = l.Next() {
				if tok.Kind == String {
					got = append(got, l.Value(tok))
				}
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func FuzzTokensKnowTheirPlace(f *testing.F) {
	f.Add("a::b .. \"c\\u{e9}\\ud83d\\ude00\" r#\"d\"# [=[e\n]=] `${f}` /* g */ -- h\n#\"i\"# '\\z \\12'")
	f.Fuzz(func(t *testing.T, src string) {
		for d := JSON; d <= Lua; d++ {
			l, end := New(src, d), 0
			for tok := l.Next(); tok.Kind != EOF; tok = l.Next() {
				if tok.Text == "" || tok.Start < end || src[tok.Start:tok.End()] != tok.Text ||
					tok.Line != 1+strings.Count(src[:tok.Start], "\n") {
					t.Fatalf("dialect %d: misplaced token %+v", d, tok)
				}
				if end = tok.End(); tok.Kind == String && len(l.Value(tok)) > len(tok.Text) {
					t.Fatalf("dialect %d: %q grew to %q", d, tok.Text, l.Value(tok))
				}
			}
		}
	})
}
