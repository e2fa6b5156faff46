package release_test

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gamepak/gamepak/release"
	"github.com/gamepak/gamepak/update"
)

func readKeys(t *testing.T, name string) (secret, public string) {
	s, secretErr := os.ReadFile(name + ".key")
	p, publicErr := os.ReadFile(name + ".pub")
	must(t, errors.Join(secretErr, publicErr))
	return string(s), string(p)
}

func TestGenerateKeyNeverReplacesAndKeepsItPrivate(t *testing.T) {
	name := filepath.Join(t.TempDir(), "k")
	_, err := release.GenerateKey(name, "")
	must(t, err)
	if info, err := os.Stat(name + ".key"); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
	secret, public := readKeys(t, name)
	_, err = release.GenerateKey(name, "")
	if s, p := readKeys(t, name); !errors.Is(err, fs.ErrExist) || s != secret || p != public {
		t.Errorf("got %v", err)
	}
	must(t, os.Remove(name+".key"))
	_, err = release.GenerateKey(name, "")
	if _, statErr := os.Stat(name + ".key"); !errors.Is(err, fs.ErrExist) || statErr == nil {
		t.Errorf("beside an old public key: %v, %v", err, statErr)
	}
}

func TestKeysAsPeopleSaveThem(t *testing.T) {
	name := filepath.Join(t.TempDir(), "k")
	want, err := release.GenerateKey(name, "")
	must(t, err)
	secret, public := readKeys(t, name)
	for how, save := range map[string]func(string) string{
		"as written": func(s string) string { return s },
		"notepad":    func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"pasted":     func(s string) string { return "\n  " + strings.Split(s, "\n")[1] + " " },
		"powershell": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		},
	} {
		key, secretErr := release.ParseKey([]byte(save(secret)), nil)
		got, publicErr := update.ParseKey([]byte(save(public)))
		if err := errors.Join(secretErr, publicErr); err != nil || !want.Equal(got) || !want.Equal(key.Public()) {
			t.Errorf("%s: %v", how, err)
		}
	}
	damaged := []byte(secret)
	if at := strings.Index(secret, "\n") + 100; damaged[at] == 'A' {
		damaged[at] = 'B'
	} else {
		damaged[at] = 'A'
	}
	for text, fault := range map[string]string{
		public: "public key", "": "0 lines", secret[:100]: "a part of one", string(damaged): "damaged",
	} {
		if _, err := release.ParseKey([]byte(text), nil); err == nil || !strings.Contains(err.Error(), fault) {
			t.Errorf("got %v, want %q", err, fault)
		}
	}
}

var slow = flag.Bool("slow", false, "run the tests that take much time or memory")

func TestEncryptedKey(t *testing.T) {
	if !*slow {
		t.Skip("minisign's key derivation takes 1 GiB of memory; pass -slow")
	}
	name := filepath.Join(t.TempDir(), "k")
	want, err := release.GenerateKey(name, "right")
	must(t, err)
	secret, _ := readKeys(t, name)
	for password, fault := range map[string]error{"right": nil, "wrong": release.ErrPassword} {
		key, err := release.ParseKey([]byte(secret), func() (string, error) { return password, nil })
		if !errors.Is(err, fault) || err == nil && !want.Equal(key.Public()) {
			t.Errorf("%s: %v", password, err)
		}
	}
}

func TestKeysPassToAndFromMinisign(t *testing.T) {
	if _, err := exec.LookPath("minisign"); err != nil {
		t.Skip("minisign is not on PATH")
	}
	ours, theirs := filepath.Join(t.TempDir(), "ours"), filepath.Join(t.TempDir(), "theirs")
	_, err := release.GenerateKey(ours, "")
	must(t, err)
	for _, args := range [][]string{
		{"-S", "-s", ours + ".key", "-m", ours + ".pub"},
		{"-V", "-p", ours + ".pub", "-m", ours + ".pub"},
		{"-G", "-W", "-s", theirs + ".key", "-p", theirs + ".pub"},
	} {
		if out, err := exec.Command("minisign", args...).CombinedOutput(); err != nil {
			t.Fatalf("minisign %q: %v: %s", args, err, out)
		}
	}
	secret, public := readKeys(t, theirs)
	key, secretErr := release.ParseKey([]byte(secret), nil)
	got, publicErr := update.ParseKey([]byte(public))
	if err := errors.Join(secretErr, publicErr); err != nil || !got.Equal(key.Public()) {
		t.Errorf("minisign's keys: %v", err)
	}
}
