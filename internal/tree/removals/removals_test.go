package removals_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/tree/removals"
)

func read(text string) ([]string, error) {
	return removals.Read(testkit.Files{removals.Name: []byte(text)}.FS())
}

func TestAListAsPeopleSaveIt(t *testing.T) {
	for _, text := range []string{
		"a/b\nc\n", "\ufeffa/b\r\nc", "c\ra/b\r", "# why\n\n  a\\b \t\n./c/\n/c\n",
		"\xff\xfea\x00/\x00b\x00\n\x00c\x00",
	} {
		if got, err := read(text); err != nil || !slices.Equal(got, []string{"a/b", "c"}) {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"a\r\n../b": "line 2", `C:\game\a`: "no path inside", "/": "no path inside", "caf\xe9": "not UTF-8",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestOddNamesAreReadBack(t *testing.T) {
	paths := []string{" a", "#b", "c ", "d/é"}
	text, err := removals.Encode(paths)
	testkit.Must(t, err)
	if got, err := read(string(text)); err != nil || !slices.Equal(got, paths) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := removals.Encode([]string{"a\nb"}); err == nil {
		t.Error("a line break was accepted")
	}
}
