package build_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/build"
	"github.com/gamepak/gamepak/internal/testkit"
)

const header = "source = \"assets\"\noutput = \"dist\"\n"

// A project is a folder with a build file.
type project struct {
	testing.TB
	dir string
}

// newProject makes a project whose files hold their own names.
func newProject(t testing.TB, buildFile string, files ...string) project {
	p := project{t, t.TempDir()}
	p.write("gamepak.toml", []byte(buildFile))
	for _, name := range files {
		p.write(name, []byte(name))
	}
	return p
}

func (p project) path(name string) string { return filepath.Join(p.dir, filepath.FromSlash(name)) }

func (p project) write(name string, content []byte) {
	testkit.Must(p, os.MkdirAll(filepath.Dir(p.path(name)), 0o777))
	testkit.Must(p, os.WriteFile(p.path(name), content, 0o666))
}

func (p project) read(name string) []byte {
	content, err := os.ReadFile(p.path(name))
	testkit.Must(p, err)
	return content
}

func (p project) run() (*build.Result, error) {
	return build.Run(p.Context(), p.path("gamepak.toml"), build.Options{})
}

func (p project) build() *build.Result {
	p.Helper()
	result, err := p.run()
	testkit.Must(p, err)
	return result
}

// contents returns the files of a pack.
func (p project) contents(name string) map[string]string {
	pack, err := gamepak.Open(p.path(name))
	testkit.Must(p, err)
	defer pack.Close()
	files := map[string]string{}
	for path := range pack.Paths() {
		content, err := fs.ReadFile(pack, path)
		testkit.Must(p, err)
		files[path] = string(content)
	}
	return files
}

// written returns the names of the packs that a build replaced.
func written(r *build.Result) (names []string) {
	for _, pack := range r.Packs {
		if pack.Written {
			names = append(names, filepath.Base(pack.Path))
		}
	}
	return names
}
