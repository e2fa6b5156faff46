package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// build compiles a main package of the repository, such as "./cmd/gamepak", to
// out. Each of env is a setting such as "GOOS=js".
func build(t *testing.T, pkg, out string, env ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", "build", "-o", out, pkg)
	cmd.Dir, cmd.Env = "..", append(os.Environ(), env...)
	output(t, cmd)
	return out
}

// buildCommand compiles the gamepak command and returns its path.
func buildCommand(t *testing.T) string {
	t.Helper()
	return build(t, "./cmd/gamepak", filepath.Join(t.TempDir(), "gamepak.exe"))
}

// output runs a command that must succeed, and returns all that it printed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}
