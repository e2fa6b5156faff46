//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"aead.dev/minisign"

	"github.com/gamepak/gamepak/internal/testkit"
	"github.com/gamepak/gamepak/internal/testkit/flakyhttp"
	"github.com/gamepak/gamepak/release"
)

// The test program is the launcher when it goes by this name.
const launcherName = "play"

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == launcherName {
		main()
	}
	os.Exit(m.Run())
}

// The game says what it is, and then runs each line of its input as a shell command.
const gameScript = `#!/bin/sh
echo "version %s with $(cat data.txt)"
while read -r line; do eval "$line"; done
`

// A world is a publisher, a host, and a player's folder with the launcher in it.
type world struct {
	*testing.T
	home, site, url string
	key             minisign.PrivateKey
	public          minisign.PublicKey
	user            *syscall.Credential

	requests atomic.Int64
	fault    atomic.Pointer[func(http.ResponseWriter, *http.Request) (answered bool)]
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{T: t, home: t.TempDir(), site: t.TempDir()}
	var err error
	w.public, w.key, err = minisign.GenerateKey(nil)
	testkit.Must(t, err)
	files := http.FileServer(http.Dir(w.site))
	w.url = flakyhttp.Start(t, http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		w.requests.Add(1)
		if fault := w.fault.Load(); fault == nil || !(*fault)(rw, r) {
			files.ServeHTTP(rw, r)
		}
	})).URL
	self, err := os.Executable()
	testkit.Must(t, err)
	// A copy that this process wrote could still be open in another test's child, and would not run.
	testkit.Must(t, exec.Command("cp", self, w.path(launcherName)).Run())
	w.configure("")
	w.publish("1", nil)
	return w
}

func (w *world) path(name string) string { return filepath.Join(w.home, name) }

func (w *world) configure(more string) {
	text := fmt.Sprintf("url = %q\nkeys = [%q]\n%s", w.url, w.public, more)
	testkit.Must(w, os.WriteFile(w.path("launcher.toml"), []byte(text), 0o666))
}

func (w *world) setFault(fault func(http.ResponseWriter, *http.Request) (answered bool)) {
	w.fault.Store(&fault)
}

func (w *world) publish(version string, more testkit.Files) {
	w.Helper()
	files := testkit.Files{"bin/game": fmt.Appendf(nil, gameScript, version), "data.txt": []byte("data " + version)}
	change := release.Change{Launch: "bin/game"}
	for name, content := range more {
		files[name], change.Executable = content, append(change.Executable, name)
	}
	change.Folder = files.Folder(w)
	store, err := release.Open(w.site, release.StoreOptions{})
	testkit.Must(w, err)
	_, err = store.Publish(w.Context(), change, release.Options{Key: w.key})
	testkit.Must(w, err)
}

// A launch is a running launcher.
type launch struct {
	*testing.T
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Reader // stdout and stderr
	seen   strings.Builder
}

func (w *world) start(args ...string) *launch {
	w.Helper()
	cmd := exec.CommandContext(w.Context(), w.path(launcherName), args...)
	cmd.Env = append(os.Environ(), "HOME="+w.path("user"), "XDG_DATA_HOME=",
		"PATH="+w.path("bin")+":"+os.Getenv("PATH"))
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true, Credential: w.user}
	input, err := cmd.StdinPipe()
	testkit.Must(w, err)
	output, sink, err := os.Pipe()
	testkit.Must(w, err)
	defer sink.Close()
	testkit.Must(w, output.SetReadDeadline(time.Now().Add(time.Minute)))
	cmd.Stdout, cmd.Stderr = sink, sink
	testkit.Must(w, cmd.Start())
	w.Cleanup(func() { _, _ = cmd.Wait(), output.Close() })
	return &launch{T: w.T, cmd: cmd, input: input, output: bufio.NewReader(output)}
}

// play runs the game to its end. It must say that it is this version.
func (w *world) play(version string) (printed string) {
	w.Helper()
	l := w.start()
	l.expectVersion(version)
	l.end(0)
	return l.seen.String()
}

// expect reads up to a line that holds text, and returns that line.
func (l *launch) expect(text string) string {
	l.Helper()
	for {
		line, err := l.output.ReadString('\n')
		if l.seen.WriteString(line); strings.Contains(line, text) {
			return strings.TrimSpace(line)
		} else if err != nil {
			l.Fatalf("%q is missing (%v) from:\n%s", text, err, &l.seen)
		}
	}
}

func (l *launch) expectVersion(version string) {
	l.Helper()
	if got := l.expect(" with data "); got != "version "+version+" with data "+version {
		l.Fatalf("want version %s:\n%s", version, &l.seen)
	}
}

func (l *launch) send(command string) { fmt.Fprintln(l.input, command) }

// end closes the game's input, and checks the exit code.
func (l *launch) end(want int) {
	l.Helper()
	_ = l.input.Close()
	_, _ = io.Copy(&l.seen, l.output)
	if _ = l.cmd.Wait(); l.cmd.ProcessState.ExitCode() != want {
		l.Fatalf("%v, want %d:\n%s", l.cmd.ProcessState, want, &l.seen)
	}
}
