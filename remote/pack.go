package remote

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gamepak/gamepak"
	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/fores"
	foresfmt "github.com/gamepak/gamepak/internal/format/fores"
)

// OpenPack opens the pack at a URL with a default [Client].
func OpenPack(ctx context.Context, url string) (*gamepak.Archive, error) {
	return new(Client).OpenPack(ctx, url, gamepak.Limits{})
}

// OpenPack is [gamepak.Open] for a URL. It fetches the index, and then only the
// files that are read; ctx governs those reads too. X.fores comes with the
// X.patch.fores beside it, if the host has one. With a URL that is signed for the base alone, the patch cannot
// be requested; the pack's [gamepak.Patch] then says [gamepak.PatchForbidden].
// URL!/member is a stored member of a ZIP file.
//
// The format's checksums catch accidents, but nothing here is signed: use https,
// or package update.
func (c *Client) OpenPack(ctx context.Context, rawURL string, limits gamepak.Limits) (*gamepak.Archive, error) {
	h, err := c.newHost(ctx, rawURL)
	if err != nil {
		return nil, err
	}
	name := h.pack
	if zipURL, member, ok := cutMember(rawURL); ok {
		zip, err := c.newHost(ctx, zipURL)
		if err != nil {
			return nil, err
		}
		if _, err = zip.open(zip.pack); err == nil {
			h, name = zip, zip.pack+"!/"+member
		} else if !isMissingOrForbidden(err) {
			return nil, err
		} else if _, plainErr := h.open(name); plainErr != nil { // nor is it a folder whose name ends in "!"
			return nil, err
		}
	}
	return gamepak.Opener{Disk: h, Limits: limits}.Open(name)
}

// cutMember splits URL!/member. The URL's query may stand before or after the member.
func cutMember(rawURL string) (zipURL, member string, ok bool) {
	zipURL, member, ok = strings.Cut(rawURL, "!/")
	if i := strings.IndexAny(member, "?#"); i >= 0 {
		zipURL, member = zipURL+member[i:], member[:i]
	}
	if unescaped, err := url.PathUnescape(member); err == nil {
		member = unescaped
	}
	return zipURL, member, ok
}

func isMissingOrForbidden(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
}

// A host is the folder of a pack's URL as a [disk.Reader], so that pairs, indexes and ZIP members open from a
// URL as they do from a path.
type host struct {
	ctx    context.Context
	client *Client
	url    *url.URL
	pack   string

	mu     sync.Mutex
	opened map[string]opened
}

func (c *Client) newHost(ctx context.Context, rawURL string) (*host, error) {
	u, err := url.Parse(rawURL)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Redact(rawURL), errMalformed)
	}
	return &host{ctx: ctx, client: c, url: u, pack: path.Base(u.Path), opened: map[string]opened{}}, nil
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
	if strings.HasPrefix(name, h.pack+"!") { // a place inside the ZIP file, which the host cannot have
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	u := *h.url
	if name != h.pack {
		u.Path, u.RawPath = path.Join(path.Dir(u.Path), filepath.ToSlash(name)), ""
	}
	f, err := h.client.Open(h.ctx, u.String())
	if name != h.pack && errors.Is(err, fs.ErrPermission) {
		// That is how a bucket which may not be listed says that it lacks a file. But a
		// signature in the query is refused for every other file, whether it exists or not.
		cause := fs.ErrNotExist
		if u.RawQuery != "" && name == foresfmt.PatchOf(h.pack) {
			cause = fores.ErrPatchForbidden
		}
		err = &fs.PathError{Op: "open", Path: name, Err: cause}
	}
	if err != nil {
		return nil, err
	}
	return &hostFile{f, name}, nil
}

func (h *host) Open(name string) (disk.ReadOnlyFile, error) {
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

// A hostFile is a [disk.ReadOnlyFile] and its own [fs.FileInfo].
type hostFile struct {
	*File
	name string
}

func (f *hostFile) Stat() (fs.FileInfo, error)      { return f, nil }
func (f *hostFile) Name() string                    { return f.name }
func (f *hostFile) SameFile(other fs.FileInfo) bool { return other == f }
func (*hostFile) Mode() fs.FileMode                 { return 0o444 }
func (*hostFile) ModTime() time.Time                { return time.Time{} }
func (*hostFile) IsDir() bool                       { return false }
func (*hostFile) Sys() any                          { return nil }
func (*hostFile) Close() error                      { return nil }
