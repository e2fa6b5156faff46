package manifest

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gamepak/gamepak/internal/tree/names"
)

const (
	// RecordsDir is the folder of an install in which the updater keeps its own files.
	RecordsDir = ".gamepak"

	maxPath = 4096
	maxName = 255
)

// CheckPath refuses a path that could reach outside an install or into its [RecordsDir].
func CheckPath(name string) error {
	top, _, _ := strings.Cut(name, "/")
	var fault string
	switch {
	case !isText(name):
		fault = "it must be UTF-8, with no control character or backslash"
	case !names.Valid(name):
		fault = "it must be relative, with no . or .. in it"
	case len(name) > maxPath || isTooLong(name) && slices.ContainsFunc(strings.Split(name, "/"), isTooLong):
		fault = fmt.Sprintf("it may take %d bytes, and each name in it %d", maxPath, maxName)
	case isRecordsDir(top):
		fault = "the updater keeps its own files in " + RecordsDir
	default:
		return nil
	}
	return fmt.Errorf("path %q: %s", name, fault)
}

func isText(s string) bool {
	return utf8.ValidString(s) &&
		!strings.ContainsFunc(s, func(r rune) bool { return r == '\\' || unicode.IsControl(r) })
}

func isTooLong(name string) bool { return len(name) > maxName }

// isRecordsDir also knows the other spellings that some disks accept: the short
// name of Windows, and on HFS+ any with invisible characters.
func isRecordsDir(name string) bool {
	name = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, name)
	name = names.Fold(name)
	return name == names.Fold(RecordsDir) || strings.HasPrefix(name, names.Fold("gamepa~"))
}

// Check refuses files that cannot all be installed inside one folder on a
// platform. An empty platform stands for every one.
func (c Catalog) Check(platform string) error {
	var nesting names.Nesting
	paths := make([]string, len(c))
	for i, f := range c {
		if err := CheckPath(f.Path); err != nil {
			return err
		}
		if i > 0 && paths[i-1] == f.Path {
			return fmt.Errorf("%q is listed twice", f.Path)
		}
		if above, found := nesting.Next(f.Path); found {
			return fmt.Errorf("%q lies below %q, which is listed itself", f.Path, above)
		}
		if f.Kind == Link && !staysInside(f) {
			return fmt.Errorf("link %q leads to %q; it must be relative, and stay inside the release", f.Path, f.Target)
		}
		paths[i] = f.Path
	}
	var problems []string
	switch system, _, _ := strings.Cut(platform, "-"); system {
	case "", "windows":
		problems = names.Unportable(slices.Values(paths))
	case "darwin", "ios", "android":
		problems = names.Clashes(slices.Values(paths))
	}
	if len(problems) > 0 {
		return errors.New(problems[0])
	}
	return nil
}

// staysInside can go by the text alone. A clean target has .. only at its start,
// where it climbs through real folders, and any link that it then meets stays inside too.
func staysInside(link File) bool {
	if !isText(link.Target) || path.IsAbs(link.Target) || path.Clean(link.Target) != link.Target ||
		strings.Contains(link.Target, ":") {
		return false
	}
	return CheckPath(path.Join(path.Dir(link.Path), link.Target)) == nil
}
