package lua

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/gamepak/gamepak"
)

// A pack is a loaded package. It is nil where the project is a folder.
type pack struct {
	io.ReaderAt // the file, or a copy of it
	archive     *gamepak.Archive
	file        *os.File // nil once it is copied
	info        fs.FileInfo
}

func (f folder) openPack(name string) (*pack, error) {
	file, err := f.openFile(name, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	p := &pack{ReaderAt: file, file: file}
	if p.info, err = file.Stat(); err == nil {
		p.archive, err = gamepak.OpenReaderAt(p, p.info.Size())
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, err), file.Close())
	}
	return p, nil
}

// isFile reports whether p has the file that info describes open.
func (p *pack) isFile(info fs.FileInfo) bool {
	return p != nil && p.file != nil && os.SameFile(p.info, info)
}

// moveToMemory reads the package into memory and closes its file.
func (p *pack) moveToMemory() error {
	data, err := io.ReadAll(io.NewSectionReader(p.file, 0, p.info.Size()))
	if err != nil {
		return err
	}
	file := p.file
	p.ReaderAt, p.file = bytes.NewReader(data), nil
	return file.Close()
}

func (p *pack) close() error {
	switch {
	case p == nil:
		return nil
	case p.file == nil:
		return p.archive.Close()
	}
	return errors.Join(p.archive.Close(), p.file.Close())
}
