package patch

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/pairfile"
)

// A Compaction describes what [Compact] did.
type Compaction struct {
	Base    string `json:"base"` // the path of the base afterwards
	Files   int    `json:"files"`
	OldSize int64  `json:"old_size"` // of base and patch
	NewSize int64  `json:"new_size"`
	// Unchanged means that there was no commit to fold in.
	Unchanged bool `json:"unchanged"`
	// Dropped says why a patch was deleted, and not folded in.
	Dropped gamepak.PatchProblem `json:"dropped,omitempty"`
}

// Compact replaces a pair with a base that holds the same files. Payloads are
// checked and copied, not compressed again.
//
// The new base goes beside the patch: a base in another folder is only read.
func Compact(ctx context.Context, pair gamepak.Pair, o Options) (Compaction, error) {
	if err := checkPaths(pair); err != nil {
		return Compaction{}, err
	}
	dir := filepath.Dir(pair.Patch)
	base := filepath.Join(dir, filepath.Base(pair.Base))
	if pairfile.PatchOf(base) != filepath.Clean(pair.Patch) {
		return Compaction{}, fmt.Errorf("cannot compact %s: its patch is not named after %s", pair.Patch, pair.Base)
	}
	held, err := disk.Hold(ctx, o.fsys(), dir)
	if err != nil {
		return Compaction{}, err
	}
	defer held.Close()
	o.Disk = held

	// The new base is staged under a name of its own, because Windows will
	// replace the old one only after this call has closed it.
	staged := filepath.Join(dir, "."+filepath.Base(base)+".compacted")
	result, err := stage(ctx, pair, staged, o)
	switch {
	case err != nil:
	case !result.Unchanged:
		result.Base, err = base, Install(ctx, staged, base, o)
	case base == filepath.Clean(pair.Base):
		err = pairfile.Tidy(held, base)
	default:
		result.Dropped = "" // it may belong to a base beside it
	}
	return result, errors.Join(err, disk.Discard(held, staged))
}

func stage(ctx context.Context, pair gamepak.Pair, staged string, o Options) (Compaction, error) {
	current, info, err := open(pair, o)
	if err != nil {
		return Compaction{}, err
	}
	defer current.Close()
	result := Compaction{Base: pair.Base, Files: info.Files, OldSize: info.PackSize, NewSize: info.PackSize}
	if info.Patch != nil {
		result.Dropped = info.Patch.Ignored
	}
	if result.Unchanged = info.Patch == nil || result.Dropped != ""; result.Unchanged {
		return result, nil
	}
	w := o.newWriter()
	if err := w.AddFS(current); err != nil {
		return result, err
	}
	summary, err := w.WriteFile(ctx, staged)
	result.NewSize = summary.PackSize
	return result, err
}

// Install moves the finished and synced fores pack at staged to base, which must
// be on the same file system, and retires the old base's patch and backup. It
// checks only the header: verify a pack that came from elsewhere first.
func Install(ctx context.Context, staged, base string, o Options) error {
	fsys := o.fsys()
	pack, err := fsys.Open(staged)
	if err != nil {
		return err
	}
	defer pack.Close()
	return pairfile.Supersede(ctx, fsys, base, pack, func() error {
		if err := fsys.Rename(staged, base); err != nil {
			return err
		}
		return fsys.SyncDir(filepath.Dir(base))
	})
}

// Remove deletes whichever exist of a base, its patch and its backup.
func Remove(ctx context.Context, base string, o Options) error {
	return pairfile.Remove(ctx, o.fsys(), base)
}
