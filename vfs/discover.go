package vfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/internal/dist/consistent"
	core "github.com/gamepak/gamepak/internal/pack"
)

// DiscoverOptions adjusts [Discover]. The zero value suits a desktop game.
type DiscoverOptions struct {
	// Path is where the assets are, and turns the search off. It is anything that [OpenLayer] opens.
	Path string
	// Args is searched for "--rpak PATH" or "--rpak=PATH" when Path is empty. Nil
	// stands for the program's own arguments.
	Args []string
	// Program is the program to look in and beside. Empty means the running one.
	Program string
	// APK is the installed Android package, as Context.getPackageCodePath gives it.
	APK string
	// Bytes is a pack from go:embed or from JavaScript. It is not copied.
	Bytes []byte
	// Loose lists the folders of loose files to try. Nil means "assets" beside the
	// program and then in the working folder; an empty list turns this step off.
	Loose []string

	Opener gamepak.Opener
}

// Origin is the kind of place in which [Discover] found the assets.
type Origin string

// The places, in the order in which they are tried.
const (
	Explicit Origin = "explicit" // DiscoverOptions.Path, or the --rpak argument
	Appended Origin = "appended" // a pack at the end of the program
	Beside   Origin = "beside"   // PROGRAM.rpak, .rayzr or .fores
	Bundle   Origin = "bundle"   // game.rpak, .rayzr or .fores in the APK's assets or an Apple app bundle
	Injected Origin = "injected" // DiscoverOptions.Bytes
	Loose    Origin = "loose"    // a folder
)

// Found is what [Discover] chose. Read its FS and close it, or mount its Layer.
// For a pack, the FS is a [*gamepak.Archive].
type Found struct {
	Layer
	Origin Origin
}

// String says what was chosen, for a log.
func (f Found) String() string { return fmt.Sprintf("%s (%s)", f.Name, f.Origin) }

// Discover opens the first place that has the game's assets; [Origin] gives the
// order. A place that exists but cannot be read is an error, so a broken install
// never runs on other assets. If no place has any, the error is [fs.ErrNotExist]
// and lists them all. In a folder that is between two releases, it waits briefly for
// the updater or fails with [gamepak.ErrInterrupted].
func Discover(o DiscoverOptions) (Found, error) {
	path, err := o.explicitPath()
	if err != nil {
		return Found{}, err
	}
	search := func() (Found, error) { return o.search(path) }
	return consistent.Open(o.Opener.Disk, []string{cmp.Or(path, locateProgram(o.Program))}, search, Found.Close)
}

// search opens path or, if that is empty, the first location that has assets.
func (o *DiscoverOptions) search(path string) (Found, error) {
	if path != "" {
		layer, err := OpenLayer(path, o.Opener)
		return Found{layer, Explicit}, err
	}
	if o.APK != "" {
		if _, err := os.Stat(o.APK); err != nil {
			return Found{}, err
		}
	}
	var tried []string
	for _, p := range o.locations() {
		layer, err := o.open(p)
		if err == nil {
			return Found{layer, p.origin}, nil
		}
		if !p.isAbsent(err) {
			return Found{}, err
		}
		tried = append(tried, p.String())
	}
	return Found{}, fmt.Errorf("no pack or loose assets found: %w; looked for:\n\t%s",
		fs.ErrNotExist, strings.Join(tried, "\n\t"))
}

func (o *DiscoverOptions) explicitPath() (string, error) {
	if o.Path != "" {
		return o.Path, nil
	}
	args := o.Args
	if args == nil && len(os.Args) > 0 {
		args = os.Args[1:]
	}
	for i, arg := range args {
		if arg == "--" {
			break
		}
		flag, path, joined := strings.Cut(arg, "=")
		if flag != "--rpak" {
			continue
		}
		if !joined && i+1 < len(args) {
			path = args[i+1]
		}
		if path == "" {
			return "", errors.New("--rpak needs the path of a pack")
		}
		return path, nil
	}
	return "", nil
}

// location is somewhere that assets may be.
type location struct {
	origin Origin
	path   string
}

func (p location) String() string {
	if p.origin == Appended {
		return "a pack appended to " + p.path + " (strip and UPX remove one)"
	}
	return p.path
}

// isAbsent reports whether an error from opening p says only that nothing is there.
func (p location) isAbsent(err error) bool {
	if p.origin == Appended {
		return errors.Is(err, gamepak.ErrNotPack)
	}
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, errors.ErrUnsupported) // a browser has no disk
}

func (o *DiscoverOptions) open(p location) (Layer, error) {
	var pack *gamepak.Archive
	var err error
	switch {
	case p.origin == Loose:
		return openFolderLayer(p.path)
	case p.origin == Injected:
		pack, err = o.Opener.OpenBytes(o.Bytes)
	case p.origin == Appended && o.Program == "":
		pack, err = o.Opener.OpenSelf()
	default:
		pack, err = o.Opener.Open(p.path)
	}
	return packLayer(p.path, pack, err)
}

func (o *DiscoverOptions) locations() []location {
	var locations []location
	addPacks := func(origin Origin, stems ...string) {
		for _, stem := range stems {
			for _, format := range core.Formats {
				locations = append(locations, location{origin, stem + format.Extensions[0]})
			}
		}
	}
	loose := []string{"assets"}
	if program := locateProgram(o.Program); program != "" {
		locations = append(locations, location{Appended, program})
		addPacks(Beside, stems(program)...)
		if resources := bundleResources(program); resources != "" {
			addPacks(Bundle, filepath.Join(resources, "game"))
		}
		loose = []string{filepath.Join(filepath.Dir(program), "assets"), "assets"}
	}
	if o.APK != "" {
		addPacks(Bundle, o.APK+"!/assets/game")
	}
	if o.Bytes != nil {
		locations = append(locations, location{Injected, "pack in memory"})
	}
	if o.Loose != nil {
		loose = o.Loose
	}
	for _, dir := range loose {
		locations = append(locations, location{Loose, dir})
	}
	return locations
}

// locateProgram returns a program's path with links resolved.
// The default is the running program, which a browser does not have.
func locateProgram(program string) string {
	if program == "" {
		program, _ = os.Executable()
	}
	if resolved, err := filepath.EvalSymlinks(program); err == nil && program != "" {
		return resolved
	}
	return program
}

// stems returns the names that a pack beside a program may have, less the format's
// extension: game for game.exe, and both game.x86_64 and game for game.x86_64.
func stems(program string) []string {
	extension := filepath.Ext(program)
	short := strings.TrimSuffix(program, extension)
	if strings.EqualFold(extension, ".exe") {
		return []string{short}
	}
	return slices.Compact([]string{program, short})
}

// bundleResources returns the resource folder of the Apple app bundle that a program is in, if any.
func bundleResources(program string) string {
	switch dir := filepath.Dir(program); {
	case strings.HasSuffix(filepath.ToSlash(dir), ".app/Contents/MacOS"):
		return filepath.Join(filepath.Dir(dir), "Resources")
	case strings.HasSuffix(dir, ".app"): // iOS
		return dir
	}
	return ""
}
