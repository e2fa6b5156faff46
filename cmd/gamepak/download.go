package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/fileio"
	"github.com/gamepak/gamepak/internal/pack"
	"github.com/gamepak/gamepak/remote"
)

// openWhole is openPack for a job that reads most files. It downloads a ZIP file first: its
// members lie in no fixed order, so reading them by name would take a request for each.
func (c *console) openWhole(ctx context.Context, name string) (*gamepak.Archive, error) {
	u, err := url.Parse(name)
	if err != nil || !remote.IsURL(name) || !pack.NamedAsZip(u.Path) || strings.Contains(name, "!/") {
		return c.openPack(ctx, name)
	}
	local, err := os.CreateTemp("", "gamepak-*.zip")
	if err != nil {
		return nil, err
	}
	defer func() { _ = disk.OS.Remove(local.Name()) }() // an open file stays readable
	if err := errors.Join(c.download(ctx, local, name), local.Close()); err != nil {
		return nil, err
	}
	opener := gamepak.Opener{Limits: c.opener.Limits, NoMmap: true, Disk: oneFile(local.Name())}
	zip, err := opener.Open(u.Path[strings.LastIndex(u.Path, "/")+1:])
	if err == nil {
		c.warnOfSkipped(name, zip)
	}
	return zip, err
}

func (c *console) download(ctx context.Context, w io.Writer, url string) error {
	file, err := new(remote.Client).Open(ctx, url)
	if err != nil {
		return err
	}
	progress := pack.Counter(c.progress, pack.StageDownload, file.Size())
	_, err = fileio.Copy(w, fileio.Watch(ctx, io.NewSectionReader(file, 0, file.Size()), progress))
	return err
}

// oneFile is a [disk.Reader] on which every name stands for the file at one path.
type oneFile string

func (path oneFile) Open(string) (disk.ReadOnlyFile, error) { return disk.OS.Open(string(path)) }
func (path oneFile) Stat(string) (fs.FileInfo, error)       { return disk.OS.Stat(string(path)) }
