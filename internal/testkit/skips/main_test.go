package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestOnlyAllowedSkipsPass(t *testing.T) {
	const passed = `{"Action":"pass","Test":"A"}`
	skipped := func(reason string) string {
		return passed + `{"Action":"output","Test":"B","Output":"` + reason + `\n"}` +
			`{"Action":"output","Test":"B","Output":"--- SKIP: B\n"}{"Action":"skip","Test":"B"}`
	}
	for _, c := range []struct {
		events, says string
		ok           bool
	}{
		{passed, "1 passed, 0 failed", true},
		{skipped("only Windows"), "B was skipped: only Windows", true},
		{skipped("no nginx"), "B was skipped: no nginx", false},
		{passed + `{"Action":"output","Test":"B","Output":"why"}{"Action":"fail","Test":"B"}`, "why", false},
		{"", "0 passed", false},
	} {
		var out strings.Builder
		ok := report(&out, strings.NewReader(c.events), regexp.MustCompile("Windows"))
		if ok != c.ok || !strings.Contains(out.String(), c.says) {
			t.Errorf("%s: got %v and %q", c.events, ok, &out)
		}
	}
}
