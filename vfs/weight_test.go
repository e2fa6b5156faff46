package vfs_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/gamepak/gamepak/internal/testkit"
)

// A game links vfs, and through it the root package, so all that those import is in every game.
func TestAGameLinksNothingHeavy(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("the go command is not on PATH")
	}
	smallModules := []string{
		"github.com/gamepak/gamepak", "github.com/klauspost/compress", "github.com/edsrzf/mmap-go",
		"github.com/bmatcuk/doublestar/v4", "github.com/gofrs/flock",
		"golang.org/x/sync", "golang.org/x/sys", "golang.org/x/text",
	}
	heavyPackages := []string{
		"net/http", "crypto/tls", "os/exec", "text/template", "debug/dwarf", "testing", "runtime/cgo",
	}
	for _, target := range [][2]string{{"linux", "amd64"}, {"windows", "amd64"}, {"darwin", "arm64"}, {"js", "wasm"}} {
		list := exec.Command("go", "list", "-deps", "-f", "{{.ImportPath}} {{with .Module}}{{.Path}}{{end}}", ".", "..")
		list.Env = append(os.Environ(), "GOOS="+target[0], "GOARCH="+target[1])
		out, err := list.Output()
		testkit.Must(t, err)
		if !strings.Contains(string(out), "klauspost/compress/zstd") {
			t.Fatalf("the list of packages is incomplete:\n%s", out)
		}
		for line := range strings.Lines(string(out)) {
			pkg, module, _ := strings.Cut(strings.TrimSpace(line), " ")
			if slices.Contains(heavyPackages, pkg) || module != "" && !slices.Contains(smallModules, module) {
				t.Errorf("a game for %s would link %s", target[0], pkg)
			}
		}
	}
}
