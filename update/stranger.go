package update

import (
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/manifest"
)

// keepStrangers copies aside each file that a pack is about to replace, and
// that no release put there. It copies, so that a pack which only looks like a
// stranger is never missing.
func (w *work) keepStrangers() error {
	for _, j := range w.jobs {
		if !j.replacesStranger() {
			continue
		}
		for _, path := range []string{filepath.Join(w.dir, j.pack.Name), j.old.pair.Patch} {
			if path == "" || w.size(path) < 0 {
				continue
			}
			kept, err := w.copyAside(path)
			if err != nil {
				return err
			}
			w.notes = append(w.notes, fmt.Sprintf("%s came from no release, and now a pack has its name; it is kept as %s", path, kept))
		}
	}
	return nil
}

func (j *job) replacesStranger() bool {
	owned := slices.ContainsFunc(j.state.Owned, func(name string) bool { return j.isOnePack(name, j.pack.Name) })
	if owned || j.method == Delta || j.old.id == j.pack.ID {
		return false
	}
	if j.state.Installed != nil {
		return true
	}
	// Before its first update a folder holds an installer's packs, of any age or health.
	own := j.old.keys()
	return j.old.sound && !slices.ContainsFunc(j.target, func(e manifest.Entry) bool { return e.Content.Size > 0 && own[e.Content] != "" })
}

// copyAside returns the name of the copy, which no file had.
func (f *folder) copyAside(path string) (string, error) {
	kept := path + ".kept"
	for n := 2; f.size(kept) >= 0; n++ {
		kept = fmt.Sprintf("%s.kept%d", path, n)
	}
	src, err := f.Disk.Open(path)
	if err != nil {
		return "", err
	}
	defer src.Close()
	dst, err := disk.Replace(f.Disk, kept, 0o666)
	if err != nil {
		return "", err
	}
	defer dst.Close()
	if _, err := io.Copy(io.NewOffsetWriter(dst, 0), io.NewSectionReader(src, 0, math.MaxInt64)); err != nil {
		return "", err
	}
	return kept, dst.Commit()
}
