//go:build unix

package launcher

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// gameSignals are meant for the game when they are sent to its launcher.
var gameSignals = []os.Signal{unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP, unix.SIGUSR1, unix.SIGUSR2}

// forward passes a signal on, unless the terminal sent it: the game then has it
// already, and a second Ctrl-C often means to quit without saving.
func forward(game *os.Process, s os.Signal) {
	if s != unix.SIGINT && s != unix.SIGQUIT || !inForeground() {
		_ = game.Signal(s) // it may have just ended
	}
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	return err == nil && foreground == own
}

// exitCode reports death by a signal as shells do.
func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// replaceProcess returns only if it fails.
func replaceProcess(program string, args []string) error {
	return os.NewSyscallError("exec", syscall.Exec(program, append([]string{program}, args...), os.Environ()))
}
