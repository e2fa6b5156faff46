package main

import (
	"bufio"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/gamepak/gamepak/internal/testkit"
)

func TestJSONHoldsNothingThatATerminalObeys(t *testing.T) {
	for _, names := range [][]string{{}, {"\x1b[2J\u009b2J\x7f\u202eé", "plain"}} {
		var whole, list strings.Builder
		c := &console{out: bufio.NewWriter(&whole), json: true}
		testkit.Must(t, c.printJSON(names))
		testkit.Must(t, c.flush())
		c.out.Reset(&list)
		testkit.Must(t, printJSONList(c, slices.Values(names)))
		testkit.Must(t, c.flush())

		var back []string
		testkit.Must(t, json.Unmarshal([]byte(list.String()), &back))
		if list.String() != whole.String() || !slices.Equal(back, names) ||
			strings.ContainsAny(list.String(), "\x1b\u009b\x7f\u202e") {
			t.Errorf("%q is printed as %q and as %q", names, &whole, &list)
		}
	}
}
