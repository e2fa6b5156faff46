package launcher_test

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"aead.dev/minisign"
	"golang.org/x/text/encoding/unicode"

	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/launcher"
)

func load(t *testing.T, text string) (c launcher.Config, dir string, err error) {
	dir = testkit.Files{launcher.FileName: []byte(text)}.Folder(t)
	c, err = launcher.Load(dir)
	return c, dir, err
}

func TestLoadTakesTheFileAsPeopleSaveIt(t *testing.T) {
	key, _, err := minisign.GenerateKey(nil)
	testkit.Must(t, err)
	clean := `url = "https://example.com/demo"
keys = ["` + key.String() + `"]
channel = "beta"
dir = "files/game"
wait = 0
with = ["fr"]
mirrors = ["https://example.org/demo"]
`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	testkit.Must(t, err)
	for name, text := range map[string]string{
		"clean":          clean,
		"Notepad":        "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"PowerShell":     utf16,
		"a Windows path": strings.Replace(clean, `"files/game"`, `'.\files\game\'`, 1),
		"no brackets":    strings.NewReplacer("[", "", "]", "").Replace(clean),
		"stray spaces":   strings.NewReplacer(`"https`, `" https`, `"RW`, `" RW`).Replace(clean),
	} {
		c, dir, err := load(t, text)
		if err != nil || c.URL != "https://example.com/demo" || c.Dir != filepath.Join(dir, "files", "game") ||
			c.Wait != 0 || c.Update.Channel != "beta" || len(c.Update.Keys) != 1 || !c.Update.Keys[0].Equal(key) ||
			!slices.Equal(c.Update.With, []string{"fr"}) || c.Update.Mirrors[0] != "https://example.org/demo" {
			t.Errorf("%s: %+v, %v", name, c, err)
		}
	}
	required, _, _ := strings.Cut(clean, "channel")
	c, dir, err := load(t, required)
	if err != nil || c.Dir != filepath.Join(dir, "game") || c.Wait != 15*time.Second || c.Update.Channel != "" {
		t.Errorf("the defaults are %+v, %v", c, err)
	}
}

func TestLoadNamesTheMistake(t *testing.T) {
	for text, want := range map[string]string{
		``:                                "url is missing",
		`url = "https://a"`:               "a key is missing",
		`keys = []`:                       "a key is missing",
		`url = "example.com/demo"`:        ":1: example.com/demo is not an address",
		`url = "ftp://me:hunter2@a/demo"`: ":1: ftp://a/demo is not an address",
		`url = https://a`:                 "needs quotes",
		"\nkeys = [\"release.pub\"]":      ":2: keys takes the last line of each .pub file",
		"url =\u00a0'https://a'":          "no-break space",
		"```toml":                         "Markdown",
		`key = "RW"`:                      `unknown key "key"`,
		`channel = "Beta!"`:               "Beta!",
		`wait = "5s"`:                     "wait takes a whole number",
		`wait = -1`:                       "wait takes a number of seconds",
		`dir = "files\game"`:              "backslash",
	} {
		if _, _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
	_, err := launcher.Load(testkit.Files{"launcher.toml.txt": nil}.Folder(t))
	if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "rename it") {
		t.Errorf("a hidden .txt gives %v", err)
	}
}
