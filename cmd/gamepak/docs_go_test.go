package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gamepak/gamepak/internal/testkit"
)

// docImports are the packages that a Go example may use without importing them, beside this module's public ones.
var docImports = map[string]string{
	"minisign": "aead.dev/minisign", "glua": "github.com/yuin/gopher-lua", "js": "syscall/js", "fs": "io/fs",
	"context": "context", "errors": "errors", "fmt": "fmt", "log": "log", "os": "os", "io": "io", "time": "time",
	"slices": "slices", "bytes": "bytes", "strings": "strings", "http": "net/http", "path": "path",
}

// docVariables are the variables that an example may take from the text around it. Any
// other lower-case name may be used too, but not for its fields or methods.
const docVariables = `var (
	ctx          context.Context
	assets, pack *gamepak.Archive
	found        *vfs.Found
	array        js.Value
	w            io.Writer
)`

func TestGoExamplesInTheDocsCompile(t *testing.T) {
	files := token.NewFileSet()
	exports, header := exportData(t)
	config := types.Config{Importer: importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exports[path])
	})}
	blocks, checked := regexp.MustCompile("(?ms)^```go\n(.*?)^```"), 0
	for page, text := range docPages(t) {
		for _, block := range blocks.FindAllStringSubmatchIndex(text, -1) {
			code := text[block[2]:block[3]]
			source := fmt.Sprintf("//line %s:%d\n%s", filepath.Base(page), 1+strings.Count(text[:block[2]], "\n"), code)
			if strings.HasPrefix(code, "func ") {
				source = header + source
			} else if !strings.HasPrefix(code, "package ") {
				source = header + "func _() (err error) {{\n" + source + "}; return }"
			}
			file, err := parser.ParseFile(files, "", source, 0)
			testkit.Must(t, err)
			config.Error = func(err error) {
				e, _ := errors.AsType[types.Error](err)
				name, undefined := strings.CutPrefix(e.Msg, "undefined: ")
				isPlaceholder := undefined && token.IsIdentifier(name) && !strings.Contains(code, name+".")
				if !strings.Contains(e.Msg, "and not used") && !isPlaceholder {
					t.Error(err)
				}
			}
			_, _ = config.Check("example", files, []*ast.File{file}, nil) // config.Error has seen every error
			checked++
		}
	}
	if checked == 0 {
		t.Error("no example was found")
	}
}

// exportData returns the compiled form of each package that examples use, and a file header that imports them all.
func exportData(t *testing.T) (exports map[string]string, header string) {
	exports, header = map[string]string{}, "package example\n"
	list := func(env []string, patterns ...string) {
		const format = `{{if ne .Name "main"}}{{.ImportPath}}	{{.Export}}{{end}}`
		cmd := exec.Command("go", slices.Concat([]string{"list", "-export", "-f", format}, patterns)...)
		cmd.Dir, cmd.Env, cmd.Stderr = testkit.Root(), append(os.Environ(), env...), t.Output()
		out, err := cmd.Output()
		testkit.Must(t, err)
		for line := range strings.Lines(string(out)) {
			importPath, file, _ := strings.Cut(strings.TrimSpace(line), "\t")
			exports[importPath] = file
		}
	}
	list(nil, "./...")
	for importPath := range exports {
		if !strings.Contains(importPath, "/internal/") {
			header += fmt.Sprintf("import %s %q\n", path.Base(importPath), importPath)
		}
	}
	var native []string
	for name, importPath := range docImports {
		if header += fmt.Sprintf("import %s %q\n", name, importPath); name != "js" {
			native = append(native, importPath)
		}
	}
	list(nil, native...)
	list([]string{"GOOS=js", "GOARCH=wasm"}, docImports["js"])
	return exports, header + docVariables + "\n"
}
