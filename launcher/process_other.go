//go:build !unix

package launcher

import (
	"os"
	"os/exec"
)

// gameSignals must not end the launcher before the game.
var gameSignals = []os.Signal{os.Interrupt}

// forward has nothing to do: Windows sends Ctrl-C to every program on the console.
func forward(*os.Process, os.Signal) {}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

// replaceProcess starts program and exits. It returns only if it fails.
func replaceProcess(program string, args []string) error {
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := cmd.Start()
	if err == nil {
		os.Exit(0)
	}
	return err
}
