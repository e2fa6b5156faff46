package json5

import "testing"

func TestUnescape(t *testing.T) {
	for text, want := range map[string]string{
		`caf\u00e9 caf\xe9`: "café café", `\ud83d\ude00`: "😀", `\b\f\v\0\/\'\q`: "\b\f\v\x00/'q",
		"a\\\r\nb": "ab", `c:\users\x`: `c:\users\x`, `a\`: `a\`, `\ud83d\uzzzz`: "\ufffd\\uzzzz",
	} {
		if got := Unescape(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestPath(t *testing.T) {
	path := AppendIndex(AppendKey(nil, "root"), 2)
	for _, key := range []string{"$added", "a.b", "", "2d"} {
		path = AppendKey(path, key)
	}
	if want := `root[2].$added["a.b"][""]["2d"]`; string(path) != want {
		t.Errorf("got %s, want %s", path, want)
	}
}
