// Package manifest is the release layout that publishers and players share, as
// docs/release-format.md specifies it. Trust flows down a tree of hashes:
//
//	signature → Manifest → Record → whole pack, block table, Index, deltas
//	                     ↘ each pack's identity, the hash of its Listing
//
// Begin at [Verify] and [Sign].
package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gamepak/gamepak/internal/dist/wire"
	"github.com/gamepak/gamepak/internal/tree/names"
)

const (
	// Version is the release format that this package reads and writes.
	Version = 1
	// MaxSize is the most bytes that a signed manifest or a record may take.
	MaxSize = 4 << 20
	// DefaultChannel is the channel meant where none is named.
	DefaultChannel = "stable"

	maxObjectSize = 1 << 50
)

// ErrInvalid means that bytes do not follow the release format.
var ErrInvalid = wire.ErrInvalid

// A Manifest describes one release of one channel.
type Manifest struct {
	Format   int       `json:"format"`
	Product  string    `json:"product"`
	Channel  string    `json:"channel"`
	Sequence int64     `json:"sequence"`
	Time     time.Time `json:"time"`
	Label    string    `json:"label,omitempty"`
	Packs    []Pack    `json:"packs"`
	// Dropped lets a player that came from an installer, and so has no record
	// of its own, tell a pack of an earlier release from a mod.
	Dropped []Pack `json:"dropped,omitempty"`
	// Changed is, by pack name, when a publisher last chose that pack's version or
	// dropped it, in Unix seconds. It orders the changes of different channels.
	Changed map[string]int64 `json:"changed,omitempty"`
	// Rollback is the sequence number of the release that this one went back to.
	Rollback int64 `json:"rollback,omitempty"`
	// Previous is the channel's last manifest, kept unsigned as an object.
	Previous Ref `json:"previous,omitzero"`
}

// A Pack is one file of a release.
type Pack struct {
	Name   string `json:"name"`
	ID     Sum    `json:"id"`
	Record Ref    `json:"record,omitzero"`
}

// Pack finds a pack by name.
func (m *Manifest) Pack(name string) (Pack, bool) {
	i := slices.IndexFunc(m.Packs, func(p Pack) bool { return p.Name == name })
	if i < 0 {
		return Pack{}, false
	}
	return m.Packs[i], true
}

// Parse reads a manifest that has no signature around it.
func Parse(body []byte) (*Manifest, error) {
	// A later format may give any other field another type.
	var head struct{ Format int }
	if err := json.Unmarshal(body, &head); err == nil && head.Format > Version {
		return nil, fmt.Errorf("%w: it is in release format %d and this program reads %d; get a newer program",
			ErrInvalid, head.Format, Version)
	}
	m := new(Manifest)
	return m, parseJSON(body, m)
}

func parseJSON(body []byte, v interface{ Validate() error }) error {
	err := json.Unmarshal(body, v)
	if err == nil {
		err = v.Validate()
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return nil
}

// Validate checks all that a manifest says of itself.
func (m *Manifest) Validate() error {
	if m.Format != Version || m.Product == "" || m.Sequence < 1 {
		return errors.New("the format, product or sequence number is missing")
	}
	seen := map[string]string{}
	for _, p := range m.Packs {
		if other, ok := seen[names.Fold(p.Name)]; ok {
			return fmt.Errorf("packs %q and %q would be one file on a player's disk", other, p.Name)
		}
		seen[names.Fold(p.Name)] = p.Name
	}
	for _, p := range slices.Concat(m.Packs, m.Dropped) {
		if err := errors.Join(CheckPackName(p.Name), checkSizes(MaxSize, p.Record)); err != nil {
			return err
		}
	}
	return errors.Join(CheckChannel(m.Channel), checkSizes(MaxSize, m.Previous))
}

func checkSizes(limit int64, refs ...Ref) error {
	for _, r := range refs {
		if r.Size < 0 || r.Size > limit {
			return fmt.Errorf("an object of %d bytes is outside the limit of %d", r.Size, limit)
		}
	}
	return nil
}

var channelName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[a-z0-9]([a-z0-9._-]{0,62}[a-z0-9])?$`)
})

// CheckChannel refuses a name that would not be the same file on every host.
func CheckChannel(name string) error {
	if !channelName().MatchString(name) {
		return fmt.Errorf("channel name %q: use up to 64 lower-case letters and digits, with . - or _ between them",
			name)
	}
	return nil
}

// CheckPackName refuses all but the plain file name of a pack, so that a
// release can touch nothing else on a player's disk.
func CheckPackName(name string) error {
	lower, fault := strings.ToLower(name), ""
	unportable := names.Unportable(slices.Values([]string{name}))
	switch {
	case !utf8.ValidString(name) || len(name) > 200 || strings.ContainsAny(name, `/\`) ||
		strings.ContainsFunc(name, unicode.IsControl) || strings.HasPrefix(name, "."):
		fault = "it must be a plain file name of at most 200 bytes that does not start with a dot"
	case !slices.Contains([]string{".rpak", ".rayzr", ".ore", ".fores"}, path.Ext(name)):
		fault = "it must end in .rpak, .rayzr or .fores"
	case strings.HasSuffix(lower, ".patch.fores"):
		fault = "it is a patch; name its base, which brings the patch along"
	case len(unportable) > 0:
		fault = unportable[0]
	default:
		return nil
	}
	return fmt.Errorf("pack name %q: %s", name, fault)
}
