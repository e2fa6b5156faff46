package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/gamepak/gamepak/internal/testkit"
)

// Every player downloads the launcher. The end-to-end tests measure its size.
func TestTheLauncherLinksOnlyThePlayersSide(t *testing.T) {
	const self = "github.com/gamepak/gamepak"
	smallModules := []string{
		self, "aead.dev/minisign", "github.com/klauspost/compress", "github.com/edsrzf/mmap-go",
		"github.com/bmatcuk/doublestar/v4", "github.com/pelletier/go-toml/v2", "github.com/dustin/go-humanize",
		"github.com/restic/chunker", "golang.org/x/crypto", "golang.org/x/sync", "golang.org/x/sys",
		"golang.org/x/term", "golang.org/x/text",
	}
	heavyPackages := []string{self + "/release", self + "/build", self + "/check", "text/template", "testing"}
	for _, system := range []string{"linux", "windows", "darwin"} {
		list := exec.Command("go", "list", "-deps", "-f", "{{.ImportPath}} {{with .Module}}{{.Path}}{{end}}", ".")
		list.Env = append(os.Environ(), "GOOS="+system, "GOARCH=amd64")
		out, err := list.Output()
		testkit.Must(t, err)
		if !strings.Contains(string(out), self+"/update") {
			t.Fatalf("the list of packages is incomplete:\n%s", out)
		}
		for line := range strings.Lines(string(out)) {
			pkg, module, _ := strings.Cut(strings.TrimSpace(line), " ")
			if slices.Contains(heavyPackages, pkg) || module != "" && !slices.Contains(smallModules, module) {
				t.Errorf("the launcher for %s would link %s", system, pkg)
			}
		}
	}
}
