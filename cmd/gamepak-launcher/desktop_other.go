//go:build !windows

package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// alert shows a failure as a notification if nobody will read it otherwise, as when a desktop started the launcher.
func alert(message string) {
	if terminal, err := os.Open("/dev/tty"); err == nil {
		_ = terminal.Close()
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	command := []string{"notify-send", "--"}
	if runtime.GOOS == "darwin" {
		command = []string{"osascript", "-e", "on run argv",
			"-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run", "--"}
	}
	command = append(command, filepath.Base(os.Args[0]), message)
	_ = exec.CommandContext(ctx, command[0], command[1:]...).Run() // there may be no desktop
}

func leaveConsole()        {}
func hideWindow(*exec.Cmd) {}
