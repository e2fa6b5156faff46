package redact_test

import (
	"encoding/base64"
	"fmt"
	"path"
	"strings"
	"testing"

	"aead.dev/minisign"

	"github.com/gamepak/gamepak/internal/redact"
	"github.com/gamepak/gamepak/internal/testkit"
)

func TestURL(t *testing.T) {
	for url, want := range map[string]string{
		"https://me:pw@host:8/a@2x?t=1&u=me@x#f": "https://host:8/a@2x",
		"https://token@host/a#token":             "https://host/a",
		"https://me:p@w@host/a":                  "https://host/a",
		"https://me:p/w?#@host/a?t":              "https://host/a",
		"s3://id:/pw@bucket":                     "s3://bucket",
		"https:/me:pw@host/a?t=1":                "https:/host/a",
		"me:pw@host/a?t=1":                       "host/a",
	} {
		if got := redact.URL(url); got != want {
			t.Errorf("%s: got %s, want %s", url, got, want)
		}
	}
}

func TestReplacer(t *testing.T) {
	public, private, err := minisign.GenerateKey(nil)
	testkit.Must(t, err)
	harmless := []string{
		"https://host:8080/pkg@1.0/a.rpak", "http://[::1]:80/a@b", `C:\ui\icon@2x.png`, "C:/icon@2x.png",
		"ui/icon@2x.png", "tex?.png", "a#b", public.String(), strings.Repeat("/folder", 30),
	}
	for _, arg := range harmless {
		if redact.Replacer([]string{arg}) != nil {
			t.Errorf("%s was taken for a secret", arg)
		}
	}

	file, err := private.MarshalText()
	testkit.Must(t, err)
	_, line, _ := strings.Cut(string(file), "\n")
	encoded := base64.StdEncoding.EncodeToString(file)
	for arg, secret := range map[string]string{
		"--key=" + string(file): line[80:110],
		line:                    line[80:110],
		encoded:                 encoded[200:230],
		"-----BEGIN PRIVATE KEY-----\nMC4CAQAwBQYDK2VwBCIEI\n-----END PRIVATE KEY-----": "MC4CAQAw",
		`https://me:hun"ter2@host/a`:                "ter2",
		"https://host/a?id=x/0123456789abcdef0&n=1": "0123456789",
	} {
		text := redact.Replacer([]string{arg}).Replace(fmt.Sprintf("%s %[1]q %s", arg, path.Clean(arg)))
		if strings.Contains(text, secret) {
			t.Errorf("%s shows in %s", secret, text)
		}
	}
}
