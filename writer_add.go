package gamepak

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/gamepak/gamepak/internal/encode"
	"github.com/gamepak/gamepak/internal/format"
	"github.com/gamepak/gamepak/internal/osfile"
	"github.com/gamepak/gamepak/internal/tree/glob"
	"github.com/gamepak/gamepak/internal/tree/names"
	"github.com/gamepak/gamepak/internal/tree/scan"
)

// AddFunc adds a file of size bytes. While the pack is written, open is called
// once or more, from any goroutine, and must give the same content each time.
//
// As in all the Add methods, backslashes in name become slashes, and a name
// that the format cannot hold is an error.
func (w *Writer) AddFunc(name string, size int64, open func() (io.ReadCloser, error)) error {
	if size < 0 {
		return fmt.Errorf("%s: its size is negative", name)
	}
	return w.add(encode.Source{Path: name, Size: size, Open: open}, w.options.RawKeys)
}

// AddBytes adds a file. It does not copy content, which must not change until
// the pack is written.
func (w *Writer) AddBytes(name string, content []byte) error {
	return w.addSection(name, bytes.NewReader(content), int64(len(content)))
}

// AddReader adds what r holds, reading it at once. Past 16 MiB in all, such
// content waits in a temporary file, which [Writer.Close] removes.
func (w *Writer) AddReader(name string, r io.Reader) error {
	content, err := w.spool.keep(r)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return w.addSection(name, content, content.Size())
}

// addSection keeps content an io.ReaderAt, so that it is sampled as a file on disk is.
func (w *Writer) addSection(name string, content io.ReaderAt, size int64) error {
	return w.AddFunc(name, size, func() (io.ReadCloser, error) { return section{io.NewSectionReader(content, 0, size)}, nil })
}

type section struct{ *io.SectionReader }

func (section) Close() error { return nil }

// Close drops what [Writer.AddReader] has kept. Other Writers need no closing.
func (w *Writer) Close() error { return w.spool.close() }

// AddFile adds the file at path on disk.
func (w *Writer) AddFile(name, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !osfile.IsFile(info.Mode()) {
		return fmt.Errorf("%s is not a regular file", path)
	}
	return w.addDiskFile(name, path, info.Size(), 0)
}

func (w *Writer) addDiskFile(name, path string, size, modTime int64) error {
	open := func() (io.ReadCloser, error) { return os.OpenFile(path, os.O_RDONLY|osfile.NoPoll, 0) }
	return w.add(encode.Source{Path: name, Origin: path, Size: size, ModTime: modTime, Open: open}, w.options.RawKeys)
}

