package e2e

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// startAndWait runs a program until the test ends, and returns a function that waits for it to print some text.
func startAndWait(t *testing.T, program string, args ...string) func(text string) {
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	cmd := exec.CommandContext(ctx, program, args...)
	out, err := cmd.StdoutPipe()
	if err == nil {
		cmd.Stderr = cmd.Stdout
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { stop(); _ = cmd.Wait() })
	var printed strings.Builder
	lines := bufio.NewScanner(io.TeeReader(out, &printed))
	return func(text string) {
		t.Helper()
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return
			}
		}
		t.Fatalf("%s never printed %q:\n%s", cmd, text, &printed)
	}
}

func TestASavedFileReachesTheExampleGame(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../examples")); err != nil {
		t.Fatal(err)
	}
	save := func(text string) {
		if err := os.WriteFile(filepath.Join(dir, "sample", "locale", "en.txt"), []byte(text+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	game := build(t, "./examples/livereload", filepath.Join(t.TempDir(), "game.exe"))
	save("first")
	startAndWait(t, buildCommand(t), "build", filepath.Join(dir, "build"), "--watch")("watching")
	loose := startAndWait(t, game, filepath.Join(dir, "sample"))
	packed := startAndWait(t, game, filepath.Join(dir, "build", "dist", "lang", "en.rpak"))
	for _, text := range []string{"first", "second", "third"} {
		save(text)
		loose(text)
		packed(text)
	}
}
