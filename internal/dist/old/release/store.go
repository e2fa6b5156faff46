// Package release publishes packs as signed releases, which package update
// installs. A release store is static files in a folder or an S3 bucket.
//
// Make a key with [GenerateKey], [Open] a store, and call [Store.Publish].
// [Store.Promote] and [Store.Rollback] release again what a store has already,
// [Store.Prune] frees its space, and [Handler] serves a folder for a trial.
package release

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"aead.dev/minisign"

	"github.com/gamepak/gamepak/disk"
	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	"github.com/gamepak/gamepak/internal/dist/old/store"
	"github.com/gamepak/gamepak/internal/redact"
)

// DefaultChannel is the channel meant where none is named.
const DefaultChannel = manifest.DefaultChannel

var (
	// ErrConflict means that another publisher changed the channel first.
	// Nothing was released, and it is safe to try again.
	ErrConflict = store.ErrConflict
	// ErrUntrusted means that a channel was signed by none of the keys given.
	ErrUntrusted = manifest.ErrSignature
	// ErrNoConditionalWrites means that an S3 server needs [StoreOptions.SolePublisher]. Nothing was stored.
	ErrNoConditionalWrites = store.ErrNoConditionalWrites
	// ErrBudget means that an update would exceed [Options.MaxDownload].
	ErrBudget = errors.New("over the download budget")
)

// A Store holds one product's channels, and the objects that they share.
type Store struct {
	name  string
	files store.Store
}

// StoreOptions are the settings of [Open].
type StoreOptions struct {
	// Disk holds a store that is a folder. The default is the operating system's.
	Disk disk.FS

	// Endpoint is the S3 server's URL. The default is the one in the AWS
	// environment variables or profile, or else Amazon's.
	Endpoint string
	// SolePublisher writes with no condition, for an S3 server that has none,
	// on the promise that two publishers never run at once.
	SolePublisher bool
}

// Open opens a folder, which need not exist yet, or "s3://BUCKET/PREFIX". S3
// credentials are found as the AWS tools find them, but never at a metadata service.
func Open(dest string, o StoreOptions) (*Store, error) {
	location, isS3 := strings.CutPrefix(dest, "s3://")
	if !isS3 {
		if dest == "" || strings.Contains(dest, "://") {
			return nil, fmt.Errorf("%q is no place to keep releases; name a folder or s3://BUCKET/PREFIX",
				redact.URL(dest))
		}
		return &Store{dest, store.Folder{Disk: disk.OrOS(o.Disk), Dir: dest}}, nil
	}
	bucket, err := store.NewS3(location, o.Endpoint)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", redact.URL(dest), err)
	}
	bucket.SolePublisher = o.SolePublisher
	return &Store{dest, bucket}, nil
}

// A Release is one numbered state of a channel.
type Release struct {
	Product  string    `json:"product"`
	Channel  string    `json:"channel"`
	Sequence int64     `json:"sequence"`
	Time     time.Time `json:"time"`
	Label    string    `json:"label,omitempty"`
	Packs    []Pack    `json:"packs"`
}

// A Pack is one file of a release.
type Pack struct {
	Name string `json:"name"`
	// ID is the SHA-256 of its paths, sizes and content hashes.
	ID string `json:"id"`
}

func describe(m *manifest.Manifest) Release {
	r := Release{m.Product, m.Channel, m.Sequence, m.Time, m.Label, []Pack{}}
	for _, p := range m.Packs {
		r.Packs = append(r.Packs, Pack{p.Name, p.ID.String()})
	}
	return r
}

// List returns the releases that have not been pruned, newest first: those of
// one channel, or of all if channel is empty. It checks no signature.
func (s *Store) List(ctx context.Context, channel string) ([]Release, error) {
	channels, err := s.readChannels(ctx)
	if err != nil {
		return nil, err
	}
	var releases []Release
	for _, c := range channels {
		if channel == "" || c.name == channel {
			for _, m := range c.history {
				releases = append(releases, describe(m))
			}
		}
	}
	if len(releases) == 0 {
		return nil, s.noRelease(channel)
	}
	return releases, nil
}

func (s *Store) noRelease(channel string) error {
	if channel == "" {
		return fmt.Errorf("%s holds no releases: %w", s.name, fs.ErrNotExist)
	}
	return fmt.Errorf("%s has no channel %s: %w", s.name, channel, fs.ErrNotExist)
}

// A channel is a channel's file as it was read, and the manifests behind it.
type channel struct {
	name    string
	signed  []byte
	version string
	history []*manifest.Manifest // newest first; empty before the first release
}

func (c *channel) exists() bool { return len(c.history) > 0 }

// latest is the channel's current manifest, or an empty one.
func (c *channel) latest() *manifest.Manifest {
	if !c.exists() {
		return new(manifest.Manifest)
	}
	return c.history[0]
}

// wholeHistory is a depth that no channel reaches.
const wholeHistory = 1<<31 - 1

// readChannel reads up to depth manifests. With keys, the channel must have
// been signed by one of them; hashes then vouch for the rest.
func (s *Store) readChannel(ctx context.Context, name string, depth int, keys []minisign.PublicKey) (*channel, error) {
	if err := manifest.CheckChannel(name); err != nil {
		return nil, err
	}
	c := &channel{name: name}
	var m *manifest.Manifest
	var err error
	c.signed, c.version, err = s.files.Read(ctx, manifest.ChannelPath(name), manifest.MaxSize)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return c, nil
	case err != nil:
		return nil, err
	case keys != nil:
		m, err = manifest.Verify(c.signed, name, keys)
	default:
		m, err = manifest.Parse(c.body())
	}
	for err == nil {
		if c.history = append(c.history, m); len(c.history) == depth || m.Previous.Size == 0 {
			return c, nil
		}
		var body []byte
		if body, err = s.readObject(ctx, m.Previous); errors.Is(err, fs.ErrNotExist) {
			return c, nil // pruned
		} else if err == nil {
			m, err = manifest.Parse(body)
		}
	}
	return nil, fmt.Errorf("%s: channel %s: %w", s.name, name, err)
}

func (c *channel) body() []byte {
	_, body := manifest.Split(c.signed)
	return body
}

func (s *Store) channelNames(ctx context.Context) (names []string, err error) {
	items, err := s.files.List(ctx, manifest.ChannelDir)
	for _, item := range items {
		if manifest.CheckChannel(item.Name) == nil {
			names = append(names, item.Name)
		}
	}
	return names, err
}

// readChannels reads every channel's whole history, unverified.
func (s *Store) readChannels(ctx context.Context) ([]*channel, error) {
	names, err := s.channelNames(ctx)
	if err != nil {
		return nil, err
	}
	channels := make([]*channel, len(names))
	for i, name := range names {
		if channels[i], err = s.readChannel(ctx, name, wholeHistory, nil); err != nil {
			return nil, err
		}
	}
	return channels, nil
}

func (s *Store) readObject(ctx context.Context, ref manifest.Ref) ([]byte, error) {
	data, _, err := s.files.Read(ctx, ref.Path(), ref.Size)
	if err == nil && manifest.RefOf(data) != ref {
		return nil, fmt.Errorf("%s: %w", ref.Path(), manifest.ErrMismatch)
	}
	return data, err
}

func (s *Store) readRecord(ctx context.Context, p manifest.Pack) (*manifest.Record, error) {
	body, err := s.readObject(ctx, p.Record)
	if err != nil {
		return nil, fmt.Errorf("the record of %s: %w", p.Name, err)
	}
	return manifest.ParseRecord(body)
}
