package build

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"github.com/gamepak/gamepak/internal/tree/notify"
)

// Watch is [Run], at once and again after each edit to the build file or a source.
// It hands every outcome to built, and goes on after a build that failed. It
// returns when ctx ends, with its error, or if the files cannot be watched.
func Watch(ctx context.Context, path string, o Options, built func(*Result, error)) error {
	for {
		if err := watchSources(ctx, path, o, built); err != nil {
			return err
		}
	}
}

// watchSources builds after each edit until the build file, which says what to watch, has changed.
func watchSources(ctx context.Context, path string, o Options, built func(*Result, error)) error {
	text, err := os.ReadFile(path)
	if ignoreAbsence(err) != nil {
		return err
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	w, err := notify.New(watched(absolute))
	if err != nil {
		return err
	}
	defer w.Close()
	for {
		if now, _ := os.ReadFile(path); !bytes.Equal(now, text) {
			return nil
		}
		result, err := Run(ctx, path, o)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		built(result, err)
		if _, err := w.Wait(ctx, nil); err != nil {
			return err
		}
	}
}

// watched returns what a build reads. It skips what a build writes, or each would start the next.
func watched(path string) notify.Options {
	o := notify.Options{Files: []string{path, filepath.Join(filepath.Dir(path), ".gamepakignore")}}
	f, err := load(path)
	if err != nil {
		return o
	}
	for _, dir := range f.sources() {
		o.Trees = append(o.Trees, dir.Value)
	}
	own := f.ownFiles()
	o.Skip = func(path string) bool {
		return path == own.state || own.has(path) || !f.scan.Hidden && notify.Hidden(path)
	}
	return o
}
