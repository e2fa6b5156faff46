package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/gamepak/gamepak/internal/testkit"
)

var rewriteDocs = flag.Bool("rewrite-docs", false, "rewrite docs/commands.md from the help")

func docPages(t *testing.T) map[string]string {
	paths, err := filepath.Glob(filepath.Join(testkit.Root(), "docs", "*.md"))
	testkit.Must(t, err)
	pages := map[string]string{}
	for _, path := range append(paths, filepath.Join(testkit.Root(), "README.md")) {
		text, err := os.ReadFile(path)
		testkit.Must(t, err)
		pages[path] = string(text)
	}
	return pages
}

// The sh blocks of a page run in order, in a folder that holds a copy of examples/.
func TestCommandsInTheDocsRun(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the docs are written for sh")
	}
	blocks := regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	for path, text := range docPages(t) {
		script := ""
		for _, block := range blocks.FindAllStringSubmatch(text, -1) {
			script += block[1]
		}
		if script == "" {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			sh := exec.CommandContext(t.Context(), "sh", "-exc", script)
			sh.Dir = t.TempDir()
			testkit.Must(t,
				os.CopyFS(filepath.Join(sh.Dir, "examples"), os.DirFS(filepath.Join(testkit.Root(), "examples"))))
			if out, err := sh.CombinedOutput(); err != nil {
				t.Errorf("%v:\n%s", err, out)
			}
		})
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	links := regexp.MustCompile(`\]\(([\w./-]+)[#)]`)
	for path, text := range docPages(t) {
		for _, link := range links.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", filepath.Base(path), err)
			}
		}
	}
}

func TestTheCommandReferenceIsTheHelp(t *testing.T) {
	root := newRootCommand(newConsole(os.Stdout, os.Stderr))
	var page strings.Builder
	fmt.Fprintf(&page, "# Commands\n\n%s\n\n", root.Long)
	fmt.Fprintf(&page, "Results go to stdout; progress, "+
		"warnings and the summary go to stderr. The exit code is 0 for success, 1 for\n"+
		"failure and 2 for wrong usage. `gamepak completion --help` sets up a shell. "+
		"Every command takes:\n\n```text\n%s```\n", root.PersistentFlags().FlagUsages())
	describeCommands(&page, root)

	path := filepath.Join(testkit.Root(), "docs", "commands.md")
	if *rewriteDocs {
		testkit.Must(t, os.WriteFile(path, []byte(page.String()), 0o666))
	}
	if docPages(t)[path] != page.String() {
		t.Error("docs/commands.md is out of date; run: go test ./cmd/gamepak -run Reference -rewrite-docs")
	}
}

func describeCommands(page *strings.Builder, parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		fmt.Fprintf(page, "\n## %s\n\n%s.\n\n```text\n", strings.TrimPrefix(cmd.CommandPath(), "gamepak "), cmd.Short)
		for _, part := range []string{cmd.Parent().CommandPath() + " " + cmd.Use, cmd.Long,
			cmd.LocalFlags().FlagUsages()} {
			if part != "" {
				fmt.Fprintf(page, "%s\n\n", strings.TrimRight(part, "\n"))
			}
		}
		fmt.Fprintf(page, "Examples:\n%s\n```\n", cmd.Example)
		describeCommands(page, cmd)
	}
}
