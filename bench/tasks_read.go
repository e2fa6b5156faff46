package main

import (
	"archive/zip"
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"github.com/gamepak/gamepak"
)

// withFiles opens a pack, or a ZIP with archive/zip. The second argument of use lists it.
func withFiles(path string, use func(fsys fs.FS, names func() []string) error) error {
	if filepath.Ext(path) != ".zip" {
		return withPack(path, func(a *gamepak.Archive) error {
			return use(a, func() []string { return slices.Collect(a.Paths()) })
		})
	}
	z, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer z.Close()
	return use(z, func() (names []string) {
		for _, f := range z.File {
			names = append(names, f.Name)
		}
		return names
	})
}

func (m *meter) readFiles(fsys fs.FS, names []string) error {
	for _, name := range names {
		content, err := fs.ReadFile(fsys, name)
		if err != nil {
			return err
		}
		m.figures[read] += float64(len(content))
	}
	return nil
}

func readTask(_ context.Context, m *meter, args []string) error {
	return withFiles(args[0], func(fsys fs.FS, names func() []string) error { return m.readFiles(fsys, names()) })
}

func readIntoTask(_ context.Context, m *meter, args []string) error {
	return withPack(args[0], func(a *gamepak.Archive) (err error) {
		var content []byte
		for name := range a.Paths() {
			if content, err = a.ReadInto(content, name); err != nil {
				return err
			}
			m.figures[read] += float64(len(content))
		}
		return nil
	})
}

func openTask(_ context.Context, m *meter, args []string) error {
	return withFiles(args[0], func(fsys fs.FS, _ func() []string) error { return m.readFiles(fsys, args[1:]) })
}

func streamTask(_ context.Context, m *meter, args []string) error {
	pieceSize, err := strconv.Atoi(args[1])
	if err != nil {
		return err
	}
	piece := make([]byte, pieceSize)
	return withFiles(args[0], func(fsys fs.FS, names func() []string) error {
		for _, name := range names() {
			f, err := fsys.Open(name)
			if err != nil {
				return err
			}
			n, err := drain(f, piece)
			if err := errors.Join(err, f.Close()); err != nil {
				return err
			}
			m.figures[read] += float64(n)
		}
		return nil
	})
}

// drain reads r to its end. Unlike io.Copy, it adds next to nothing to the cost of a read.
func drain(r io.Reader, piece []byte) (total int64, err error) {
	for err == nil {
		var n int
		n, err = r.Read(piece)
		total += int64(n)
	}
	if err == io.EOF {
		err = nil
	}
	return total, err
}

// seekTask visits the same places as peers/physfs.c.
func seekTask(_ context.Context, m *meter, args []string) error {
	const seeks, pieceSize = 32, 4096
	return withPack(args[0], func(a *gamepak.Archive) error {
		f, err := a.OpenFile(args[1])
		if err != nil {
			return err
		}
		defer f.Close()
		entry, _ := a.Entry(args[1])
		piece := make([]byte, pieceSize)
		for i := int64(1); i <= seeks; i++ {
			n, err := f.ReadAt(piece, i*2654435761%(entry.Size-pieceSize))
			if err != nil {
				return err
			}
			m.figures[read] += float64(n)
		}
		return nil
	})
}

func lookupTask(_ context.Context, m *meter, args []string) error {
	return withFiles(args[0], func(fsys fs.FS, names func() []string) error {
		if a, ok := fsys.(*gamepak.Archive); ok {
			return m.lookUp(names(), func(name string) bool { _, ok := a.Entry(name); return ok })
		}
		return m.lookUp(names(), func(name string) bool { _, err := fs.Stat(fsys, name); return err == nil })
	})
}

// lookUp times a million lookups of names, in random order.
func (m *meter) lookUp(names []string, found func(name string) bool) error {
	const lookups = 1_000_000
	r := rand.New(rand.NewPCG(1, 1))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	m.restart()
	for range lookups {
		if name := names[r.IntN(len(names))]; !found(name) {
			return &fs.PathError{Op: "look up", Path: name, Err: fs.ErrNotExist}
		}
	}
	runtime.ReadMemStats(&after)
	m.figures[allocs] = float64((after.Mallocs - before.Mallocs) / lookups)
	return nil
}
