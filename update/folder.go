package update

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	"github.com/gamepak/gamepak/internal/fileio"
	foresfmt "github.com/gamepak/gamepak/internal/format/fores"
	"github.com/gamepak/gamepak/internal/tree/names"
)

// recordsDir is the subfolder with the updater's own files:
//
//	state.json      see state
//	NAME.listing    the fingerprint, identity and listing of a verified pack
//	staging/        downloads, and packs that are being built
const recordsDir = ".gamepak"

// A folder is where a player's packs are.
type folder struct {
	disk     disk.FS
	dir      string
	baseDir  string // see Options.BaseDir
	onOS     bool   // disk is the operating system's
	limits   gamepak.Limits
	progress func(gamepak.Progress)
}

func newFolder(dir string, o Options) folder {
	fsys := disk.OrOS(o.Disk)
	return folder{
		disk: fsys, dir: dir, baseDir: o.BaseDir, onOS: fsys == disk.OS, limits: o.Limits, progress: o.Progress,
	}
}

// locked creates and locks the folder, and returns a copy of f that works under
// that lock. It waits only as long as another program's short write takes.
func (f folder) locked(ctx context.Context) (folder, io.Closer, error) {
	if err := disk.MkdirAll(f.disk, f.dir); err != nil {
		return f, nil, err
	}
	wait, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	held, err := disk.Hold(wait, f.disk, f.dir)
	if errors.Is(err, disk.ErrLocked) && ctx.Err() == nil {
		return f, nil, fmt.Errorf("%s: %w; wait for that update to finish", f.dir, ErrBusy)
	} else if err != nil {
		return f, nil, err
	}
	f.disk = held
	return f, held, nil
}

func (f folder) packPath(name string) string    { return filepath.Join(f.dir, name) }
func (f folder) recordPath(name string) string  { return filepath.Join(f.dir, recordsDir, name) }
func (f folder) listingPath(name string) string { return f.recordPath(name + ".listing") }
func (f folder) stagingDir() string             { return f.recordPath("staging") }
func (f folder) stagingPath(name string) string { return filepath.Join(f.stagingDir(), name) }

// opener maps nothing, since Windows will not replace a mapped file.
func (f folder) opener() gamepak.Opener {
	return gamepak.Opener{Disk: f.disk, Limits: f.limits, NoMmap: true}
}

func (f folder) exists(path string) bool {
	_, err := f.disk.Stat(path)
	return path != "" && err == nil
}

// size returns a file's length, or 0 if there is none.
func (f folder) size(path string) int64 {
	if info, err := f.disk.Stat(path); path != "" && err == nil {
		return info.Size()
	}
	return 0
}

func (f folder) writeRecord(path string, data []byte) error {
	if err := disk.MkdirAll(f.disk, filepath.Dir(path)); err != nil {
		return err
	}
	return disk.WriteFile(f.disk, path, data, 0o666)
}

// checkSpace fails with [ErrNoSpace] if the disk is known to have less free.
func (f folder) checkSpace(need int64) error {
	if free, known := fileio.FreeSpace(f.dir); f.onOS && known && free < uint64(need) {
		return fmt.Errorf("%s: %w: the update needs %d MB and %d MB are free", f.dir, ErrNoSpace, need/1e6+1, free/1e6)
	}
	return nil
}

// packNames lists the files in dir that are named like packs.
func (f folder) packNames(dir string) (names []string) {
	files, _ := f.disk.ReadDir(dir) // it may not exist yet
	for _, file := range files {
		if !file.IsDir() && manifest.CheckPackName(file.Name()) == nil {
			names = append(names, file.Name())
		}
	}
	return names
}

func (f folder) hasPacks() bool {
	return len(f.packNames(f.dir)) > 0 || f.baseDir != "" && len(f.packNames(f.baseDir)) > 0
}

// baseFile returns path, or the path of the pack's backup if the engine's own
// updater stopped halfway through replacing it.
func (f folder) baseFile(path string) string {
	if backup := path + foresfmt.BackupSuffix; foresfmt.IsBase(path) && !f.exists(path) && f.exists(backup) {
		return backup
	}
	return path
}

// writableFiles returns those of a pack's files that exist in the writable folder.
func (f folder) writableFiles(name string) []string {
	path := f.packPath(name)
	return slices.DeleteFunc([]string{f.baseFile(path), foresfmt.PatchOf(path)},
		func(path string) bool { return !f.exists(path) })
}

// isSamePack reports whether two names mean one pack, as they may on a disk that ignores case.
func (f folder) isSamePack(a, b string) bool {
	if a == b || names.Fold(a) != names.Fold(b) {
		return a == b
	}
	for _, file := range []func(string) string{f.baseFile, foresfmt.PatchOf} {
		infoA, errA := f.disk.Stat(file(f.packPath(a)))
		infoB, errB := f.disk.Stat(file(f.packPath(b)))
		if errA == nil && errB == nil && disk.SameFile(infoA, infoB) {
			return true
		}
	}
	return false
}

// linkTarget returns the file that a pack in the writable folder is a symbolic
// link to, or "" if it is no link.
func (f folder) linkTarget(name string) (string, error) {
	if !f.onOS {
		return "", nil
	}
	path := f.packPath(name)
	if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return "", nil //nolint:nilerr // opening the pack reports any error that matters
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", fmt.Errorf("%s is a link to a file that cannot be reached; connect its disk, or delete the link: %w",
			path, err)
	}
	return target, nil
}

// stagedSizes returns the size of each file in the staging folder, by name.
func (f folder) stagedSizes() map[string]int64 {
	sizes := map[string]int64{}
	files, _ := f.disk.ReadDir(f.stagingDir()) // usually there is none
	for _, file := range files {
		sizes[file.Name()] = f.size(f.stagingPath(file.Name()))
	}
	return sizes
}

// clearStaging deletes the staged files of all packs but those to keep.
func (f folder) clearStaging(keep []*packPlan) error {
	files, err := f.disk.ReadDir(f.stagingDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, file := range files {
		needs := func(p *packPlan) bool { return strings.HasPrefix(file.Name(), stagingName(p.pack, "")) }
		if !slices.ContainsFunc(keep, needs) {
			err = errors.Join(err, f.disk.Remove(f.stagingPath(file.Name())))
		}
	}
	if err == nil && len(keep) == 0 {
		return f.disk.Remove(f.stagingDir())
	}
	return err
}
