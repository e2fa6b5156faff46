package writer

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/encode"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/pack"
)

// The refusals of the guards. The root package documents them.
var (
	ErrSecret       = errors.New("refusing to pack a secret")
	ErrLFSPointer   = errors.New("refusing to pack a Git LFS pointer")
	ErrWouldReplace = errors.New("refusing to replace it")
)

// inspector returns the function that refuses content which must not ship. It
// passes over files of other packs, which have shipped already, but not
// over those of a ZIP file.
func (o Options) inspector(s *encode.Source) func(piece []byte) error {
	search := secretSearch{name: s.Path, size: s.Size}
	name, inZip := cmp.Or(s.DiskPath, s.Path), s.IsPacked() && pack.IsZip(s.From.Archive())
	if inZip {
		name = pack.Parts(s.From.Archive())[0].Name + "!/" + name
	}
	return func(piece []byte) error {
		if (s.OnDisk || inZip) && s.Size < fileio.LFSPointerLimit && fileio.IsLFSPointer(piece) {
			return fmt.Errorf("%w: %s only stands for its content; fetch that with 'git lfs pull'", ErrLFSPointer, name)
		}
		if s.IsPacked() && !inZip || o.AllowSecrets {
			return nil
		}
		if kind := search.next(piece); kind != "" {
			return fmt.Errorf("%w: %s is %s, or holds one", ErrSecret, name, kind)
		}
		return nil
	}
}

// CheckReplaceable fails if writing to path would destroy anything but an earlier build.
func CheckReplaceable(w *Writer, path string) error {
	fsys := disk.OrOS(w.options.Disk)
	old, err := fsys.Stat(path)
	// Writing reports what is wrong with a path that holds no file.
	if w.options.Force || err != nil || old.Size() == 0 || !fileio.IsFile(old.Mode()) {
		return nil
	}
	if program := w.options.AppendTo; program != "" {
		if info, err := fsys.Stat(program); program == path || err == nil && disk.SameFile(info, old) {
			return nil
		}
	}
	_, nameErr := pack.FormatFor(path)
	switch kind, err := pack.KindOf(fsys, path); {
	case err != nil:
		return err
	case kind == pack.ProgramWithPack && w.options.AppendTo == "":
		return fmt.Errorf("%s is a program with a pack appended: %w with a bare pack", path, ErrWouldReplace)
	case kind == pack.OtherFile && nameErr != nil: // with a pack's name, it is a damaged pack
		return fmt.Errorf("%s exists and is no pack: %w", path, ErrWouldReplace)
	}
	return nil
}