// AddFS adds every file of fsys. To pack a folder by the usual rules, pass
// what [ScanFolder] returns. To convert a pack, pass its [*Archive].
func (w *Writer) AddFS(fsys fs.FS) error {
	switch fsys := fsys.(type) {
	case *Archive:
		return w.addArchive(fsys)
	case *Folder:
		return w.addFolder(fsys)
	}
	files, err := listFiles(fsys)
	if err != nil {
		return err
	}
	if _, err := files.withSlashes(); err != nil {
		return err
	}
	for _, e := range files {
		if err := w.AddFunc(e.Path, e.Size, func() (io.ReadCloser, error) { return fsys.Open(e.Path) }); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) addFolder(f *Folder) error {
	needsSide := w.format == Fores && f.side == ""
	w.sources = slices.Grow(w.sources, len(f.files))
	for i := range f.files {
		e, modTime := &f.files[i], int64(0)
		if needsSide && scan.IsForOtherSide(e.Path, "client") {
			return fmt.Errorf("%w: %s must not reach players", ErrNoSide, f.diskPath(e.Path))
		}
		if f.modTimes != nil {
			modTime = f.modTimes[i]
		}
		if err := w.addDiskFile(e.Path, f.diskPath(e.Path), e.Size, modTime); err != nil {
			return err
		}
	}
	w.warnings = slices.Concat(w.warnings,
		glob.Warnings("include", f.UnmatchedIncludes), glob.Warnings("exclude", f.UnmatchedExcludes))
	return nil
}

// AddEntry adds, as name, the file that a has at path or under that [Entry.Key].
// Its content is checked as it is copied, and a must stay open until then.
func (w *Writer) AddEntry(name string, a *Archive, path string) error {
	e := a.byKey(path)
	if e == nil {
		return a.files.notFound("open", path)
	}
	return w.addEntry(name, a, e, w.options.RawKeys)
}

// addArchive keeps raw keys within one format, since its engine looks those up.
func (w *Writer) addArchive(a *Archive) error {
	if err := a.CheckPatch(); err != nil {
		return err
	}
	if err := a.checkWhole(addSizes(a.files.size(), a.raw.size())); err != nil {
		return err
	}
	w.sources = slices.Grow(w.sources, len(a.files))
	if a.Format() == w.format {
		for e := range a.stored() {
			if err := w.addEntry(e.Path, a, e, true); err != nil {
				return err
			}
		}
		return nil
	}
	for i := range a.files {
		if err := w.addEntry(a.files[i].Path, a, &a.files[i], false); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) addEntry(name string, a *Archive, e *format.Entry, rawKey bool) error {
	payload := a.asPayload(e)
	s := encode.Source{Path: name, Size: e.Size, Open: payload.Open, Packed: true}
	if e.Size > cheapSize {
		s.Identity = struct {
			*Archive
			format.Entry
		}{a, nameless(e)}
	}
	s.Stored = !e.Compressed && !w.options.CompressStored
	if e.Compressed && !w.options.Recompress {
		s.Encoded = payload
	}
	return w.add(s, rawKey)
}

func (a *Archive) asPayload(e *format.Entry) *encode.Payload {
	return &encode.Payload{
		Format: a.rules, Bytes: a.payload(e), Compressed: e.Compressed,
		Open: func() (io.ReadCloser, error) { return a.newFile(e), nil },
	}
}

func (w *Writer) add(s encode.Source, rawKey bool) error {
	rules, err := w.format.rules()
	if err != nil {
		return err
	}
	rawKey = rawKey && rules.RawKeys
	if !rawKey {
		s.Path = toSlashes(s.Path)
	}
	limits := format.Limits{}.OrDefaults()
	if err := limits.CheckPath(s.Path); err != nil {
		return err
	}
	switch clean, inside := names.Clean(s.Path); {
	case !inside || clean == "." || clean != s.Path && !rawKey:
		return fmt.Errorf(`a pack cannot hold the name %q: it must be relative and UTF-8, with no empty, "." or ".." part`, s.Path)
	case strings.ContainsAny(s.Path, rules.ForbiddenInPaths):
		return fmt.Errorf("%s cannot hold the name %q: it forbids %q", w.format, s.Path, rules.ForbiddenInPaths)
	}
	w.sources = append(w.sources, s)
	return nil
}

// listFiles returns the files of any file system.
func listFiles(fsys fs.FS) (listing, error) {
	switch fsys := fsys.(type) {
	case *Archive:
		return fsys.files, fsys.checkWhole(fsys.files.size())
	case *Folder:
		return fsys.files, nil
	}
	var files listing
	err := fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		info, err := fs.Stat(fsys, name)
		if err != nil {
			return err
		}
		if !osfile.IsFile(info.Mode()) {
			return fmt.Errorf("%s is not a regular file", name)
		}
		files = append(files, format.Entry{Path: name, Size: info.Size()})
		return nil
	})
	return latestByPath(files, entryPath), err
}

// withSlashes maps the names that lose a backslash in a pack to what they were.
// Two files that become one name are an error.
func (l listing) withSlashes() (original map[string]string, err error) {
	original = map[string]string{}
	for name := range l.paths() {
		slashed := toSlashes(name)
		if slashed == name {
			continue
		}
		if other, taken := original[slashed]; taken || l.find(slashed) != nil {
			return nil, fmt.Errorf("%q and %q become one name in a pack; rename one", name, cmp.Or(other, slashed))
		}
		original[slashed] = name
	}
	return original, nil
}

func toSlashes(name string) string { return strings.ReplaceAll(name, `\`, "/") }
