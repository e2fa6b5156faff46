package update

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	"github.com/gamepak/gamepak/internal/fileio"
)

// keepPlayerMade copies aside what the update would otherwise destroy, and returns
// a note on each copy, even with an error.
func (f folder) keepPlayerMade(ctx context.Context, o origins) (notes []string, err error) {
	for _, l := range o.playerMade {
		copies, err := f.keep(ctx, f.writableFiles(l.name))
		if err != nil {
			return notes, err
		}
		notes = append(notes, fmt.Sprintf("%s is from no known release; it is kept as %s", l.name, copies))
	}
	for _, l := range o.foreignPatches {
		if slices.Contains(o.playerMade, l) {
			continue
		}
		copies, err := f.keep(ctx, []string{l.pair.Patch})
		if err != nil {
			return notes, err
		}
		notes = append(notes, fmt.Sprintf("the patch of %s is for another version; it is kept as %s", l.name, copies))
	}
	return notes, nil
}

// keep copies files to NAME.kept, or to the first of NAME.kept2 and so on that is
// free for all of them, and returns the copies' paths in words. A copy that an
// earlier run made is used again. It does not rename, because the game must never
// be without a pack.
func (f folder) keep(ctx context.Context, paths []string) (string, error) {
	suffix := ".kept"
	taken := func(path string) bool { return f.exists(path+suffix) && !f.sameBytes(ctx, path, path+suffix) }
	for n := 2; slices.ContainsFunc(paths, taken); n++ {
		suffix = fmt.Sprintf(".kept%d", n)
	}
	var copies []string
	for _, path := range paths {
		if copies = append(copies, path+suffix); f.exists(path + suffix) {
			continue
		}
		kept, err := f.stageCopy(ctx, path, path+suffix)
		if err != nil {
			return "", err
		}
		if err := kept.Commit(); err != nil {
			return "", err
		}
	}
	return strings.Join(copies, " and "), nil
}

func (f folder) sameBytes(ctx context.Context, a, b string) bool {
	if f.size(a) != f.size(b) {
		return false
	}
	ofA, errA := f.hashFile(ctx, a)
	ofB, errB := f.hashFile(ctx, b)
	return errA == nil && errB == nil && ofA == ofB
}

func (f folder) hashFile(ctx context.Context, path string) (manifest.Ref, error) {
	file, err := f.disk.Open(path)
	if err != nil {
		return manifest.Ref{}, err
	}
	defer file.Close()
	return manifest.Measure(fileio.Watch(ctx, io.NewSectionReader(file, 0, math.MaxInt64), nil))
}

// stageCopy copies a file to a replacement of another, for the caller to commit or close.
func (f folder) stageCopy(ctx context.Context, from, to string) (*disk.Replacement, error) {
	src, err := f.disk.Open(from)
	if err != nil {
		return nil, err
	}
	defer src.Close()
	dst, err := disk.Replace(f.disk, to, 0o666)
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(io.NewOffsetWriter(dst, 0), fileio.Watch(ctx, io.NewSectionReader(src, 0, math.MaxInt64), nil))
	if err == nil {
		err = dst.Sync()
	}
	if err != nil {
		_ = dst.Close() // err says more
		return nil, err
	}
	return dst, nil
}
