package disk

import (
	"io/fs"
	"os"
)

// OS is the operating system's file system. Its Open returns an [*os.File].
var OS FS = osFS{}

type osFS struct{}

func (osFS) Create(name string, perm fs.FileMode) (File, error) {
	return openWriter(name, os.O_EXCL, perm)
}

func (osFS) Edit(name string) (File, error)            { return openWriter(name, 0, 0o666) }
func (osFS) Stat(name string) (fs.FileInfo, error)     { return os.Stat(name) }
func (osFS) ReadDir(dir string) ([]fs.DirEntry, error) { return os.ReadDir(dir) }
func (osFS) Mkdir(dir string) error                    { return os.Mkdir(dir, 0o777) }
