package scan

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/tree/glob"
)

const ignoreFile = ".gamepakignore"

// outerIgnores is an ignore file above the scanned folder.
type outerIgnores struct {
	patterns glob.List
	prefix   string // the path from its folder to the scanned one, with a slash
}

// readOuterIgnores returns the ignore files above dir, nearest first, up to the
// root of its Git repository. Outside a repository it takes all of them, so
// that a copy of a checkout without its .git gives the same pack.
func readOuterIgnores(dir string) (outer []outerIgnores, err error) {
	for prefix := ""; dir != filepath.Dir(dir) && !exists(Join(dir, ".git")); {
		prefix, dir = filepath.Base(dir)+"/"+prefix, filepath.Dir(dir)
		if path := Join(dir, ignoreFile); exists(path) {
			patterns, err := readIgnores(path)
			if err != nil {
				return nil, err
			}
			outer = append(outer, outerIgnores{patterns, prefix})
		}
	}
	return outer, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func readIgnores(path string) (glob.List, error) {
	// A pipe or a device would never end.
	if info, err := os.Stat(path); err == nil && !fileio.IsFile(info.Mode()) {
		return nil, fmt.Errorf("%s is not a regular file; remove it, or make it a file of patterns", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	list, err := glob.ParseIgnoreFile(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return list, nil
}

// ignoreLists yields the ignore files that apply to name, which lies in f,
// nearest first. With each comes the path from its folder to name.
func (s *scanner) ignoreLists(f *folder, name string) iter.Seq2[glob.List, string] {
	return func(yield func(glob.List, string) bool) {
		for above := f; above != nil; above = above.parent {
			if !yield(above.ignores, name[len(above.prefix):]) {
				return
			}
		}
		for _, outer := range s.outer {
			if !yield(outer.patterns, outer.prefix+name) {
				return
			}
		}
	}
}

// isIgnored lets the nearest ignore file that matches name decide.
func (s *scanner) isIgnored(f *folder, name string, isFolder bool) bool {
	for list, path := range s.ignoreLists(f, name) {
		if ignored, decided := list.Match(path, isFolder); decided {
			return ignored
		}
	}
	return false
}

// isKeptByName reports whether a ! line asks for name in particular.
func (s *scanner) isKeptByName(f *folder, name string, isFolder bool) bool {
	for list, path := range s.ignoreLists(f, name) {
		if list.KeepsByName(path, isFolder) {
			return true
		}
	}
	return false
}
