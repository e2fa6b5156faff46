package gamepak

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/encode"
	"github.com/gamepak/gamepak/internal/format/appended"
	"github.com/gamepak/gamepak/internal/osfile"
	"github.com/gamepak/gamepak/internal/pairfile"
	"github.com/gamepak/gamepak/internal/secret"
)

// inspector returns the function that refuses content which must not ship. It
// passes over files of other packs, which have shipped already.
func (w *Writer) inspector(s *encode.Source) func(piece []byte) error {
	search := secret.Search{Name: s.Path, Size: s.Size}
	return func(piece []byte) error {
		name := cmp.Or(s.Origin, s.Path)
		if s.OnDisk && s.Size < lfsPointerLimit && isLFSPointer(piece) {
			return fmt.Errorf("%w: %s only stands for its content; fetch that with 'git lfs pull'", ErrLFSPointer, name)
		}
		if s.Packed || w.options.AllowSecrets {
			return nil
		}
		if kind := search.Next(piece); kind != "" {
			return fmt.Errorf("%w: %s is %s, or holds one", ErrSecret, name, kind)
		}
		return nil
	}
}

// Git LFS specifies that a pointer is shorter than this.
const lfsPointerLimit = 1024

func isLFSPointer(content []byte) bool {
	return bytes.HasPrefix(content, []byte("version https://git-lfs.github.com/spec/")) &&
		bytes.Contains(content, []byte("\noid sha256:"))
}

// checkReplaceable fails if writing to path would destroy anything but an earlier build.
func (w *Writer) checkReplaceable(path string) error {
	fsys := disk.OrOS(w.options.Disk)
	old, err := fsys.Stat(path)
	// Writing reports what is wrong with a path that holds no file.
	if w.options.Force || err != nil || old.Size() == 0 || !osfile.IsFile(old.Mode()) {
		return nil
	}
	if program := w.options.AppendTo; program != "" {
		if info, err := fsys.Stat(program); program == path || err == nil && os.SameFile(info, old) {
			return nil
		}
	}
	_, nameErr := FormatFor(path)
	switch kind, err := kindOfFile(fsys, path); {
	case err != nil:
		return err
	case kind == programWithPack && w.options.AppendTo == "":
		return fmt.Errorf("%s is a program with a pack appended: %w with a bare pack", path, ErrWouldReplace)
	case kind == otherFile && nameErr != nil: // with a pack's name, it is a damaged pack
		return fmt.Errorf("%s exists and is no pack: %w", path, ErrWouldReplace)
	}
	return nil
}

// isEarlierBuild reports whether the file at path, which lies beside the output, is a
// pack to leave out. It opens only files whose names make that likely.
func (o FolderOptions) isEarlierBuild(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	switch format, err := FormatFor(path); {
	case err == nil && format == o.KeepPacks:
		return false
	case extension == ".foindex" || extension == pairfile.BackupSuffix || pairfile.IsPatch(path):
		return true
	case err != nil && extension != "" && extension != ".exe" && extension != filepath.Ext(o.Output):
		return false
	}
	kind, _ := kindOfFile(disk.OS, path) // packing it will report the error
	return kind != otherFile
}

type fileKind int

const (
	otherFile fileKind = iota
	barePack
	programWithPack
)

// kindOfFile goes by the magic numbers alone, so a damaged pack is still a pack.
func kindOfFile(fsys disk.FS, path string) (fileKind, error) {
	p, err := Opener{NoMmap: true, Disk: fsys}.openFile(path)
	if err != nil {
		return otherFile, err
	}
	defer p.Close()
	start, err := p.start()
	if err != nil {
		return otherFile, p.blame(err)
	}
	if formatStarting(start) != nil {
		return barePack, nil
	}
	if _, err := appended.Find(p, p.Size()); err == nil || errors.Is(err, appended.ErrBadFooter) {
		return programWithPack, nil
	}
	return otherFile, nil
}
