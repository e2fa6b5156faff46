package main

import (
	"bufio"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/flakyhttp"
)

// printedBy runs a command line, and returns its stdout and stderr together.
func printedBy(t *testing.T, args ...string) string {
	var all strings.Builder
	c := newConsole(os.Stdout, os.Stderr)
	c.out, c.messages = bufio.NewWriter(&all), &all
	run(t.Context(), c, args)
	return all.String()
}

func TestNoCommandPrintsASecretFromItsArguments(t *testing.T) {
	t.Chdir(testkit.Files{"assets/a.txt": []byte("a")}.Folder(t))
	t.Setenv(passwordVariable, "")
	printedBy(t, "pack", "assets", "-o", "a.fores")
	printedBy(t, "keygen", "-o", "release")
	key, err := os.ReadFile("release.key")
	testkit.Must(t, err)
	keyLine := strings.Split(string(key), "\n")[1]
	server := flakyhttp.Start(t, http.FileServer(http.Dir(".")))
	site := strings.Replace(server.URL, "://", "://me:hunter2@", 1)

	for value, secret := range map[string]string{
		string(key):                           keyLine[80:100],
		site + "/a.fores?v=1&token=hunter2":   "hunter2",
		site + "/absent.fores?token=hunter2":  "hunter2",
		site + "/release.pub?token=hunter2/x": "hunter2",
	} {
		for _, line := range []string{
			"X", "help X", "ls X", "info X", "verify X", "layers X X", "cat X absent", "scene X", "check X",
			"diff X a.fores", "pack assets -o b.fores --reuse X", "pack assets -o b.fores --level=X",
			"report X -o r.html",
			"publish a.fores --to site --key X", "publish X --to site --key release.key", "update X game --pubkey X",
			"update X game --pubkey release.pub", "release list X", "serve X",
		} {
			for _, mode := range []string{"--json=false", "--json"} {
				args := strings.Fields(line + " " + mode)
				for i := range args {
					args[i] = strings.Replace(args[i], "X", value, 1)
				}
				if text := printedBy(t, args...); text == "" || strings.Contains(text, secret) {
					t.Errorf("gamepak %s %s printed %q", line, mode, text)
				}
			}
		}
	}
}

func TestAPatchThatASignedURLCannotReachIsReportedOnce(t *testing.T) {
	t.Chdir(testkit.Files{"assets/a.txt": []byte("a")}.Folder(t))
	printedBy(t, "pack", "assets", "-o", "a.fores")
	server := flakyhttp.Start(t, http.FileServer(http.Dir(".")))
	for _, command := range []string{"ls", "verify"} {
		server.Spoil(flakyhttp.From(1, 1, flakyhttp.Status(http.StatusForbidden, "")))
		text := printedBy(t, command, server.URL+"/a.fores?signature=1")
		if strings.Count(text, "a.patch.fores") != 1 {
			t.Errorf("%s printed %q", command, text)
		}
	}
}
