package release

import (
	"bytes"
	"debug/elf"
	"debug/macho"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/dist/manifest"
)

// ErrPlatform means that a change names no platform, and the channel has files only for particular ones.
var ErrPlatform = errors.New("it is not said which platform the files are for")

// Players ask for their platform in Go's words, so any other spelling would reach none.
var (
	systems       = []string{"windows", "darwin", "linux", "android", "ios", "js", "freebsd", "openbsd", "netbsd"}
	architectures = []string{"amd64", "arm64", "386", "arm", "wasm", "riscv64", "loong64", "ppc64le"}
)

func checkPlatform(platform string) error {
	system, architecture, _ := strings.Cut(platform, "-")
	if !slices.Contains(systems, system) || !slices.Contains(architectures, architecture) {
		return fmt.Errorf("platform %q is not OS-ARCH, with one of %s and one of %s; macOS is darwin, and x64 is amd64",
			platform, strings.Join(systems, " "), strings.Join(architectures, " "))
	}
	return nil
}

func isWindows(platform string) bool { return strings.HasPrefix(platform, "windows-") }

// systemsOf returns the systems that can run a file with this start, or nil if it is no program.
func systemsOf(start []byte) []string {
	startsWith := func(magics ...string) bool {
		return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) })
	}
	switch {
	case startsWith("MZ"):
		return []string{"windows"}
	case startsWith("\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"):
		return []string{"darwin", "ios"}
	case startsWith("\x7fELF"):
		return []string{"linux", "android", "freebsd", "openbsd", "netbsd"}
	case startsWith("#!"):
		return systems[1:]
	}
	return nil
}

// architecturesOf returns the architectures that can run an ELF or Mach-O file with this start,
// or nil if it cannot tell.
func architecturesOf(start []byte) []string {
	switch {
	case len(start) < startSize:
	case bytes.HasPrefix(start, []byte(elf.ELFMAG)):
		return map[elf.Machine][]string{
			elf.EM_X86_64: {"amd64"}, elf.EM_386: {"386", "amd64"},
			elf.EM_AARCH64: {"arm64"}, elf.EM_ARM: {"arm", "arm64"},
		}[elf.Machine(binary.LittleEndian.Uint16(start[18:]))]
	case binary.LittleEndian.Uint32(start) == macho.Magic64:
		return map[macho.Cpu][]string{
			macho.CpuAmd64: {"amd64", "arm64"}, macho.CpuArm64: {"arm64"},
		}[macho.Cpu(binary.LittleEndian.Uint32(start[4:]))]
	}
	return nil
}

// fits reports whether a list has a name, or is unknown.
func fits(list []string, name string) bool { return list == nil || slices.Contains(list, name) }

// startSize is how much of a file [systemsOf] and [architecturesOf] need.
const startSize = 20

// readStart returns the first bytes of a file.
func (l *localFile) readStart() ([]byte, error) {
	f, err := l.open()
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, startSize))
}

// cleanLaunch returns the path in the release of a program that may be spelled as
// on Windows or, as a shell completes it, with its folder in front.
func cleanLaunch(launch, folder string) string {
	if launch == "" {
		return ""
	}
	launch = path.Clean(strings.ReplaceAll(launch, `\`, "/"))
	if inside, err := filepath.Rel(folder, launch); err == nil && folder != "" && filepath.IsLocal(inside) {
		if _, err := os.Lstat(filepath.Join(folder, launch)); err != nil {
			return filepath.ToSlash(inside)
		}
	}
	return launch
}

// markLaunch makes the tree's program executable, and refuses one for another system.
func markLaunch(t *tree) error {
	f := t.find(t.launch)
	switch {
	case f == nil && t.launch != "" && t.hasFolder(t.launch):
		return fmt.Errorf("%w: %s is a folder; name the program in it, which a macOS bundle has in Contents/MacOS",
			ErrLaunch, t.launch)
	case f == nil:
		return nil // checkTree reports it
	case f.Kind.IsPack() || f.Kind == manifest.Folder:
		return fmt.Errorf("%w: %s is a pack or a folder", ErrLaunch, t.launch)
	case f.Kind == manifest.Plain && !isWindows(t.platform):
		f.Kind = manifest.Executable
	}
	if f.local == nil || t.platform == "" {
		return nil
	}
	start, err := f.local.readStart()
	system, architecture, _ := strings.Cut(t.platform, "-")
	if !fits(systemsOf(start), system) || !fits(architecturesOf(start), architecture) {
		return fmt.Errorf("%w: %s is not a program for %s", ErrLaunch, f.local.path, t.platform)
	}
	return err
}
