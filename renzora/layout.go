package renzora

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/refs"
	"github.com/gamepak/gamepak/internal/tree/names"
)

const (
	packExt = ".rpak"
	// defaultRuntime is the program that launchers start when no other is given.
	defaultRuntime = "renzora"
)

// layout is the files that an export writes.
type layout struct {
	disk   disk.FS
	force  bool // a program may replace a file that is none
	pack   string
	extras []extra // for a server, the two launchers come first
	// serverProgram is the name of the program that the launchers start, or "" for a client.
	serverProgram string
}

// extra is a file beside the pack: a copy of another, or a script.
type extra struct {
	path   string
	source string
	text   string
}

func planLayout(out string, o ExportOptions) (*layout, error) {
	l := &layout{disk: disk.OrOS(o.Write.Disk), force: o.Write.Force, pack: out}
	var err error
	switch {
	case o.Write.AppendTo != "":
		err = l.addLibraries(o.Write.AppendTo)
	case o.Server:
		err = l.planServer(o.Runtime)
	default:
		err = l.planClient(o.Runtime)
	}
	if err != nil {
		return nil, err
	}
	if !o.Server && l.isServerPack() {
		return nil, fmt.Errorf(
			"%s is a server's pack; give the client's another name, or delete it and its launchers", l.pack)
	}
	return l, l.checkTargets()
}

func (l *layout) planClient(runtime string) error {
	if runtime != "" {
		if err := refuseSingleFile(runtime); err != nil {
			return err
		}
		program := l.programFor(runtime)
		l.pack = packFor(program)
		if err := l.addRuntime(runtime, program); err != nil {
			return err
		}
	}
	return l.checkPackName()
}

// programFor returns where the client's program goes, given what the output names.
func (l *layout) programFor(runtime string) string {
	out := l.pack
	if l.namesFolder() {
		return filepath.Join(out, filepath.Base(runtime))
	}
	if refs.Ext(out) == "rpak" {
		out = withoutExt(out)
		if !isWindowsProgram(runtime) && filepath.Ext(out) != "" {
			return out + ".bin" // or "game.v2" would look for game.rpak
		}
	}
	if isWindowsProgram(runtime) && !isWindowsProgram(out) {
		out += ".exe"
	}
	return out
}

func (l *layout) planServer(runtime string) error {
	if l.namesFolder() {
		l.pack = filepath.Join(l.pack, "server"+packExt)
	}
	if err := l.checkPackName(); err != nil {
		return err
	}
	program := filepath.Join(filepath.Dir(l.pack), filepath.Base(cmp.Or(runtime, defaultRuntime)))
	if names.Fold(packFor(program)) == names.Fold(filepath.Clean(l.pack)) {
		return fmt.Errorf("%s is where %s looks for the client's pack; give the server's another name",
			l.pack, filepath.Base(program))
	}
	if info, err := l.disk.Stat(l.pack); err == nil && info.Size() > 0 && !l.isServerPack() {
		return fmt.Errorf(
			"%s has no launcher beside it, so it may be the client's pack; "+
				"give the server's another name, or delete it", l.pack)
	}
	l.serverProgram = filepath.Base(program)
	l.extras = []extra{{path: withoutExt(l.pack) + ".sh"}, {path: withoutExt(l.pack) + ".bat"}}
	for _, script := range l.extras {
		if _, err := l.disk.Stat(script.path); err == nil && !l.isLauncher(script.path) {
			return fmt.Errorf(
				"a launcher would replace %s, which gamepak did not write; move it, or give the pack another name",
				script.path)
		}
	}
	if runtime == "" {
		return nil
	}
	return l.addRuntime(runtime, program)
}

func (l *layout) isServerPack() bool {
	_, err := l.disk.Stat(l.pack)
	return err == nil && (l.isLauncher(withoutExt(l.pack)+".sh") || l.isLauncher(withoutExt(l.pack)+".bat"))
}

func (l *layout) isLauncher(path string) bool {
	script, _ := disk.ReadFile(l.disk, path) // one that cannot be read is not known to be ours
	return bytes.Contains(script, []byte(launcherMark))
}

func (l *layout) namesFolder() bool {
	info, err := l.disk.Stat(l.pack)
	return err == nil && info.IsDir() || l.pack != "" && os.IsPathSeparator(l.pack[len(l.pack)-1])
}

func (l *layout) checkPackName() error {
	if refs.Ext(l.pack) != "rpak" {
		return fmt.Errorf("%s: a Renzora project exports to a file whose name ends in %s", l.pack, packExt)
	}
	return nil
}

// checkTargets refuses a layout in which one file would replace another, or a folder.
func (l *layout) checkTargets() error {
	seen := map[string]bool{}
	for _, path := range l.paths() {
		key := names.Fold(filepath.Clean(path))
		if seen[key] {
			return fmt.Errorf("two of the export's files would be named %s; choose another output", path)
		}
		seen[key] = true
		if info, err := l.disk.Stat(path); err == nil && info.IsDir() {
			return fmt.Errorf(
				"the export needs to write the file %s, but a folder has that name; choose another output", path)
		}
	}
	return nil
}

func (l *layout) paths() []string {
	paths := []string{l.pack}
	for _, e := range l.extras {
		paths = append(paths, e.path)
	}
	return paths
}

// within returns the names, in the project at dir, of the existing files that the export would replace.
func (l *layout) within(dir string) (inside []string) {
	root, err := realPath(dir)
	if err != nil {
		return nil // listing the project reports it
	}
	for _, path := range l.paths() {
		if path, err = realPath(path); err != nil {
			continue
		}
		if name, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(name) {
			inside = append(inside, filepath.ToSlash(name))
		}
	}
	return inside
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// packFor returns the pack that a program looks for beside itself.
func packFor(program string) string { return withoutExt(program) + packExt }

func withoutExt(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

func isWindowsProgram(path string) bool { return refs.Ext(path) == "exe" }
