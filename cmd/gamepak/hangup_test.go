//go:build unix

package main

import (
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/testkit"
)

func TestAStoppedPublishLeavesNoTemporaryFiles(t *testing.T) {
	// With a handler here, children start with the default action even under nohup.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	defer signal.Reset(syscall.SIGHUP)
	// Only a large object that the store lacks gets a scratch file.
	dir, temp := testkit.Files{"assets/a": {1}, "next/a": testkit.Noise(1, 1<<20)}.Folder(t), t.TempDir()
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "gamepak", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "TMPDIR="+temp)
		return cmd
	}
	testkit.Must(t, command("keygen", "-o", "release").Run())
	testkit.Must(t, command("pack", "assets", "-o", "a.rpak").Run())
	publish := []string{"publish", "a.rpak", "--to", "site", "--key", "release.key"}
	testkit.Must(t, command(publish...).Run())
	testkit.Must(t, command("pack", "next", "-o", "a.rpak").Run())
	scratchFiles := func() int {
		files, err := filepath.Glob(temp + "/*/*")
		testkit.Must(t, err)
		return len(files)
	}
	for _, sig := range []syscall.Signal{syscall.SIGHUP, syscall.SIGKILL} {
		lock, err := disk.OS.Lock(dir + "/site/channels") // the publish waits for it
		testkit.Must(t, err)
		cmd := command(publish...)
		testkit.Must(t, cmd.Start())
		for deadline := time.Now().Add(time.Minute); scratchFiles() < 2; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("the publish made no scratch file")
			}
		}
		testkit.Must(t, cmd.Process.Signal(sig))
		if err := cmd.Wait(); err == nil || (scratchFiles() > 0) != (sig == syscall.SIGKILL) {
			t.Errorf("%v: got %v, and %d files are left", sig, err, scratchFiles())
		}
		testkit.Must(t, lock.Close())
	}
	testkit.Must(t, command("release", "prune", "site").Run())
	if n := scratchFiles(); n > 0 {
		t.Errorf("%d files are left after a prune", n)
	}
}
