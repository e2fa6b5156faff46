package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"sync"
	"time"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
)

// OpenPack opens the pack at a URL with a default [Client].
func OpenPack(ctx context.Context, url string) (*gamepak.Archive, error) {
	return new(Client).OpenPack(ctx, url, gamepak.Limits{})
}

// OpenPack is [gamepak.Open] for a URL. It fetches the index, and then only the
// files that are read; ctx governs those reads too. X.fores comes with the
// X.patch.fores beside it, if the host has one.
//
// The format's checksums catch accidents, but nothing here is signed: use https,
// or package update.
func (c *Client) OpenPack(ctx context.Context, rawURL string, limits gamepak.Limits) (*gamepak.Archive, error) {
	u, err := url.Parse(rawURL)
	if err != nil {
		return nil, fmt.Errorf("%s is malformed", Redact(rawURL))
	}
	h := &host{ctx: ctx, client: c, url: u, pack: path.Base(u.Path), opened: map[string]opened{}}
	return gamepak.Opener{Disk: h, Limits: limits}.Open(h.pack)
}

// A host is the folder of a pack's URL as a read-only disk, so that whatever a
// path can stand for, a URL can too.
type host struct {
	ctx    context.Context
	client *Client
	url    *url.URL
	pack   string

	mu     sync.Mutex
	opened map[string]opened
}

type opened struct {
	file *hostFile
	err  error
}

func (h *host) open(name string) (*hostFile, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	o, ok := h.opened[name]
	if !ok {
		o.file, o.err = h.request(name)
		h.opened[name] = o
	}
	return o.file, o.err
}

func (h *host) request(name string) (*hostFile, error) {
	u := *h.url
	if name != h.pack {
		u.Path, u.RawPath = path.Join(path.Dir(u.Path), filepath.ToSlash(name)), ""
	}
	f, err := h.client.Open(h.ctx, u.String())
	if name != h.pack && errors.Is(err, fs.ErrPermission) {
		// That is how a bucket which may not be listed says that it lacks a file.
		err = &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	if err != nil {
		return nil, err
	}
	return &hostFile{f, name}, nil
}

func (h *host) Open(name string) (disk.File, error) {
	f, err := h.open(name)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (h *host) Stat(name string) (fs.FileInfo, error) {
	f, err := h.open(name)
	if err != nil {
		return nil, err
	}
	return f, nil
}

var errReadOnly = errors.ErrUnsupported

func (*host) Create(string, fs.FileMode) (disk.File, error) { return nil, errReadOnly }
func (*host) Edit(string) (disk.File, error)                { return nil, errReadOnly }
func (*host) ReadDir(string) ([]fs.DirEntry, error)         { return nil, errReadOnly }
func (*host) Mkdir(string) error                            { return errReadOnly }
func (*host) Rename(string, string) error                   { return errReadOnly }
func (*host) Remove(string) error                           { return errReadOnly }
func (*host) SyncDir(string) error                          { return errReadOnly }
func (*host) Lock(string) (io.Closer, error)                { return nil, errReadOnly }

// A hostFile is a [disk.File] and its own [fs.FileInfo].
type hostFile struct {
	*File
	name string
}

func (f *hostFile) Stat() (fs.FileInfo, error)       { return f, nil }
func (f *hostFile) Name() string                     { return f.name }
func (f *hostFile) SameFile(other fs.FileInfo) bool  { return other == f }
func (*hostFile) Mode() fs.FileMode                  { return 0o444 }
func (*hostFile) ModTime() time.Time                 { return time.Time{} }
func (*hostFile) IsDir() bool                        { return false }
func (*hostFile) Sys() any                           { return nil }
func (*hostFile) Close() error                       { return nil }
func (*hostFile) Sync() error                        { return errReadOnly }
func (*hostFile) Truncate(int64) error               { return errReadOnly }
func (*hostFile) WriteAt([]byte, int64) (int, error) { return 0, errReadOnly }
