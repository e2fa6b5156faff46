package renzora

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/format/appended"
)

// refuseSingleFile fails for a program with a pack appended, which the engine
// would load in preference to the new one beside it.
func refuseSingleFile(program string) error {
	f, err := os.Open(program)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if _, err := appended.Find(f, info.Size()); err == nil {
		return fmt.Errorf(
			"%s has a pack appended, and would load that and not the new one; use the bare program", program)
	}
	return nil
}

// isOtherThanProgram reports whether path is a file with content that is no program.
func isOtherThanProgram(fsys disk.FS, path string) bool {
	if info, err := fsys.Stat(path); err != nil || info.Size() == 0 || !fileio.IsFile(info.Mode()) {
		return false
	}
	f, err := fsys.Open(path)
	if err != nil {
		return true
	}
	defer f.Close()
	start := make([]byte, 4<<10)
	n, _ := f.ReadAt(start, 0) // what cannot be read is not known to be a program
	return !appended.IsProgram(start[:n])
}

func (l *layout) addRuntime(runtime, program string) error {
	if !l.force && isOtherThanProgram(l.disk, program) && !isOtherThanProgram(disk.OS, runtime) {
		return fmt.Errorf("%s exists and is no program: %w", program, gamepak.ErrWouldReplace)
	}
	if err := l.addCopy(runtime, program); err != nil {
		return err
	}
	return l.addLibraries(runtime)
}

// addLibraries adds what the engine's program loads from its own folder: the
// shared libraries that it cannot start without, and its plugins.
func (l *layout) addLibraries(runtime string) error {
	for _, folder := range []string{".", "plugins"} {
		from := filepath.Join(filepath.Dir(runtime), folder)
		entries, err := os.ReadDir(from)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, e := range entries {
			if !isLibrary(e.Name()) || folder == "." && !isEngineLibrary(e.Name()) {
				continue
			}
			target := filepath.Join(filepath.Dir(l.pack), folder, e.Name())
			if err := l.addCopy(filepath.Join(from, e.Name()), target); err != nil {
				return err
			}
		}
	}
	return nil
}

func isEngineLibrary(name string) bool {
	name = strings.TrimPrefix(name, "lib")
	return strings.HasPrefix(name, "bevy_dylib") || strings.HasPrefix(name, "std-") ||
		strings.HasPrefix(name, "renzora.")
}

func (l *layout) addCopy(source, target string) error {
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return err
	case !fileio.IsFile(info.Mode()):
		return fmt.Errorf("%s is not a program or library, but a folder or a special file", source)
	case !sameFile(source, target):
		l.extras = append(l.extras, extra{path: target, source: source})
	}
	return nil
}

// write writes every file before it puts any in place, so that a failure to
// read or write leaves the previous build whole.
func (l *layout) write(ctx context.Context, w *gamepak.Writer) (gamepak.Summary, error) {
	if err := disk.MkdirAll(l.disk, filepath.Dir(l.pack)); err != nil {
		return gamepak.Summary{}, err
	}
	var staged []*disk.Replacement
	for _, e := range l.extras {
		if err := errors.Join(ctx.Err(), disk.MkdirAll(l.disk, filepath.Dir(e.path))); err != nil {
			return gamepak.Summary{}, err
		}
		r, err := disk.Replace(l.disk, e.path, 0o777)
		if err != nil {
			return gamepak.Summary{}, err
		}
		defer r.Close()
		if err := e.writeTo(io.NewOffsetWriter(r, 0)); err != nil {
			return gamepak.Summary{}, fmt.Errorf("write %s: %w", e.path, err)
		}
		if err := r.Sync(); err != nil {
			return gamepak.Summary{}, err
		}
		staged = append(staged, r)
	}
	summary, err := w.WriteFile(ctx, l.pack)
	for i := 0; i < len(staged) && err == nil; i++ {
		err = staged[i].Commit()
	}
	return summary, err
}

func (e extra) writeTo(w io.Writer) error {
	if e.source == "" {
		_, err := io.WriteString(w, e.text)
		return err
	}
	f, err := os.Open(e.source)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(w, f)
	return err
}
