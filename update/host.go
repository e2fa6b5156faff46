package update

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"aead.dev/minisign"

	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	"github.com/gamepak/gamepak/remote"
)

// hashAttempts is how often bytes that fail their hash are fetched.
const hashAttempts = 3

// A host is a release store on a web server. It is the only part of an update
// that uses the network.
type host struct {
	client *remote.Client
	base   *url.URL
}

func newHost(client *remote.Client, baseURL string) (host, error) {
	base, err := url.Parse(baseURL)
	if err != nil || !remote.IsURL(baseURL) {
		return host{}, fmt.Errorf("%s is not an http or https URL", remote.Redact(baseURL))
	}
	return host{client, base}, nil
}

func (h host) url(name string) string { return h.base.JoinPath(name).String() }

// latest returns a channel's verified manifest. With bypassCaches it adds a
// random query to the URL, so that a cache has to ask the origin.
func (h host) latest(
	ctx context.Context, channel string, keys []minisign.PublicKey, bypassCaches bool,
) (*manifest.Manifest, error) {
	if err := manifest.CheckChannel(channel); err != nil {
		return nil, err
	}
	plain := h.base.JoinPath(manifest.ChannelPath(channel))
	address := *plain
	if bypassCaches {
		address.RawQuery = strings.TrimPrefix(address.RawQuery+"&fresh="+rand.Text(), "&")
	}
	signed, err := h.client.Get(ctx, address.String(), manifest.MaxSize)
	if bypassCaches && isBadObject(err) { // a signed URL allows no other query
		signed, err = h.client.Get(ctx, plain.String(), manifest.MaxSize)
	}
	if err != nil {
		return nil, err
	}
	m, err := manifest.Verify(signed, channel, keys)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", remote.Redact(plain.String()), err)
	}
	return m, nil
}

// stream reads a range of an object. Unless needsRanges is set, a host that
// ignores Range is read from the object's start.
func (h host) stream(ctx context.Context, object manifest.Ref, offset, length int64, needsRanges bool) io.ReadCloser {
	return h.client.Stream(ctx, remote.Range{
		URL: h.url(object.Path()), FileSize: object.Size, Offset: offset, Length: length, MaySkip: !needsRanges,
	})
}

// object returns a small object, checked against its hash.
func (h host) object(ctx context.Context, ref manifest.Ref) ([]byte, error) {
	for range hashAttempts {
		var b bytes.Buffer
		body := h.stream(ctx, ref, 0, ref.Size, false)
		_, err := b.ReadFrom(body)
		_ = body.Close() // only read
		if err != nil || manifest.RefOf(b.Bytes()) == ref {
			return b.Bytes(), h.explain(ctx, ref, err)
		}
	}
	return nil, h.errCorrupt(ref)
}

func (h host) record(ctx context.Context, p manifest.Pack) (*manifest.Record, error) {
	body, err := h.object(ctx, p.Record)
	if err != nil {
		return nil, err
	}
	return manifest.ParseRecord(body)
}

func (h host) index(ctx context.Context, p manifest.Pack, r *manifest.Record) (*manifest.Index, error) {
	body, err := h.object(ctx, r.Index)
	if err != nil {
		return nil, err
	}
	index, err := manifest.ParseIndex(body, r.File.Size)
	if err != nil {
		return nil, err
	}
	if index.Listing.ID() != p.ID {
		return nil, fmt.Errorf("its index: %w", ErrCorrupt)
	}
	return index, nil
}

// blocks returns the hashes by which a published pack is verified as it arrives.
func (h host) blocks(ctx context.Context, r *manifest.Record) ([]manifest.Ref, error) {
	if r.Blocks.Size == 0 {
		return []manifest.Ref{r.File}, nil
	}
	table, err := h.object(ctx, r.Blocks)
	if err != nil {
		return nil, err
	}
	return manifest.ParseBlocks(table, r.File.Size)
}

func (h host) errCorrupt(ref manifest.Ref) error {
	return fmt.Errorf("%s: %w", remote.Redact(h.url(ref.Path())), ErrCorrupt)
}

// explain returns err or, if the host has a web page or the like in the place of
// the object, an error that says so.
func (h host) explain(ctx context.Context, ref manifest.Ref, err error) error {
	if !errors.Is(err, remote.ErrResponse) {
		return err
	}
	const largestPage = 256 << 10
	address := h.url(ref.Path())
	body, getErr := h.client.Get(ctx, address, largestPage)
	if cause := manifest.Diagnose(body); getErr == nil && cause != nil {
		return fmt.Errorf("%s: %w", remote.Redact(address), cause)
	}
	return err
}

// has reports whether the host serves an object of this name and size.
func (h host) has(ctx context.Context, ref manifest.Ref) (bool, error) {
	body := h.stream(ctx, ref, 0, min(1, ref.Size), false)
	defer body.Close()
	n, err := io.Copy(io.Discard, body)
	if isBadObject(err) {
		return false, nil
	}
	return n > 0, err
}

// maxHistory bounds the requests that are spent on identifying local packs.
const maxHistory = 256

// searchHistory calls found with the releases before m, newest first, until it
// returns true or the host has no more. It returns the oldest release that it saw.
func (h host) searchHistory(
	ctx context.Context, m *manifest.Manifest, found func(*manifest.Manifest) bool,
) (*manifest.Manifest, error) {
	for n := 0; n < maxHistory && m.Previous.Size > 0; n++ {
		var previous *manifest.Manifest
		body, err := h.object(ctx, m.Previous)
		if err == nil {
			previous, err = manifest.Parse(body)
		}
		if isBadObject(err) {
			break // it has been pruned
		} else if err != nil {
			return nil, err
		}
		if m = previous; found(m) {
			break
		}
	}
	return m, nil
}

// isBadObject reports whether err means that an object is gone or wrong, and not
// that the host is down. A bucket that may not be listed answers 403 for what it lacks.
func isBadObject(err error) bool {
	return slices.ContainsFunc([]error{
		fs.ErrNotExist, fs.ErrPermission, ErrCorrupt, ErrNotAsPublished, manifest.ErrInvalid, remote.ErrResponse,
	}, func(kind error) bool { return errors.Is(err, kind) })
}
