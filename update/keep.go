package update

import (
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/ctxio"
	"github.com/gamepak/gamepak/internal/dist/manifest"
)

// writableFiles returns those of a pack's files that lie in the writable folder.
func (f *folder) writableFiles(l *local) []string {
	return slices.DeleteFunc([]string{f.baseFile(filepath.Join(f.dir, l.name)), l.pair.Patch},
		func(path string) bool { return path == "" || f.size(path) < 0 })
}

// keep copies files to NAME.kept, or to the first of NAME.kept2 and so on that is
// free for all of them, and returns that ending. A copy that an earlier run made
// is used again. It does not rename, because the game must never miss a pack.
func (f *folder) keep(ctx context.Context, paths []string) (ending string, err error) {
	ending = ".kept"
	taken := func(path string) bool { return f.size(path+ending) >= 0 && !f.sameBytes(ctx, path, path+ending) }
	for n := 2; slices.ContainsFunc(paths, taken); n++ {
		ending = fmt.Sprintf(".kept%d", n)
	}
	for _, path := range paths {
		if f.size(path+ending) >= 0 {
			continue
		}
		kept, err := f.stageCopy(ctx, path, path+ending)
		if err != nil {
			return "", err
		}
		if err := kept.Commit(); err != nil {
			return "", err
		}
	}
	return ending, nil
}

func (f *folder) sameBytes(ctx context.Context, a, b string) bool {
	if f.size(a) != f.size(b) {
		return false
	}
	ofA, errA := f.hashFile(ctx, a)
	ofB, errB := f.hashFile(ctx, b)
	return errA == nil && errB == nil && ofA == ofB
}

func (f *folder) hashFile(ctx context.Context, path string) (manifest.Ref, error) {
	file, err := f.Disk.Open(path)
	if err != nil {
		return manifest.Ref{}, err
	}
	defer file.Close()
	return manifest.Measure(ctxio.Reader(ctx, io.NewSectionReader(file, 0, math.MaxInt64)))
}

// stageCopy copies a file to a replacement of another, for the caller to commit or close.
func (f *folder) stageCopy(ctx context.Context, from, to string) (*disk.Replacement, error) {
	src, err := f.Disk.Open(from)
	if err != nil {
		return nil, err
	}
	defer src.Close()
	dst, err := disk.Replace(f.Disk, to, 0o666)
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(io.NewOffsetWriter(dst, 0), ctxio.Reader(ctx, io.NewSectionReader(src, 0, math.MaxInt64)))
	if err == nil {
		err = dst.Sync()
	}
	if err != nil {
		_ = dst.Close() // err says more
		return nil, err
	}
	return dst, nil
}
