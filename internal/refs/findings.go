package refs

import (
	"context"
	"io/fs"
	"sync"

	"github.com/gamepak/gamepak/check"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/parallel"
)

// OptionErrors returns an error finding, in no file, for each message about a build's options.
func OptionErrors(messages []string) (findings []check.Finding) {
	for _, message := range messages {
		findings = append(findings, check.Place{}.Errorf("%s", message))
	}
	return findings
}

// The sizes of a Git LFS pointer with its three usual lines. Other files are not opened, which
// keeps a check fast. The writer finds the rare pointer that has more lines.
const minLFSPointer, maxLFSPointer = 125, 148

// LFSPointers returns an error finding for each of files that is a Git LFS pointer. The only error is the context's.
func LFSPointers(ctx context.Context, fsys fs.FS, files []check.File) (findings []check.Finding, err error) {
	var candidates []string
	for _, f := range files {
		if minLFSPointer <= f.Size && f.Size <= maxLFSPointer {
			candidates = append(candidates, f.Path)
		}
	}
	var mu sync.Mutex
	err = parallel.Each(ctx, candidates, func(_ context.Context, name string) error {
		if content, _ := fs.ReadFile(fsys, name); fileio.IsLFSPointer(content) { // the writer reports a failed read
			mu.Lock()
			defer mu.Unlock()
			findings = append(findings, check.Place{File: name}.Errorf(
				"this is a Git LFS pointer; fetch the file's content with 'git lfs pull'"))
		}
		return nil
	})
	return findings, err
}
